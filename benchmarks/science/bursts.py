"""`rate_search` beside the GBM Data Tools, and `matched_filter` beside PyCBC.

Both sides are warm and read their files each time. Ours is a whole job, from `run.xml` to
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

PHOTONS = DATA / "grb" / "glg_tte_n5_bn170817529_v00.fit"
STRAIN = DATA / "gw" / "H-H1_LOSC_4_V2-1126259446-32.hdf5"
TEMPLATE = DATA / "gw" / "GW150914_4_template.hdf5"
_ROUNDS, _OURS_PER_ROUND = 7, 5


def run() -> Iterator[Figure]:
    gdt = [peer_python("astro-gdt", "astro-gdt-fermi"), _script("gdt_peer.py"), PHOTONS]
    band = {"emin_kev": 50, "emax_kev": 300, "plot": "never"}
    yield _compare("rate_search", PHOTONS, band, "significance", gdt)
    pycbc = [peer_python("pycbc", "h5py"), _script("pycbc_peer.py"), STRAIN, TEMPLATE]
    yield _compare("matched_filter", STRAIN, {"template": str(TEMPLATE)}, "snr", pycbc)


def _script(name: str) -> Path:
    return Path(__file__).with_name(name)


def _compare(
    tool: str, data: Path, parameters: dict[str, Any], key: str, peer: list[Path]
) -> Figure:
    """The peer's script prints its name, then answers each line with its seconds and result."""
    ours, theirs = [], []
    with subprocess.Popen(
        peer, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdin and process.stdout
        name = process.stdout.readline().strip()
        for _ in range(_ROUNDS):
            print(file=process.stdin, flush=True)
            theirs.append(json.loads(process.stdout.readline()))
            ours += [time_job(tool, data, parameters, key) for _ in range(_OURS_PER_ROUND)]
    (seconds, result), (peer_seconds, peer_result) = min(ours), min(theirs)
    if not math.isclose(result, peer_result, rel_tol=0.07):
        raise RuntimeError(f"{tool}: {key} is {result}, but {name} has {peer_result}")
    return Figure(tool, seconds, name, peer_seconds)


def time_job(tool: str, data: Path, parameters: dict[str, Any], key: str) -> tuple[float, float]:
    """The seconds of one job over a whole file, and one of its values."""
    span = span_of(data)
    inputs = [InputSpec("data", str(data), *span)]
    with tempfile.TemporaryDirectory() as folder:
        prepare(JobSpec(Tool(tool, tool), *span, parameters=parameters, inputs=inputs), folder)
        start = time.perf_counter()
        result = run_folder(folder)
        seconds = time.perf_counter() - start
    if not result.succeeded:
        raise RuntimeError(f"{tool}: {result.error}")
    return seconds, result.values[key]
