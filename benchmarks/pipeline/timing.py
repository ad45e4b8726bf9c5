"""Latency and throughput, defined once for both sides. Standard library only.

A job reads the monotonic clock in its first line and writes the reading to a named pipe.
"""

import os
import select
import statistics
import time
from collections.abc import Callable
from pathlib import Path

JOB = """
import os
import time


def run(job=None):
    started = time.monotonic()
    pipe = os.open({pipe!r}, os.O_WRONLY)
    os.write(pipe, b"%.9f\\n" % started)
    os.close(pipe)
"""
REST_S = 0.03


class Starts:
    """The times at which jobs started."""

    def __init__(self, path: Path) -> None:
        os.mkfifo(path)
        self.path = path
        self._fd = os.open(path, os.O_RDWR)  # as a writer too, so that it never ends
        self._lines: list[bytes] = []
        self._rest = b""

    def take(self, count: int, timeout: float = 120) -> list[float]:
        while len(self._lines) < count:
            if not select.select([self._fd], [], [], timeout)[0]:
                raise TimeoutError(f"only {len(self._lines)} of {count} jobs started")
            *lines, self._rest = (self._rest + os.read(self._fd, 65536)).split(b"\n")
            self._lines += lines
        taken, self._lines = self._lines[:count], self._lines[count:]
        return list(map(float, taken))

    def close(self) -> None:
        os.close(self._fd)


def latencies(submit: Callable[[], object], starts: Starts, jobs: int) -> list[float]:
    """From just before each submission to its job's first line, one at a time, after a warm-up."""
    found = []
    for _ in range(jobs + 2):
        began = time.monotonic()
        submit()
        found.append(starts.take(1)[0] - began)
        time.sleep(REST_S)
    return found[2:]


def latency(submit: Callable[[], object], starts: Starts, jobs: int = 60) -> float:
    return statistics.median(latencies(submit, starts, jobs))


def seconds_per_job(submit: Callable[[], object], starts: Starts, jobs: int = 300) -> float:
    """Of a burst, submitted one call each, from the first call to the last job's first line."""
    began = time.monotonic()
    for _ in range(jobs):
        submit()
    return (max(starts.take(jobs)) - began) / jobs
