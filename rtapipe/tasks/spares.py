"""The worker's side of a forker, and of the processes that it forks ahead of their jobs."""

import contextlib
import marshal
import os
import socket
import subprocess
from collections import deque

from rtapipe.tasks import wire
from rtapipe.tasks.forker import REHEARSE, stamp


def thread_limits(cpus: int) -> dict[str, str]:
    """Numerical libraries would take every core for each job, unless told otherwise."""
    return {} if "OMP_NUM_THREADS" in os.environ else {"OMP_NUM_THREADS": str(cpus)}


class Process:
    """A process for one job. It can be given its job before it has even been forked."""

    def __init__(self, forker: "ForkerHandle", orders: int, output: int) -> None:
        self.forker, self.orders, self.output = forker, orders, output
        self.pid: int | None = None

    def give(self, number: int, directory: str, environment: dict[str, str]) -> None:
        # If it has just died, the news of that ends the job.
        with contextlib.suppress(BrokenPipeError):
            os.write(self.orders, marshal.dumps((number, directory, environment)))

    def close(self) -> None:
        os.close(self.orders)
        os.close(self.output)


class ForkerHandle:
    def __init__(self, wrapper: str | None, cpus: int, notes: int, home: str) -> None:
        self.wrapper, self.cpus = wrapper, cpus
        self.socket, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                wire.python("forker", theirs.fileno(), notes, home, wrapper or ""),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=(theirs.fileno(), notes),
                env=os.environ | thread_limits(cpus) | {"RTAPIPE_JOB": "1"},
                process_group=0,
            )
        self.reader = wire.Reader(self.socket.fileno())
        self.stamps: dict[str, list[int] | None] | None = None if wrapper else {}
        self.spares: deque[Process] = deque()
        self.unforked: deque[Process] = deque()
        self.forked: dict[int, Process] = {}

    @property
    def ready(self) -> bool:
        return self.stamps is not None

    def is_stale(self) -> bool:
        return any(stamp(path) != known for path, known in (self.stamps or {}).items())

    def add_spare(self, rehearse: bool = False) -> None:
        their_orders, orders = os.pipe()
        output, their_output = os.pipe()
        os.set_blocking(output, False)
        with contextlib.suppress(ConnectionError):  # the worker is about to hear of its death
            request = REHEARSE if rehearse else b"f"
            socket.send_fds(self.socket, [request], [their_orders, their_output])
        os.close(their_orders)
        os.close(their_output)
        process = Process(self, orders, output)
        self.spares.append(process)
        self.unforked.append(process)

    def take(self) -> Process:
        if not self.spares:
            self.add_spare()
        return self.spares.popleft()

    def processes(self) -> list[Process]:
        return [*self.unforked, *self.forked.values()]

    def dismiss(self) -> None:
        """It kills what it has forked, and exits."""
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_WR)
        if not self.ready:
            self.process.kill()
