"""Withdrawing the analyses whose window or position is gone, or whose event is retracted."""

from collections.abc import Sequence

from rtapipe import intervals
from rtapipe.intervals import Span
from rtapipe.logic import detections, settling, states
from rtapipe.logic.agenda import event_scope
from rtapipe.logic.batch import Batch
from rtapipe.logic.knowledge import View
from rtapipe.logic.rules import slots
from rtapipe.logic.rules.types import ALWAYS, Position
from rtapipe.logic.rules.windows import Cut
from rtapipe.model import Row
from rtapipe.model.hints import through
from rtapipe.model.vocabulary import SUBMITTED

_RETRACTED = "retracted", "the event was retracted"


def retract(batch: Batch, event_id: int) -> None:
    """Stop an event's jobs now. The sweep of each type then cancels what has not started."""
    jobs = states.unfinished(batch.db, "event_id = :id", id=event_id, states=SUBMITTED)
    states.cancel(batch, jobs, *_RETRACTED)
    for kind in batch.configuration.enabled:
        if kind.starts_on != "data":
            batch.agenda.touch(kind, event_scope(event_id), [ALWAYS], ("analysis", None))


def pages(view: View, size: int) -> list[Span]:
    """Ranges of ids that hold the type's analyses: neighbours on disk, in the order of claiming."""
    return view.db.all(
        f"""SELECT MIN(id), MAX(id) + 1 FROM analysis {through(view.db, "analysis_by_slot")}
        WHERE scope = :scope AND analysis_type = :type GROUP BY id - id % {size} ORDER BY 1""",
        scope=view.scope.key,
        type=view.kind.name,
    )


def on_page(view: View, ids: Span) -> list[Row]:
    return view.db.all(
        f"""SELECT id, state, job_id, anchor, part FROM analysis {through(view.db, None)}
        WHERE id >= :low AND id < :high AND scope = :scope AND analysis_type = :type
        AND is_current = 1""",
        low=ids[0],
        high=ids[1],
        scope=view.scope.key,
        type=view.kind.name,
    )


def within(view: View, cut: Cut) -> list[Row]:
    """The type's current analyses at the anchors that a cut considers."""
    anchors = cut.all_anchors()
    rows = view.analyses(settling.COLUMNS, (anchors[0][0], anchors[-1][1]))
    return [row for row in rows if intervals.covers(anchors, row.anchor, row.anchor + 1)]


def sweep(
    batch: Batch, view: View, analyses: Sequence[Row], cut: Cut, positions: Sequence[Position]
) -> None:
    """Withdraw those of these analyses that should not exist."""
    if view.scope.is_void:
        states.cancel(batch, analyses, *_RETRACTED)
        return
    is_wanted = slots.finder(view.kind, cut.windows, positions)
    if unwanted := [row for row in analyses if not is_wanted(row.anchor, row.part)]:
        states.supersede(batch, unwanted, None)
        detections.withdraw(batch, unwanted)
