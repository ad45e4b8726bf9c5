"""The first page: health, what needs a person, and the latest events and detections."""

from rtapipe import times
from rtapipe.client import Pipeline, Status, publishing
from rtapipe.logic.agenda import event_scope
from rtapipe.model import Database
from rtapipe.model.vocabulary import INTERNAL_INSTRUMENT
from rtapipe.web.views import events, health
from rtapipe.web.views.records import LARGEST_ID, Record, paged, records

_SHOWN, _ASKED = 8, 5
_LOOKED_AT = 2000  # events, for those that nobody has acknowledged


def detail(pipeline: Pipeline, status: Status) -> Record:
    db = pipeline.db
    return {
        "health": health.checks(pipeline, status),
        "states": status.analyses,
        "to_publish": publishing.publications(db, needing_person=True, last=_ASKED),
        **_unacknowledged(db),
        "events": events.listing(db, _SHOWN)["items"],
        "detections": _strongest(detections(db, 25 * _SHOWN)["items"])[:_SHOWN],
    }


def _strongest(found: list[Record]) -> list[Record]:
    """One for each trigger id: a steady source is found in every window."""
    groups: dict[str, list[Record]] = {}
    for each in found:
        groups.setdefault(each["trigger_id"], []).append(each)
    return [
        max(own, key=lambda each: (not each["unconfirmed"], each["significance"] or 0))
        for own in groups.values()
    ]


def _unacknowledged(db: Database) -> Record:
    """Real events of the last week that we found or followed, and that still stand."""
    rows = db.all(
        """SELECT * FROM event e WHERE id >= :first AND received_us > :since AND notices > 0
        AND is_test = 0 AND origin = 'live' AND is_retracted = 0 AND unconfirmed = 0
        AND NOT EXISTS (SELECT 1 FROM event_note WHERE event_id = e.id AND comment IS NULL)
        ORDER BY id DESC""",
        first=db.next_id("event") - _LOOKED_AT,
        since=times.now() - 7 * times.DAY,
    )
    scopes = {event_scope(row.id): row for row in rows}
    followed = set(
        db.column("SELECT DISTINCT scope FROM analysis WHERE scope IN :scopes", scopes=scopes)
    )
    rows = [row for scope, row in scopes.items() if row.detected_by or scope in followed]
    return {
        "to_acknowledge": events.summaries(db, rows[:_ASKED]),
        "unacknowledged": len(rows),
    }


def detections(db: Database, limit: int, before: int | None = None) -> Record:
    """Newest first. Those that agree share a trigger id and an event."""
    rows = db.all(
        f"""SELECT d.*, (SELECT MAX(id) FROM event e
            WHERE e.trigger_id = d.trigger_id AND e.trigger_group = :ours) AS event_id
        FROM detection d WHERE d.id < :before ORDER BY d.id DESC LIMIT {limit + 1}""",
        ours=INTERNAL_INSTRUMENT,
        before=before or LARGEST_ID,
    )
    found = [each | {"is_test": each["role"] != "observation"} for each in records(rows)]
    return paged(found, limit)


def audit(db: Database, limit: int, before: int | None = None) -> Record:
    sql = f"SELECT * FROM audit WHERE id < :before ORDER BY id DESC LIMIT {limit + 1}"
    return paged(records(db.all(sql, before=before or LARGEST_ID)), limit)
