"""The commands and the Python client, at a usual size and at ten times it, on SQLite.

A command's time is that of its whole process, start-up included.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.harness import Figure

if TYPE_CHECKING:
    from rtapipe.client import Pipeline

_SIZES = (1, 10)
_NOTICE = """<VOEvent ivorn="ivo://example.org/kite#{0}" role="observation">
<What><Param name="TrigID" value="{0}"/></What><WhereWhen><ISOTime>{1}</ISOTime></WhereWhen>
</VOEvent>"""


def run() -> Iterator[Figure]:
    from benchmarks.pipeline.rig import rig

    with tempfile.TemporaryDirectory() as cache:
        for size in _SIZES:
            with rig() as each:
                commands = _Commands(each.home, cache)
                if size == 1:
                    yield commands.time("help", "--help", repeats=5)
                    yield commands.time("command_help", "results", "--help", repeats=5)
                yield from _reading(each.pipeline, commands, size * 100_000)
                yield from _writing(each.pipeline, commands, size * 1000)


class _Commands:
    def __init__(self, home: Path, cache: str) -> None:
        # An installed package has its bytecode; a checkout may not.
        self._environment = os.environ | {"PYTHONPYCACHEPREFIX": cache}
        self._environment.pop("PYTHONDONTWRITEBYTECODE", None)
        self._home = home

    def time(self, workload: str, *arguments: str, repeats: int = 1) -> Figure:
        command = [sys.executable, "-P", "-m", "rtapipe", *arguments]
        return _best(
            workload,
            lambda: subprocess.run(
                command,
                cwd=self._home,
                env=self._environment,
                stdout=subprocess.DEVNULL,
                check=True,
            ),
            repeats,
        )


def _best(workload: str, work: Callable[[], object], repeats: int = 1) -> Figure:
    readings = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        readings.append(time.perf_counter() - began)
    return Figure(workload, min(readings), note=f"best of {repeats}" if repeats > 1 else None)


def _reading(pipeline: "Pipeline", commands: _Commands, count: int) -> Iterator[Figure]:
    from benchmarks.pipeline import history

    history.fill(pipeline.db, count)
    yield commands.time(f"results_last_50_of_{count}", "results", repeats=3)
    yield commands.time(f"results_event_of_{count}", "results", "--event", "S7", repeats=2)
    yield commands.time(f"results_failed_of_{count}", "results", "--state", "failed", repeats=2)
    some = count // 10
    yield commands.time(f"results_json_{some}_of_{count}", "results", "--json", f"--last={some}")
    query = f"SELECT id, state, trigger_id, result_values FROM analysis LIMIT {some}"
    yield commands.time(f"sql_select_{some}_of_{count}", "sql", "-c", query)
    yield _best(f"python_results_{some}_of_{count}", lambda: list(pipeline.results(last=some)))


def _writing(pipeline: "Pipeline", commands: _Commands, count: int) -> Iterator[Figure]:
    from rtapipe import times
    from rtapipe.science.simulate import write_tte

    home, zero = pipeline.own.home, times.parse("2031-01-01")
    minutes = [times.iso(zero + 60 * times.SECOND * number) for number in range(count + 1)]
    spans = list(pairwise(minutes))
    pipeline.sql("INSERT INTO data_type (name) VALUES ('photons')")

    photons = write_tte(home / "0.fits", zero, zero + 10 * times.SECOND, 100, [])
    for number in range(1, count):
        (home / f"{number}.fits").hardlink_to(photons)
    commands.time("warm_up", "data", "add", "photons", "0.fits")
    names = [f"{number}.fits" for number in range(count)]
    yield commands.time(f"data_add_{count}", "data", "add", "photons", *names)

    for number in range(count):
        (home / f"{number}.xml").write_text(_NOTICE.format(number, minutes[number]))
    yield commands.time(f"alert_add_{count}", "alert", "add", *(f"{n}.xml" for n in range(count)))

    insert = (
        "INSERT INTO data_notification (data_type, tstart, tstop) VALUES ('photons', {!r}, {!r});\n"
    )
    (home / "rows.sql").write_text("".join(insert.format(*span) for span in spans * 10))
    yield commands.time(f"sql_insert_{count * 10}", "sql", "rows.sql")
    some = spans[: count // 10]
    yield _best(
        f"python_notify_{len(some)}", lambda: [pipeline.notify("photons", *s) for s in some]
    )
