"""From an INSERT to a wrapper's first line, through the real manager and real workers."""

import random
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial

import psutil

from benchmarks.harness import Figure
from benchmarks.pipeline import timing
from benchmarks.pipeline.rig import Rig, rig

CPUS_PER_NODE = 2
PEER = "sbatch and a cold Python"
_ROUNDS = 3
_BUSY_TYPE = """
INSERT INTO science_tool (name, wrapper) VALUES ('busy', 'busy.py');
INSERT INTO analysis_type (name, science_tool, starts_on, priority)
  VALUES ('busy', 'busy', 'alert', -1);
INSERT INTO analysis_type_filter (analysis_type, instrument) VALUES ('busy', 'IceCube');
"""


def _queue(mode: str, nodes: int = 1) -> str:
    return (
        f'[queues.default]\nmode = "{mode}"\nworkers = {nodes}\nslots = {nodes * CPUS_PER_NODE}\n'
    )


def against_sbatch() -> Iterator[Figure]:
    """Both sides get the whole cluster, in turns. The peer is spared a database and a manager."""
    with rig(settings=_queue("slurm", nodes=2)) as site:
        job = [sys.executable, "-c", "import noop; noop.run()"]
        command = ["sbatch", "--quiet", "--output=/dev/null", f"--wrap=exec {shlex.join(job)}"]
        sbatch = partial(subprocess.run, command, check=True, cwd=site.home)
        ours, theirs, our_bursts, their_bursts = [], [], [], []
        for _ in range(_ROUNDS):
            with site.manager():
                timing.latencies(site.alert, site.starts, 15)  # until the workers are warm
                ours += timing.latencies(site.alert, site.starts, 20)
                our_bursts.append(timing.seconds_per_job(site.alert, site.starts, 600))
                site.drain()
            for _ in range(5):
                time.sleep(random.random())  # Slurm schedules once a second: arrive at any phase
                theirs.append(timing.seconds_per_job(sbatch, site.starts, 1))
            their_bursts.append(timing.seconds_per_job(sbatch, site.starts, 24))
    median = statistics.median
    yield Figure("latency", median(ours), PEER, median(theirs), "median")
    yield Figure("throughput", median(our_bursts), PEER, median(their_bursts), "4 slots")


def _add_busy_type(site: Rig) -> None:
    """Its jobs say when they start, and then compute for ever."""
    source = timing.JOB.format(pipe=str(site.starts.path)) + "    while True:\n        pass\n"
    (site.home / "busy.py").write_text(source)
    site.pipeline.sql(_BUSY_TYPE)


def urgent_start(mode: str) -> Figure:
    with rig(settings=_queue(mode)) as site:
        _add_busy_type(site)
        with site.manager():
            timing.latencies(site.alert, site.starts, 15)
            for _ in range(CPUS_PER_NODE):
                site.alert("IceCube")
            site.starts.take(CPUS_PER_NODE)
            found = sorted(timing.latencies(site.alert, site.starts, 60))
    note = f"every slot computing; 90% within {found[53] * 1000:.1f} ms; the goal is 20 ms"
    return Figure(f"urgent_start_{mode}", statistics.median(found), note=note)


def recovery() -> Iterator[Figure]:
    """From the worker's death, or the launch of a new manager, until the lost job runs again."""
    deaths, restarts = [], []
    for _ in range(_ROUNDS):
        with rig() as site:
            _add_busy_type(site)
            with site.manager() as manager:
                site.alert("IceCube")
                site.starts.take(1)
                (worker,) = psutil.Process(manager.pid).children()
                deaths.append(timing.seconds_per_job(worker.kill, site.starts, 1))
                manager.kill()
            began = time.monotonic()
            with site.manager():
                restarts.append(site.starts.take(1)[0] - began)
    for name, found in (("rerun_after_worker_death", deaths), ("rerun_after_restart", restarts)):
        yield Figure(name, max(found), note=f"the slowest of {_ROUNDS}; the goal is 2 s")
