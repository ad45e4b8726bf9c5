"""The source and steps that both sides run. Standard library only.

The source yields 0..n-1 and never waits. `async_functions_N` has N functions that return their
argument, and `async_generators_N` has N filters that forward their stream. The last step, which
is one of the N, remembers the last item, so that a run can be checked.
"""

from collections.abc import AsyncIterator
from typing import Any


def build(workload: str, count: int) -> tuple[AsyncIterator[int], list[Any], list[int]]:
    last = [-1]

    async def numbers() -> AsyncIterator[int]:
        for number in range(count):
            yield number

    def identity(item: int) -> int:
        return item

    def remember(item: int) -> int:
        last[0] = item
        return item

    async def forward(upstream: AsyncIterator[int]) -> AsyncIterator[int]:
        async for item in upstream:
            yield item

    async def forward_and_remember(upstream: AsyncIterator[int]) -> AsyncIterator[int]:
        async for last[0] in upstream:
            yield last[0]

    _, kind, length = workload.split("_")
    step, final = (identity, remember) if kind == "functions" else (forward, forward_and_remember)
    return numbers(), [*[step] * (int(length) - 1), final], last
