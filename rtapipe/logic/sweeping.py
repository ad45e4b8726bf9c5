"""Withdrawing the analyses whose window or position is gone, or whose event is retracted."""

from collections.abc import Sequence

from rtapipe import intervals
from rtapipe.logic import detections, settling, states
from rtapipe.logic.agenda import event_scope
from rtapipe.logic.batch import Batch
from rtapipe.logic.knowledge import View
from rtapipe.logic.rules import slots
from rtapipe.logic.rules.types import ALWAYS, Position
from rtapipe.logic.rules.windows import Cut
from rtapipe.model import Row
from rtapipe.model.vocabulary import SUBMITTED

Bookmark = tuple[int, str]  # the anchor and part of a slot

_RETRACTED = "retracted", "the event was retracted"
_MOST_OF_ONE_SLOT = 3  # a result, a partial analysis and a pending one


def retract(batch: Batch, event_id: int) -> None:
    """Stop an event's jobs now. The sweep of each type then cancels what has not started."""
    jobs = states.unfinished(batch.db, "event_id = :id", id=event_id, states=SUBMITTED)
    states.cancel(batch, jobs, *_RETRACTED)
    for kind in batch.configuration.enabled:
        if kind.starts_on != "data":
            batch.agenda.touch(kind, event_scope(event_id), [ALWAYS], ("analysis", None))


def page(view: View, start: Bookmark | None, count: int) -> tuple[list[Row], Bookmark | None]:
    """About `count` of the type's current analyses, and where the next page starts."""
    count += _MOST_OF_ONE_SLOT  # so that it starts at a later slot
    rows, low = [], ALWAYS[0]
    if start:  # by itself, since a server does not seek by `(anchor, part) >= ...`
        rows = view.db.all(
            f"""SELECT {settling.COLUMNS} FROM analysis WHERE scope = :scope AND anchor = :anchor
            AND analysis_type = :type AND part >= :part AND is_current = 1
            ORDER BY part LIMIT {count}""",
            scope=view.scope.key,
            type=view.kind.name,
            anchor=start[0],
            part=start[1],
        )
        low = start[0] + 1
    if len(rows) < count:
        more = "ORDER BY anchor, part LIMIT :count"
        rows += view.analyses(settling.COLUMNS, (low, ALWAYS[1]), more, count=count - len(rows))
    return rows, (rows[-1].anchor, rows[-1].part) if len(rows) == count else None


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
