"""A fast source and a slow sink, through every kind of queue: memory must stay flat."""

import asyncio
from collections.abc import Iterator
from time import perf_counter

import psutil

from benchmarks.harness import Figure
from rtapipe.chains import Batch, Chain, Node, Pool

ITEMS = 200_000
ITEM_BYTES = 10_000
ALLOWED_GROWTH_MB = 20


def run() -> Iterator[Figure]:
    process = psutil.Process()
    resident_mb: list[float] = []
    delivered = 0

    async def slow_sink(batch: list[bytes]) -> None:
        nonlocal delivered
        delivered += len(batch)
        resident_mb.append(process.memory_info().rss / 1e6)
        await asyncio.sleep(0.001)

    flood = (b"x" * ITEM_BYTES for _ in range(ITEMS))
    node = Node(
        Chain("fast", source=flood, to="slow"),
        Chain("slow", Batch(count=100), Pool(list, workers=2), slow_sink),
    )
    begun = perf_counter()
    node.run()
    seconds = perf_counter() - begun
    growth_mb = max(resident_mb) - max(resident_mb[: len(resident_mb) // 10])
    if delivered != ITEMS or growth_mb > ALLOWED_GROWTH_MB:
        raise RuntimeError(f"{delivered} of {ITEMS} items came; memory grew by {growth_mb:.0f} MB")
    note = f"{growth_mb:.1f} MB more after {ITEMS * ITEM_BYTES / 1e9:g} GB than after a tenth of it"
    yield Figure("fast_source_slow_sink", seconds / ITEMS, note=note)
