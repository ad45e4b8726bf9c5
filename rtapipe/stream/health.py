"""Whether a graph or a node is making progress, and telling those who watch over it."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

from rtapipe.stream.elements import Controlled
from rtapipe.stream.signals import speaks_for_process

if TYPE_CHECKING:
    from rtapipe.stream.control import Control

STALL_S = 30.0

CallSoon = Callable[[Callable[[], object]], object]
"""Has the thread that does the work make a call, between two frames."""


class Health:
    """Keeps asking the working thread for a sign of life, which costs nothing per frame."""

    def __init__(self, call_soon: CallSoon, stopping: threading.Event, stall_s: float) -> None:
        self._call_soon = call_soon
        self._stopping = stopping
        self._stall_s = stall_s
        self._asked_at: float | None = None
        self._done = threading.Event()

    @property
    def state(self) -> str:
        """One of ready, stalled and stopping."""
        if self._stopping.is_set() or self._done.is_set():
            return "stopping"
        asked_at = self._asked_at
        return "stalled" if asked_at and time.monotonic() - asked_at > self._stall_s else "ready"

    def _answer(self) -> None:
        self._asked_at = None

    @contextmanager
    def watched(self, reporters: list[Callable[[str], object]]) -> Iterator[None]:
        def report() -> None:
            for reporter in reporters:
                reporter(self.state)

        def watch() -> None:
            while not self._done.wait(min(1.0, self._stall_s / 4)):
                if self._asked_at is None:
                    self._asked_at = time.monotonic()
                    self._call_soon(self._answer)
                report()

        report()
        thread = threading.Thread(target=watch, name="health", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._done.set()
            thread.join()
            report()


def notify_systemd(state: str) -> None:
    """Speak sd_notify. A stalled program sends no WATCHDOG, and so gets restarted."""
    import socket

    news = {"ready": "READY=1\nWATCHDOG=1\n", "stopping": "STOPPING=1\n"}.get(state, "")
    address = os.environ["NOTIFY_SOCKET"]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel, suppress(OSError):
        channel.setblocking(False)
        path = "\0" + address[1:] if address.startswith("@") else address
        channel.sendto(f"{news}STATUS={state}".encode(), path)


@contextmanager
def supervised(
    elements: Mapping[str, Controlled],
    call_soon: CallSoon,
    stopping: threading.Event,
    control: "Control | None",
    owns_process: bool,
) -> Iterator[None]:
    """Serve the control endpoint and report health, as far as either is asked for."""
    reporters: list[Callable[[str], object]] = []
    if owns_process and speaks_for_process():
        if os.environ.get("NOTIFY_SOCKET"):
            reporters.append(notify_systemd)
        if not control and (path := os.environ.get("RTAPIPE_CONTROL_FILE")):
            from rtapipe.stream.control import Control

            control = Control(file=path)
    if control and control.on_health:
        reporters.append(control.on_health)
    with ExitStack() as stack:
        if control or reporters:
            health = Health(call_soon, stopping, control.stall_s if control else STALL_S)
            if control:
                stack.enter_context(control.serving(elements, call_soon, health))
            stack.enter_context(health.watched(reporters))
        yield
