"""From touches to analyses: ask the rules what should exist, and compare with what does."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from rtapipe import intervals
from rtapipe.errors import InputError
from rtapipe.logic import parents, settling, states
from rtapipe.logic.agenda import Touch, postpone, remainders, set_aside
from rtapipe.logic.batch import Batch
from rtapipe.logic.knowledge import View
from rtapipe.logic.rules import slots, windows
from rtapipe.logic.rules.events import follows
from rtapipe.logic.rules.types import ALWAYS, MAX_ANALYSES, Position, TooMany, Window
from rtapipe.logic.rules.windows import Cut
from rtapipe.logic.settling import Settlement
from rtapipe.model import Row
from rtapipe.model.vocabulary import UNFINISHED, Urgency

CHUNK = 400  # slots in one transaction, so that an alert never waits long for the logic


def reconcile(batch: Batch, budget: int = CHUNK, *, more_coming: bool = False) -> None:
    """Work through the agenda. What exceeds the budget of slots goes back to the inbox."""
    for key, kind in batch.configuration.types.items():
        if not batch.agenda:
            return
        for touch in batch.agenda.take(key):
            view = batch.view(kind, touch.scope)
            if more_coming and (kind.partial or kind.cuts_at_each_update) and not touch.anchors:
                # Updates that make one window must be read in one batch; the others need not.
                size = 1 if kind.cuts_at_each_update else touch.rows
                postpone(batch.db, [touch._replace(size=size)], _urgency(view, touch))
            elif kind.enabled:
                budget -= _reconcile(batch, view, touch, CHUNK if touch.anchors else budget)


def _urgency(view: View, touch: Touch) -> Urgency:
    return Urgency.FOR_ALERT if view.scope.event and not touch.backfill else Urgency.ROUTINE


def _reconcile(batch: Batch, view: View, touch: Touch, budget: int) -> int:
    """Return the number of slots that it looked at."""
    kind, limit = view.kind, MAX_ANALYSES * touch.rows
    if _still_waits(view, touch):
        return 0
    try:
        cut = _cut(view, touch, limit)
        positions = view.positions() if cut.windows else []
        shares = _shares(view, touch, cut.windows, positions, limit)
    except InputError as error:
        reason = error if isinstance(error, TooMany) else f"{kind.name!r} cannot follow it: {error}"
        set_aside(batch.db, touch.source, reason)
        cut, positions, shares = Cut(), [], []
    now, later = _divide(view, shares, budget)
    chosen = [
        slot for window, numbers in now for slot in slots.split(kind, window, positions, numbers)
    ]
    if cut.anchors and not touch.anchors:
        current = _sweep(batch, view, cut, positions, chosen)
    else:
        current = settling.read(view, chosen) if chosen else []
    if chosen:
        view.coverage(min(s.start for s in chosen) - kind.lookback, max(s.stop for s in chosen))
        settlement = Settlement(batch, view, "backfill" if touch.backfill else "live")
        settlement.settle(chosen, current, is_stale=partial(_is_stale, touch, kind.recipe))
    postpone(batch.db, list(_remainder(view, touch, later)), _urgency(view, touch))
    if batch.configuration.children.get(kind.name.lower()):
        _tell_children(batch, view, touch, cut)
    return len(chosen)


def _still_waits(view: View, touch: Touch) -> bool:
    """Whether data only add to a window of a whole observation that is not yet full.

    Saying so without reading all the observation's coverage keeps a long one from slowing down.
    """
    kind, (start, stop) = view.kind, (touch.spans[0][0], touch.spans[-1][1])
    grows = kind.windowing == "observation" or (kind.windowing == "cumulative" and kind.step)
    is_plain = not (kind.partial or kind.bin or touch.anchors or touch.backfill)
    if not (grows and is_plain and kind.starts_on == "data" and stop < ALWAYS[1]):
        return False
    anchors = ALWAYS if kind.windowing == "observation" else (start + 1, ALWAYS[1])
    following = view.analyses("state, start_us, stop_us", anchors, "ORDER BY anchor, id LIMIT 1")
    if not following or following[0].state != "pending":
        return False
    _, first, last = following[0]
    if not first <= start < stop < last:
        return False
    coverage = view.coverage(start, last)
    return intervals.covers(coverage.arrived, start, stop) and not coverage.covers(last - 1, last)


def _cut(view: View, touch: Touch, limit: int) -> Cut:
    kind, event = view.kind, view.scope.event
    if event and event.is_retracted:
        return Cut()
    if kind.starts_on == "analyses":
        return parents.windows(view, touch.spans)
    if kind.starts_on == "data" and not event:
        earlier = partial(_existing_windows, view)
        timeline = windows.Timeline(kind, view.scope.observation, view.coverage, earlier, limit)
        return windows.of_data(timeline, touch.spans)
    if kind.starts_on == "alert" and event and follows(kind, event):
        assert view.event_time is not None
        return windows.around_alert(kind, view.event_time, touch.spans)
    return Cut()


def _existing_windows(view: View, low: int, high: int) -> list[Window]:
    rows = view.analyses(
        "anchor, MIN(window_start_us), MAX(window_stop_us), COUNT(input_digest), "
        "COUNT(CASE WHEN cause = 'operator' THEN 1 END)",
        (view.anchor_before(low), high),
        "GROUP BY anchor",
    )
    return [Window(anchor, start, stop, not any(closed)) for anchor, start, stop, *closed in rows]


Share = tuple[Window, range]  # some of a window's slots


def _shares(
    view: View, touch: Touch, wanted: Sequence[Window], positions: Sequence[Position], limit: int
) -> list[Share]:
    low, high = touch.anchors or ALWAYS
    shares = [
        (window, range(slots.count(view.kind, window, positions))[slice(*touch.numbers or (None,))])
        for window in wanted
        if low <= window.anchor < high
    ]
    if (total := sum(len(numbers) for _, numbers in shares)) > limit:
        raise TooMany(view.kind.name, total)
    return [share for share in shares if share[1]]


def _divide(view: View, shares: list[Share], budget: int) -> tuple[list[Share], list[Share]]:
    """What to do now, and what later."""
    # Only its analyses record a flexible window, so it cannot wait for its first.
    least = int(view.kind.starts_on == "data" and view.kind.windowing == "flexible")
    now, later = [], []
    for window, numbers in shares:
        taken = max(min(budget, len(numbers)), least)
        budget -= taken
        now += [(window, numbers[:taken])] if taken else []
        later += [(window, numbers[taken:])] if numbers[taken:] else []
    return now, later


def _remainder(view: View, touch: Touch, later: list[Share]) -> Iterator[Touch]:
    """Touches of at most `CHUNK` slots: each is several whole windows, or a part of one."""

    def narrowed(group: Sequence[Window], size: int, numbers: range | None = None) -> Touch:
        anchors = group[0].anchor, group[-1].anchor + 1
        spans = intervals.merge((w.start, max(w.stop, w.start + 1)) for w in group)
        return touch._replace(
            spans={"alert": [ALWAYS], "data": spans, "analyses": [anchors]}[view.kind.starts_on],
            anchors=anchors,
            numbers=None if numbers is None else (numbers.start, numbers.stop),
            size=size,
        )

    group: list[Window] = []
    size = 0
    for window, numbers in later:
        is_whole = numbers.start == 0 and len(numbers) <= CHUNK
        if group and (not is_whole or size + len(numbers) > CHUNK):
            yield narrowed(group, size)
            group, size = [], 0
        if is_whole:
            group.append(window)
            size += len(numbers)
        else:
            for first in range(0, len(numbers), CHUNK):
                part = numbers[first : first + CHUNK]
                yield narrowed([window], len(part), part)
    if group:
        yield narrowed(group, size)


def _sweep(
    batch: Batch, view: View, cut: Cut, positions: Sequence[Position], chosen: list[slots.Slot]
) -> list[Row]:
    """Withdraw the analyses that should not exist. Return the others, with those of `chosen`."""
    anchors = cut.all_anchors()
    current = [
        row
        for row in view.analyses(settling.COLUMNS, (anchors[0][0], anchors[-1][1]))
        if intervals.covers(anchors, row.anchor, row.anchor + 1)
    ]
    occupied = {row.anchor for row in current}
    wanted = {(slot.window.anchor, slot.part) for slot in chosen}
    for window in cut.windows:
        if window.anchor in occupied:
            numbers = range(slots.count(view.kind, window, positions))
            wanted.update(
                (window.anchor, s.part) for s in slots.split(view.kind, window, positions, numbers)
            )
    if unwanted := [row for row in current if (row.anchor, row.part) not in wanted]:
        states.supersede(batch, unwanted, None)
    return current


def _is_stale(touch: Touch, recipe: str, analysis: Row) -> bool:
    """Whether a backfill should replace an analysis even though its inputs are the same."""
    if not touch.backfill or analysis.state in UNFINISHED:
        return False
    changed = analysis.state == "succeeded" and (touch.rerun or analysis.recipe != recipe)
    return changed or analysis.state in ("failed", "cancelled")


def _tell_children(batch: Batch, view: View, touch: Touch, cut: Cut) -> None:
    # Even with no windows: one that runs once, at anchor 0, may have waited for this touch.
    touched = [touch.anchors] if touch.anchors else cut.all_anchors() or [(0, 1)]
    postponed = remainders(batch.db, view.scope.key) if touch.anchors else []
    later = [t.anchors for t in postponed if t.anchors and t.analysis_type == touch.analysis_type]
    for child in batch.configuration.children[view.kind.name.lower()]:
        # A child reads all its parents, so only the last chunk of them tells it.
        is_whole = parents.runs_once(view.of(child))
        if not (later if is_whole else touch.anchors in later):
            batch.agenda.touch(child, view.scope.key, touched, ("analysis", None))


def revisit(batch: Batch, analyses: Sequence[Row], *, expired: bool = False) -> None:
    """Settle the slots of these analyses again, whatever the type's windows now are."""
    groups = defaultdict(list)
    for analysis in analyses:
        groups[analysis.analysis_type, analysis.scope].append(analysis)
    for (name, scope), group in groups.items():
        kind = batch.configuration.type(name)
        if kind is None or not kind.enabled:
            waiting = [analysis for analysis in group if analysis.state == "pending"]
            states.cancel(batch, waiting, "disabled", states.DISABLED)
            continue
        view = batch.view(kind, scope)
        if view.scope.event and view.scope.event.is_retracted:
            continue
        chosen = list({(a.anchor, a.part): settling.slot_of(a) for a in group}.values())
        Settlement(batch, view).settle(chosen, settling.read(view, chosen), expired=expired)
        batch.touch_children(kind, scope, [(a.anchor, a.anchor + 1) for a in group])
