"""Events: lists of them, and all that is known of one."""

from collections.abc import Iterator

from rtapipe.client import Pipeline, events, publishing
from rtapipe.client.explanation import Explanation, Reason
from rtapipe.model import Database, Row
from rtapipe.web.views import analysis, verdict
from rtapipe.web.views.records import LARGEST_ID, Record, paged, record, records, require

_MOST_NOTICES = 200
_WAITS = ("data", "position", "sky_map", "length", "retry", "slot", "running", "parent")


def listing(db: Database, limit: int, before: int | None = None, search: str = "") -> Record:
    """In order of arrival, newest first."""
    text = search.strip().replace("!", "!!").replace("%", "!%").replace("_", "!_")
    matches = "AND (trigger_id LIKE :text ESCAPE '!' OR instrument LIKE :text ESCAPE '!')"
    rows = db.all(
        f"""SELECT * FROM event WHERE id < :before AND notices > 0 {matches if text else ""}
        ORDER BY id DESC LIMIT {limit + 1}""",
        before=before or LARGEST_ID,
        text=f"%{text}%",
    )
    return paged(summaries(db, rows), limit)


def summaries(db: Database, rows: list[Row]) -> list[Record]:
    sql = "SELECT event_id, account FROM event_note WHERE event_id IN :ids AND comment IS NULL"
    seen_by = dict(db.all(f"{sql} ORDER BY id", ids=[row.id for row in rows]))
    return [
        record(row)
        | {
            "verdict": verdict.of(db, row, verdict.tally(db, row.id)),
            "acknowledged_by": seen_by.get(row.id),
        }
        for row in rows
    ]


def detail(pipeline: Pipeline, event_id: int) -> Record:
    db = pipeline.db
    row = require(db, "event", event_id)
    found = verdict.tally(db, event_id)
    why = next(each for each in pipeline.why_event(row.trigger_id) if each.id == event_id)
    notes = records(db.all("SELECT * FROM event_note WHERE event_id = :id ORDER BY id", id=row.id))
    sky_map = db.one(
        "SELECT state, error, area90_deg2 FROM sky_map WHERE id = :id", id=row.sky_map_id
    )
    notices = db.all(
        f"SELECT * FROM notice WHERE event_id = :id ORDER BY id DESC LIMIT {_MOST_NOTICES}",
        id=event_id,
    )
    return record(row) | {
        "verdict": verdict.of(db, row, found, _waits_for(why)),
        "acknowledged_by": next((n["account"] for n in notes[::-1] if n["comment"] is None), None),
        "states": dict(found.states),
        "why": why,
        "sky_map": sky_map and record(sky_map),
        "notice_list": records(notices),
        "notes": notes,
        "links": events.links(db, event_id),
        "publications": publishing.of_event(db, event_id),
        "images": analysis.images_of(pipeline, verdict.leading(db, row, found)),
        "version": f"{row.notices} {sky_map and sky_map.state} {found.version}",
    }


def visibility(db: Database, event_id: int) -> Record:
    require(db, "event", event_id)
    return {"sites": events.observability(db, event_id), "observed": events.observed(db, event_id)}


def _reasons(why: Explanation) -> Iterator[tuple[Reason, str]]:
    """Each with the name of the type that it is about."""
    yield from ((reason, why.name) for reason in why.reasons)
    for part in why.parts:
        yield from _reasons(part)


def _waits_for(why: Explanation) -> str | None:
    """The first cause, and the manager's absence, which holds up everything."""
    said: dict[str, str] = {}
    for reason, name in _reasons(why):
        if reason.code != "parent" or reason.analyses:  # else there is none to wait for
            rest = reason.text.removeprefix("It ")
            said.setdefault(reason.code, rest if rest == reason.text else f"{name} {rest}")
    first = [code for code in _WAITS if code in said][:1]
    return " ".join(said[code] for code in (*first, "manager") if code in said) or None
