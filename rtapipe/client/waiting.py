"""What an analysis that has not started is waiting for."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from rtapipe import intervals, times
from rtapipe.client.explanation import Reason, counted, duration, listed, moment, span_text
from rtapipe.client.status import SILENCE_S
from rtapipe.errors import InputError
from rtapipe.intervals import Span
from rtapipe.logic import parents, settling
from rtapipe.logic.knowledge import View
from rtapipe.model import Database, Row
from rtapipe.model.vocabulary import SUBMITTED, UNFINISHED


def for_manager(db: Database) -> Iterator[Reason]:
    """What holds up everything."""
    beat = db.value("SELECT at_us FROM heartbeat WHERE name = 'manager'")
    if beat is None:
        yield Reason("manager", "No manager is running; `rtapipe run` starts one.")
    elif (silence := times.now() - beat) > SILENCE_S * times.SECOND:
        text = f"The manager has been silent for {duration(silence)}; `rtapipe run` starts another."
        yield Reason("manager", text)
    if unread := db.value("SELECT COUNT(*) FROM inbox"):
        rows = counted(unread, "row")
        yield Reason("inbox", f"The manager has yet to read {rows}, which may change this.")


def for_inputs(view: View, analysis: Row) -> Iterator[Reason]:
    """Of a pending analysis."""
    reasons = [*_for_data(view, analysis), *_for_parents(view, analysis)]
    length, least = analysis.window_stop_us - analysis.window_start_us, view.kind.window or 0
    if view.kind.starts_on == "data" and view.kind.windowing == "flexible" and length < least:
        text = f"Its window has {duration(length)} of data, and waits to have {duration(least)}"
        ending = ", or for its observation to be complete." if analysis.observation else "."
        reasons.append(Reason("length", text + ending))
    yield from reasons or [Reason("inbox", "It lacks nothing; the manager has yet to see that.")]
    if analysis.due_us is not None:
        left = analysis.due_us - times.now()
        when = f"in {duration(left)}" if left > 0 else "which has passed"
        due = moment(analysis.due_us - analysis.due_us % times.SECOND)
        outcome = "it runs on what there is, or ends as no_data"
        yield Reason("deadline", f"At its deadline ({due} UTC, {when}) {outcome}.")


def _for_data(view: View, analysis: Row) -> Iterator[Reason]:
    span = analysis.start_us, analysis.stop_us
    missing = view.coverage(*span).missing(*span)
    for name, holes in missing.items():
        text = f"It waits for {name} from {listed(list(map(span_text, holes)))} UTC."
        if view.kind.mode and view.scope.event:
            text += f" Only observations in mode {view.kind.mode} count."
        spans = [(times.to_datetime(start), times.to_datetime(stop)) for start, stop in holes]
        yield Reason("data", text, data_type=name, spans=spans)
    sql = """SELECT s.row_id, s.reason, n.tstart, n.tstop FROM set_aside s
        JOIN data_notification n ON n.id = s.row_id
        WHERE s.kind = 'data_notification' AND n.data_type = :name ORDER BY s.id DESC LIMIT 1000"""
    for name, holes in missing.items():
        for row in [row for row in view.db.all(sql, name=name) if _could_fill(row, holes)][:3]:
            text = f"Notification {row.row_id} of {name} was set aside: {row.reason}."
            yield Reason("set_aside", text, data_type=name)


def _could_fill(notification: Row, holes: Sequence[Span]) -> bool:
    """Going by those of its times that can be read, in either order."""
    ends = set()
    for text in (notification.tstart, notification.tstop):
        with suppress(InputError):
            ends.add(times.parse(text))
    margin = 1 if len(ends) == 1 else 0
    return bool(ends and intervals.clip(holes, min(ends) - margin, max(ends) + margin))


def _for_parents(view: View, analysis: Row) -> Iterator[Reason]:
    if not view.kind.parents:
        return
    window = settling.slot_of(analysis).window
    rows = parents.analyses(view, window.anchor)
    for name in view.kind.parents:
        own = [row for row in rows if row.analysis_type.lower() == name.lower()]
        if busy := [row for row in own if row.state in UNFINISHED]:
            named = listed([f"{row.id} ({row.state})" for row in busy])
            text = f"It waits for its parent {name}: {'analyses' if busy[1:] else 'analysis'}"
            yield Reason("parent", f"{text} {named}.", [row.id for row in busy])
    for name in parents.awaited(view, window, rows):
        lack = "a position" if view.scope.event else "more data"
        yield Reason("parent", f"It waits for analyses of {name} that need {lack} to exist.")


def for_slot(db: Database, analysis: Row) -> Iterator[Reason]:
    """Of a runnable or queued analysis."""
    if analysis.due_us is not None:
        pause = duration(max(analysis.due_us - times.now(), 0))
        text = f"Attempt {analysis.attempts} was lost ({analysis.reason}); the next is in {pause}."
        yield Reason("retry", text)
        return
    counts = dict(
        db.all(
            """SELECT state, COUNT(*) FROM analysis WHERE state IN :states AND queue = :queue
            AND (state = 'running' OR priority > :priority OR (priority = :priority AND id < :id))
            GROUP BY state""",
            states=("runnable", *SUBMITTED),
            queue=analysis.queue,
            priority=analysis.priority,
            id=analysis.id,
        )
    )
    running = counts.pop("running", 0)
    text = (
        f"It is ready, and waits for a slot in queue {analysis.queue}, where this pipeline has "
        f"{running:,} running and {sum(counts.values()):,} ahead of it."
    )
    if analysis.state == "queued" and analysis.job_error:
        text += f" The task manager says: {analysis.job_error}."
    yield Reason("slot", text)
