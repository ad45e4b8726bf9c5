"""How many slots one manager keeps busy with jobs of one second."""

import subprocess
import sys
from collections.abc import Iterator

from benchmarks.harness import Figure
from benchmarks.pipeline.rig import rig
from benchmarks.slurm import simulated
from rtapipe import times

_JOBS_PER_ALERT = 100
_JOBS_PER_SLOT = 3
_BINS = f"""
UPDATE analysis_type SET bin_s = 1;
INSERT INTO analysis_type_window (analysis_type, start_s, stop_s)
  VALUES ('noop', 0, {_JOBS_PER_ALERT});
"""


def busy_slots() -> Iterator[Figure]:
    """The manager also makes the analyses meanwhile, as it would at a site."""
    for slots in (1000, 6000):
        with rig(settings=f"[queues.default]\nslots = {slots}\n") as site:
            site.pipeline.sql(_BINS)
            for _ in range(slots * _JOBS_PER_SLOT // _JOBS_PER_ALERT):
                site.alert()
            command = [sys.executable, "-P", simulated.__file__, "run", "--until-idle"]
            subprocess.run(command, cwd=site.home, check=True, capture_output=True)
            starts = site.pipeline.db.column(
                """SELECT started_us FROM job j JOIN analysis a ON a.job_id = j.id
                WHERE a.state = 'succeeded' ORDER BY started_us"""
            )
        assert len(starts) == slots * _JOBS_PER_SLOT
        # From the first job of the second round to the first of the last.
        steady = starts[slots : -slots + 1]
        seconds = (steady[-1] - steady[0]) / times.SECOND / (len(steady) - 1)
        busy = f"keeps {simulated.JOB_S / seconds:,.0f} of {slots:,} simulated slots busy"
        yield Figure(f"slots_{slots}", seconds, note=busy)
