"""The Cherenkov tools beside gammapy, on one gzipped H.E.S.S. run of the Crab Nebula.

Both sides are warm and read the file each time. Ours is a whole job, from `run.xml` to
`result.json`, with no picture.
"""

import json
import math
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.harness import DATA, Figure, peer_python
from rtapipe.job import InputSpec, JobSpec, Tool, prepare, run_folder
from rtapipe.science import span_of

RUN = DATA / "iact" / "hess_dl3_dr1_obs_id_023523.fits.gz"
CRAB = {"ra_deg": 83.63308, "dec_deg": 22.0145}
WORKLOADS: dict[str, dict[str, Any]] = {
    "onoff": CRAB,
    "significance_map": CRAB | {"plot": "never"},
    "light_curve": CRAB | {"bin_s": 100, "plot": "never"},
}
GAMMAPY = ("gammapy==2.1", "regions<0.12")
_ROUNDS, _OURS_PER_ROUND = 5, 5


def run() -> Iterator[Figure]:
    python = peer_python(*GAMMAPY)
    script = Path(__file__).with_name("cherenkov_peer.py")
    command = list(map(str, (python, "-P", script, RUN, *CRAB.values())))
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as peer:
        assert peer.stdin and peer.stdout
        for workload, parameters in WORKLOADS.items():
            ours, theirs = [], []
            for _ in range(_ROUNDS):
                print(workload, file=peer.stdin, flush=True)
                theirs.append(json.loads(peer.stdout.readline()))
                ours += [_time_job(workload, parameters) for _ in range(_OURS_PER_ROUND)]
            (seconds, sigma), (peer_seconds, peer_sigma) = min(ours), min(theirs)
            check_agreement(workload, sigma, peer_sigma)
            yield Figure(workload, seconds, "gammapy 2.1", peer_seconds)


def check_agreement(workload: str, sigma: float, peer_sigma: float) -> None:
    if not math.isclose(sigma, peer_sigma, rel_tol=0.07):
        raise RuntimeError(f"{workload}: {sigma} sigma, but gammapy has {peer_sigma}")


def _time_job(tool: str, parameters: dict[str, Any]) -> tuple[float, float]:
    span = span_of(RUN)
    inputs = [InputSpec("events", str(RUN), *span)]
    with tempfile.TemporaryDirectory() as folder:
        spec = JobSpec(Tool(tool, wrapper=tool), *span, parameters=parameters, inputs=inputs)
        prepare(spec, folder)
        start = time.perf_counter()
        result = run_folder(folder)
        seconds = time.perf_counter() - start
    if not result.succeeded:
        raise RuntimeError(f"{tool}: {result.error}")
    return seconds, result.values["significance"]
