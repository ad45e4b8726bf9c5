# mypy: ignore-errors
"""SNAP's side of `steps.py`. It runs in the peer's own environment."""

import asyncio
import runpy
import sys
from importlib.metadata import version
from pathlib import Path
from time import perf_counter

from snap.chain import make_chains

build = runpy.run_path(Path(__file__).with_name("workloads.py"))["build"]

print(version("snap-base"), flush=True)
for workload, count in map(str.split, sys.stdin):
    source, steps, last = build(workload, int(count))
    (chain,) = make_chains(steps, source=source)
    begun = perf_counter()
    asyncio.run(chain.run())
    seconds = perf_counter() - begun
    assert last == [int(count) - 1]
    print(seconds, flush=True)
