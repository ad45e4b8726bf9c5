"""Running the manager and the feeds in the foreground: signals, the log, and progress."""

import logging
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext

from rtapipe.feeds.supervisor import Supervisor
from rtapipe.manager import Manager
from rtapipe.settings import Settings


def serve(
    settings: Settings,
    pipelines: Sequence[str] = (),
    *,
    slots: int | None = None,
    until_idle: bool = False,
    verbose: bool = False,
) -> None:
    manager = Manager(settings, pipelines, slots)
    feeds = nullcontext() if until_idle else Supervisor(settings, pipelines)
    previous = {
        number: signal.signal(number, lambda *_: manager.stop())
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        with _progress(manager) as show, _logging(verbose), manager, feeds:
            manager.wait(until_idle=until_idle, on_tick=show)
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@contextmanager
def _logging(verbose: bool) -> Iterator[None]:
    handler = logging.StreamHandler(sys.stderr)
    handler.formatter = logging.Formatter("%(asctime)sZ %(message)s", "%Y-%m-%dT%H:%M:%S")
    handler.formatter.converter = time.gmtime
    logger = logging.getLogger("rtapipe")
    logger.setLevel(logging.DEBUG if verbose else logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def _progress(manager: Manager) -> Iterator[Callable[[], None] | None]:
    """One line for each pipeline, kept below the log."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    def line() -> Text:
        return Text("\n".join(f"{loop.pipeline.name}: {loop.tally}" for loop in manager.loops))

    with Live(line(), console=Console(stderr=True), auto_refresh=False) as live:

        def show() -> None:
            if line() != live.renderable:
                live.update(line(), refresh=True)

        yield show
        show()
