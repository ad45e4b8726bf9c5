"""A replay in the foreground, with its progress."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from rtapipe import times
from rtapipe.client import Pipeline
from rtapipe.client.status import count_by_state, has_manager
from rtapipe.feeds.replay import Step, play
from rtapipe.manager import Manager

_UNDER_WAY = ("runnable", "queued", "running", "suspended")


def replay(pipeline: Pipeline, steps: Sequence[Step], speed: float) -> bool:
    """Play the steps. With no manager running, be one until all is analysed, and return True."""
    with ExitStack() as stack:
        show = stack.enter_context(_progress(pipeline, steps[0].at, steps[-1].at))
        manager = None
        if not has_manager(pipeline.db):
            manager = stack.enter_context(Manager(pipeline.settings, [pipeline.own.name]))
        for clock in play(steps, speed):
            show(clock)
        if manager:
            manager.wait(until_idle=True, on_tick=lambda: show(steps[-1].at))
    return manager is not None


@contextmanager
def _progress(pipeline: Pipeline, first: int, last: int) -> Iterator[Callable[[int], None]]:
    screen = Console(stderr=True)
    if not screen.is_terminal:
        yield lambda _: None
        return
    columns = TextColumn("{task.description}"), BarColumn(24), TextColumn("{task.fields[text]}")
    with Progress(*columns, console=screen, auto_refresh=False, transient=True) as bars:
        played = bars.add_task("Played   ", total=last - first, text="")
        analysed = bars.add_task("Analysed ", total=None, text="")
        shown = 0

        def show(clock: int) -> None:
            nonlocal shown
            if times.now() - shown < times.SECOND // 10:
                return
            shown, counts = times.now(), count_by_state(pipeline.db)
            left = sum(counts[state] for state in _UNDER_WAY)
            done = counts["succeeded"] + counts["failed"]
            when = f"{times.to_datetime(clock):%Y-%m-%d %H:%M:%S} UTC"
            bars.update(played, completed=clock - first, text=when)
            text = f"{done:,} done, {left:,} to run, {counts['pending']:,} waiting"
            bars.update(analysed, completed=done, total=done + left, text=text, refresh=True)

        yield show
