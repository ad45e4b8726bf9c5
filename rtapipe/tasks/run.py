"""One task inside a worker: its signals, its limits, and the verdict on how it ended."""

import contextlib
import os
import signal
import time
from dataclasses import dataclass, field
from typing import Any

from rtapipe.job import files
from rtapipe.job.command import OUTSIDE_SIGNALS, describe_exit
from rtapipe.job.result import failure, read_result, write_result
from rtapipe.tasks import tree
from rtapipe.tasks.log import Log
from rtapipe.tasks.protocol import Ending
from rtapipe.tasks.spares import Process

# A longer silence of the worker means that Slurm had stopped it, along with its jobs.
_LONGEST_TICK_S = 0.5


@dataclass(eq=False, slots=True)
class Run:
    directory: str
    priority: int
    timeout_s: float | None
    wrapper: str | None
    version: str | None
    cpus: int
    memory_mb: int | None
    gpus: int
    number: int = 0  # in the order of submission
    process: Process | None = None
    log: Log | None = None
    devices: list[str] = field(default_factory=list)
    stopped: set[int] | None = None  # while suspended: what was stopped beyond its process group
    ran_s: float = 0
    unserved_s: float = 0  # waiting for its forker to fork it, or to report its death
    counted_at: float = 0
    peak_mb: float = 0
    ending: Ending | None = None
    reason: str | None = None
    reported: bool = False  # its last report is out, though what it put off may still run

    def __lt__(self, other: "Run") -> bool:
        return (other.priority, self.number) < (self.priority, other.number)

    @property
    def pid(self) -> int | None:
        return self.process.pid if self.process else None

    def enforce(self) -> None:
        """Bring the process group to the state that the run is in."""
        if self.pid and self.ending:
            tree.send(-self.pid, signal.SIGKILL)
            tree.send(self.pid, signal.SIGKILL)
        elif self.pid and self.stopped is not None:
            tree.send(-self.pid, signal.SIGSTOP)

    def stop(self, ending: Ending, reason: str | None = None) -> None:
        if self.ending is None:
            self.ending, self.reason = ending, reason
        self.enforce()

    def lose(self, reason: str) -> None:
        if self.ending is None:
            self.ending, self.reason = "lost", reason

    def suspend(self) -> None:
        self.count_time()
        self.stopped = set()
        self.enforce()

    def resume(self) -> None:
        for pid in (-self.pid, *(self.stopped or ())) if self.pid else ():
            tree.send(pid, signal.SIGCONT)
        self.stopped = None
        self.counted_at = time.monotonic()

    def count_time(self) -> None:
        now = time.monotonic()
        passed_s = min(now - self.counted_at, _LONGEST_TICK_S)
        self.ran_s += passed_s
        self.unserved_s = self.unserved_s + passed_s if self.ending or not self.pid else 0
        self.counted_at = now

    @property
    def needs_tree(self) -> bool:
        return bool(self.memory_mb) if self.stopped is None else not self.stopped

    def watch(self, table: list[tree.Entry]) -> None:
        members = tree.family(self.pid, table) if self.pid and self.needs_tree else []
        if self.stopped is not None:
            for member in members:
                self.stopped.add(member.pid)
                tree.send(member.pid, signal.SIGSTOP)
            return
        self.count_time()
        if self.timeout_s and self.ran_s > self.timeout_s:
            self.stop("timeout", f"it ran for more than its {self.timeout_s:g} s")
        if self.memory_mb and sum(member.rss_mb for member in members) > self.memory_mb:
            self.peak_mb = max(self.peak_mb, used := tree.unshared_mb(members))
            if used > self.memory_mb:
                self.stop("out_of_memory", f"it used {used:.0f} MB of its {self.memory_mb} MB")

    def verdict(self, status: int | None, orderly: bool) -> dict[str, Any]:
        """How it ended, by its own word (`orderly`) or its death. If `exited`, it has a result."""
        if orderly and self.ending is None:
            return {"ending": "exited", "exit_status": status}
        result = read_result(self.directory) if self.ending in (None, "lost") else None
        if result and (self.wrapper or result.succeeded):  # it died with its result already out
            return {"ending": "exited", "exit_status": 0 if result.succeeded else 1}
        if self.ending is None and status is not None:
            self._explain(status)
        if self.ending != "exited":
            with contextlib.suppress(OSError):  # half a file of the tool's own is no result
                os.unlink(f"{self.directory}/{files.RESULT}")  # noqa: PTH108
        return {"ending": self.ending, "exit_status": status, "reason": self.reason}

    def _explain(self, status: int) -> None:
        self.ending, self.reason = "lost", f"the job {describe_exit(status)}"
        if -status not in OUTSIDE_SIGNALS:
            error = f"{self.reason} before it gave a result"
            try:
                write_result(self.directory, failure(error, None, self.version))
                self.ending = "exited"
            except OSError as problem:
                self.reason = f"{error}, and {files.RESULT} cannot be written: {problem.strerror}"
