"""The elements that counts.yml names: a simulated detector, and a search for its burst."""

import asyncio
import random


async def detector(background, bins, burst_in):
    """A source: the photons counted in each bin."""
    rng = random.Random(0)
    for number in range(bins):
        await asyncio.sleep(0.01)
        mean = background * (3 if number == burst_in else 1)
        yield {"bin": number, "counts": round(rng.gauss(mean, mean**0.5))}


def above(level):
    """A factory of filters: it is called once, with the parameters in the file."""

    async def bright_bins(bins):
        async for each in bins:
            if each["counts"] > level:
                yield each

    return bright_bins


def mean_counts(batch):
    """A plain function."""
    return sum(each["counts"] for each in batch) / len(batch)
