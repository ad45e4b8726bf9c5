"""`rtapipe run`, with a worker that spends a second on each job and computes nothing."""

import select
import sys
import time
from collections import deque
from unittest import mock

from rtapipe import times
from rtapipe.job import files
from rtapipe.job.result import Result, write_result
from rtapipe.tasks import wire

JOB_S = 1


def work(slots: int) -> None:
    """Speaks the real worker's protocol, and leaves a real result in each folder."""
    reader = wire.Reader(0)
    waiting: deque[str] = deque()
    running: deque[tuple[float, str]] = deque()
    outbox: list[object] = [["ready"]]

    def report(directory: str, state: str, **more: str) -> None:
        outbox.append(
            ["report", {"directory": directory, "state": state, "at": times.now()} | more]
        )

    while True:
        while running and running[0][0] <= time.monotonic():
            write_result(directory := running.popleft()[1], Result(True))
            report(directory, "ended", ending="exited")
        while waiting and len(running) < slots:
            running.append((time.monotonic() + JOB_S, directory := waiting.popleft()))
            report(directory, "running")
        files.write_all(1, b"".join(map(wire.encode, outbox)))
        outbox.clear()
        if select.select([0], [], [], 0.003)[0]:
            messages = reader.read()
            if messages is None:
                return
            for command, *arguments in messages:
                if command == "close":
                    return
                if command == "ping":
                    outbox.append(["pong"])
                if command == "submit":
                    waiting += [order["directory"] for order in arguments[0]]


def _worker_command(_module: str, slots: int, *_: object) -> list[str]:
    return [sys.executable, "-P", __file__, "worker", str(slots)]


if __name__ == "__main__":
    if sys.argv[1] == "worker":
        work(int(sys.argv[2]))
    else:
        from rtapipe.cli import main

        with mock.patch.object(wire, "python", _worker_command):
            main()
