"""What each analysis type made of an event."""

from collections.abc import Callable, Iterator

from rtapipe.client import waiting
from rtapipe.client.explanation import Explanation, Reason, counted, listed, moment, sentence
from rtapipe.errors import InputError
from rtapipe.logic import knowledge
from rtapipe.logic.agenda import event_scope
from rtapipe.logic.configuration import Configuration
from rtapipe.logic.knowledge import View
from rtapipe.logic.rules import events, windows
from rtapipe.logic.rules.types import ALWAYS
from rtapipe.model import Database, Row
from rtapipe.model.vocabulary import STATES, UNFINISHED

RETRACTED = Reason("retracted", "The event was retracted.")
_UNCONFIRMED = Reason(
    "unconfirmed", "It is unconfirmed: a later analysis of the same window did not find it."
)
_WAITS = ("position", "sky_map", "inbox")

OfAnalysis = Callable[[int], Explanation]


def explain(
    db: Database, configuration: Configuration, trigger_id: str, of_analysis: OfAnalysis
) -> list[Explanation]:
    strays = list(_stray_notices(db, trigger_id))
    rows = db.all("SELECT * FROM event WHERE trigger_id = :id ORDER BY id", id=trigger_id)
    if strays and not rows:
        headline = f"Trigger {trigger_id}: no notice has been taken in"
        reasons = [*strays, *_general(db, strays)]
        return [Explanation("event", None, trigger_id, headline, reasons)]
    return [_event(db, configuration, row, strays, of_analysis) for row in rows]


def _stray_notices(db: Database, trigger_id: str) -> Iterator[Reason]:
    """Those that are unread, or that could not be used."""
    sql = """SELECT s.*, a.instrument FROM {} s JOIN science_alert a ON a.id = s.row_id
        WHERE s.kind = 'science_alert' AND a.trigger_id = :id ORDER BY s.id"""
    for row in db.all(sql.format("set_aside"), id=trigger_id):
        text = f"Notice {row.row_id} from {row.instrument} was set aside: {sentence(row.reason)}"
        yield Reason("set_aside", text)
    if unread := {row.row_id for row in db.all(sql.format("inbox"), id=trigger_id)}:
        verb = counted(len(unread), "notice is", "notices are")
        yield Reason("inbox", f"{verb} still in the inbox.")


def _general(db: Database, reasons: list[Reason], is_busy: bool = False) -> list[Reason]:
    if not (is_busy or any(reason.code in _WAITS for reason in reasons)):
        return []
    said = {reason.code for reason in reasons}
    return [reason for reason in waiting.for_manager(db) if reason.code not in said]


def _event(
    db: Database,
    configuration: Configuration,
    row: Row,
    strays: list[Reason],
    of_analysis: OfAnalysis,
) -> Explanation:
    scope = knowledge.scope(db, event_scope(row.id))
    groups = db.all(
        """SELECT analysis_type, state, COUNT(*) AS size, MIN(id) AS first_id FROM analysis
        WHERE scope = :scope AND is_current = 1 GROUP BY analysis_type, state""",
        scope=scope.key,
    )
    parts = {}
    for name in sorted({group.analysis_type for group in groups}):
        parts[name.lower()] = _followed(name, groups, of_analysis)
    for key, kind in configuration.types.items():
        if key not in parts and any(r.starts_on == "alert" for r in configuration.roots(kind)):
            reasons = list(_absence(View(db, configuration, kind, scope)))
            parts[key] = Explanation("type", None, kind.name, f"{kind.name}: no analyses", reasons)
    for name, problem in configuration.problems.items():
        reasons = [Reason("configuration", f"It cannot be used: {sentence(problem)}")]
        unusable = Explanation("type", None, name, f"{name}: no analyses", reasons)
        parts.setdefault(name.lower(), unusable)
    reasons = [RETRACTED] * bool(row.is_retracted) + [_UNCONFIRMED] * bool(row.unconfirmed) + strays
    if not parts:
        reasons.append(Reason("configuration", "No analysis type starts on alerts."))
    is_busy = any(group.state in UNFINISHED for group in groups) or any(
        reason.code in _WAITS for part in parts.values() for reason in part.reasons
    )
    reasons += _general(db, reasons, is_busy)
    return Explanation("event", row.id, row.trigger_id, _headline(row), reasons, [*parts.values()])


