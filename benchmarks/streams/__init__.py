"""The stream engine and the time-series kernels, beside SGN and SGN-TS."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator

from benchmarks.harness import ROOT, Figure
from benchmarks.streams import engine

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def run() -> Iterator[Figure]:
    yield from engine.run()
    # A new interpreter, as BLAS reads its number of threads when NumPy is first imported.
    command = [sys.executable, "-m", "benchmarks.streams.kernels"]
    lines = subprocess.check_output(command, cwd=ROOT, env=os.environ | ONE_THREAD, text=True)
    yield from (Figure(**json.loads(line)) for line in lines.splitlines())
