"""Timing rtapipe and a peer turn by turn, so that the machine's noise falls on both."""

import subprocess
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from benchmarks.harness import Figure, peer_python

RUN_S = 0.1
ROUNDS = 15

Timed = Callable[[int], float]
"""Builds a workload of so many units, runs it, checks its output, and returns the run's seconds."""


def _units_for_one_run(timed: Timed) -> int:
    units = 100
    while (seconds := timed(units)) < RUN_S / 4:
        units *= 4
    return int(units * RUN_S / seconds) + 1


def duel(workloads: Mapping[str, Timed], package: str, script: Path) -> Iterator[Figure]:
    """The script prints the peer's version, then answers lines "WORKLOAD UNITS" with seconds."""
    command = [str(peer_python(package)), "-P", str(script)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peer:
        orders, answers = peer.stdin, peer.stdout
        assert orders and answers

        def theirs(workload: str, units: int) -> float:
            print(workload, units, file=orders, flush=True)
            return float(answers.readline())

        version = answers.readline().strip()
        for name, ours in workloads.items():
            sides = [(timed, _units_for_one_run(timed)) for timed in (ours, partial(theirs, name))]
            rounds = [[timed(units) / units for timed, units in sides] for _ in range(ROUNDS)]
            seconds, peer_seconds = map(min, zip(*rounds, strict=True))
            yield Figure(name, seconds, f"{package} {version}", peer_seconds)