def _headline(event: Row) -> str:
    facts = [event.instrument]
    facts += [] if event.time_us is None else [f"{moment(event.time_us)} UTC"]
    facts += [f"role {event.role}"] if event.is_test else []
    facts += [event.origin] if event.origin != "live" else []
    notices = counted(event.notices, "notice", "notices")
    return f"Event {event.trigger_id} ({', '.join(facts)}): {notices}"


def _followed(name: str, groups: list[Row], of_analysis: OfAnalysis) -> Explanation:
    own = [group for group in groups if group.analysis_type.lower() == name.lower()]
    own.sort(key=lambda group: STATES.index(group.state))
    counts = ", ".join(f"{group.size:,} {group.state}" for group in own)
    examples = [of_analysis(group.first_id) for group in own if group.state != "succeeded"]
    return Explanation("type", None, name, f"{name}: {counts}", [], examples)


def _absence(view: View) -> Iterator[Reason]:
    """Why a type has no analysis of an event."""
    kind, event = view.kind, view.scope.event
    assert event
    if not kind.enabled:
        yield Reason("disabled", "It is disabled.")
    elif kind.parents and not any(_has_analyses(view, name) for name in kind.parents):
        yield Reason("parent", f"It builds on {listed(kind.parents)}, with no analyses either.")
    elif not kind.parents and event.statements and not events.follows(kind, event):
        for text in dict.fromkeys(events.objections(kind, event)):
            which = "A filter" if kind.filters else "With no filter row, the default filter"
            yield Reason("filter", f"{which} turned the event away: {text}.")
    elif event.is_retracted or not event.statements:
        yield RETRACTED
    elif not kind.parents and not windows.around_alert(kind, 0, [ALWAYS]).windows:
        yield Reason("configuration", "It reads data but has no row in analysis_type_window.")
    else:
        yield from list(_lack_of_position(view)) or [_not_created(view)]


def _has_analyses(view: View, name: str) -> bool:
    parent = view.configuration.type(name)
    return bool(parent and view.of(parent).analyses("id", more="LIMIT 1"))


def _lack_of_position(view: View) -> Iterator[Reason]:
    try:
        if view.positions():
            return
    except InputError as error:
        yield Reason("set_aside", f"It cannot follow the event: {sentence(str(error))}")
        return
    position = view.kind.position
    if position == "sources":
        yield Reason("configuration", "It has no row in analysis_type_source.")
    elif position in ("target", "pointing"):
        mode = f" in mode {view.kind.mode}" if view.kind.mode else ""
        text = f"It waits for an observation{mode} that has a {position}, at the event's time."
        yield Reason("position", text)
    else:
        yield Reason("position", "It waits for a notice with a position, or for a sky map.")
        yield from _unread_maps(view)


def _unread_maps(view: View) -> Iterator[Reason]:
    assert view.scope.event
    ids = [notice.sky_map_id for notice in view.scope.event.statements if notice.sky_map_id]
    rows = view.db.all(
        """SELECT m.uri, m.state, COALESCE(m.error, f.error) AS error, f.id AS fetch_id
        FROM sky_map m LEFT JOIN sky_map_fetch f ON f.uri_digest = m.uri_digest
        WHERE m.id IN :ids AND m.state <> 'ready' ORDER BY m.id""",
        ids=ids,
    )
    states = {"local": "has yet to be read", "remote": "has not been fetched"}
    for row in rows:
        cause = row.error
        if row.state == "remote" and row.fetch_id is None:
            cause = "that needs a feed's notice, or `rtapipe alert add --fetch`"
        text = f"The sky map {row.uri} {states.get(row.state, 'could not be used')}"
        yield Reason("sky_map", sentence(f"{text}: {cause}" if cause else text))


def _not_created(view: View) -> Reason:
    assert view.scope.event
    name = view.kind.name
    sql = "SELECT reason FROM set_aside WHERE kind = 'science_alert' AND row_id IN :ids"
    for reason in view.db.column(sql, ids=[notice.id for notice in view.scope.event.notices]):
        if repr(name) in reason:
            return Reason("set_aside", f"The event was refused: {sentence(reason)}")
    if view.db.one("SELECT id FROM inbox WHERE scope = :scope LIMIT 1", scope=view.scope.key):
        return Reason("inbox", "The manager is still creating this event's analyses.")
    return Reason(
        "late",
        "It would follow the event now, but was absent, disabled or different when the notices "
        f"were read. `rtapipe backfill {name}` applies it.",
    )
