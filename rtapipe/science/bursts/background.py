"""The background of a light curve: polynomials through side bands that are found, not given.

The curve is summed into cells, thirty to the longest burst. In each block of five such bursts,
boxes compete with higher polynomial orders to explain the cells, and those that win are masked.
What is left are the side bands. A burst is thus kept out of its own background whatever its length,
and a swing as slow as a satellite's spin is followed instead of being taken for one.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.polynomial.legendre import legvander
from numpy.typing import NDArray

from rtapipe.science.statistics import Floats, li_ma, robust_scatter
from rtapipe.series import Bins
from rtapipe.series.arrays import runs
from rtapipe.times import SECOND

Mask = NDArray[np.bool_]

CELLS_PER_BURST = 30
_HOP, _MARGIN = 2 * CELLS_PER_BURST, 3 * CELLS_PER_BURST // 2
_BLOCK = _HOP + 2 * _MARGIN
_STEP = 5 * CELLS_PER_BURST // 4  # an excess that has not ended after this many cells is a step
_FEWEST = 3

# What a term must gain in chi-square. A box has many places to try, so it costs more.
_ORDER_COSTS = np.cumsum([0, 3, *[6] * 10])
_BOX_COST = 20


@dataclass(frozen=True, slots=True)
class Background:
    """One value per bin. `rate` is NaN where the detector is settling and nothing is searched."""

    rate: Floats  # counts per unit of exposure
    relative_variance: Floats  # of the rate, for Poisson counts
    side_band: Mask
    excess: Mask


def fit_background(bins: Bins, longest_burst: int) -> Background:
    """For bins that all have exposure. A long gap starts the fit afresh."""
    cell = longest_burst // CELLS_PER_BURST
    cell = max(min(cell, int(bins.stops[-1] - bins.starts[0]) // 16), 1)
    firsts, cells = summed(bins, cell)
    breaks = np.flatnonzero(cells.starts[1:] - cells.stops[:-1] > longest_burst // 2) + 1
    stretches = pairwise([0, *breaks, len(cells)])
    fit = np.hstack([_fit_stretch(cells[first:last], longest_burst) for first, last in stretches])
    here, there = _middles(bins), _middles(cells)
    sizes = np.diff(firsts, append=len(bins))
    rate, variance = (np.interp(here, there, row) for row in fit[:2])
    return Background(rate, variance, *(np.repeat(row > 0, sizes) for row in fit[2:]))


def without_dropouts(bins: Bins, longest_burst: int) -> Bins:
    """The bins with exposure, less the silences that no working detector would leave.

    Files often call such time good, and the return to normal would then look like a burst.
    """
    bins = bins[bins.exposure > 0]
    if not bins.counts.any():
        return bins
    _, cells = summed(bins, max(longest_burst // CELLS_PER_BURST, 1))
    cells = cells[cells.counts > 0]
    if np.median(cells.counts) < 5:
        return bins
    usual_rate = np.median(cells.counts / cells.exposure)
    edges = np.flatnonzero(np.diff(bins.counts == 0, prepend=False, append=False)).reshape(-1, 2)
    expected = np.diff(np.r_[0, bins.exposure.cumsum()][edges]).ravel() * usual_rate
    working = np.ones(len(bins), bool)
    for first, last in edges[expected > 25]:
        working[max(first - 1, 0) : last + 1] = False  # its neighbours are partly silent
    return bins[working]


def summed(bins: Bins, width: int) -> tuple[NDArray[np.intp], Bins]:
    """Wider bins, and the first of the given ones in each."""
    number = bins.starts // width
    firsts = np.flatnonzero(np.diff(number, prepend=number[0] - 1))
    counts, exposure = (
        np.add.reduceat(row, firsts, axis=-1) for row in (bins.counts, bins.exposure)
    )
    return firsts, Bins(bins.starts[firsts], bins.stops[np.r_[firsts[1:], 0] - 1], counts, exposure)


def _middles(bins: Bins) -> Floats:
    return (bins.starts + bins.stops) / (2 * SECOND)  # type: ignore[no-any-return]


def _unknown(length: int) -> Floats:
    """Fits are four rows, in the order of the fields of `Background`."""
    return np.tile([[np.nan], [np.nan], [0], [0]], length)


def _fit_stretch(cells: Bins, longest_burst: int) -> Floats:
    ramp = _turn_on(cells)
    cells = cells[ramp:]
    fits = [_unknown(ramp)]
    if len(cells) <= _BLOCK + CELLS_PER_BURST:
        return np.hstack([*fits, _fit_block(cells, longest_burst)])
    for first in range(0, len(cells), _HOP):
        start = min(max(first - _MARGIN, 0), len(cells) - _BLOCK)
        fit = _fit_block(cells[start : start + _BLOCK], longest_burst)
        fits.append(fit[:, first - start :][:, :_HOP])
    return np.hstack(fits)


def _turn_on(cells: Bins) -> int:
    """How many cells the rate needs to climb from the very start. Before a burst it is flat."""
    rates = cells.counts / cells.exposure
    level = np.median(rates[: 4 * CELLS_PER_BURST])
    low = int(np.argmax(rates >= 0.9 * level))
    quarter = max(low // 4, 1)
    if low == 0 or len(cells) < 2 * quarter:
        return 0
    early, later = (
        (part.counts.sum(), part.exposure.sum())
        for part in (cells[:quarter], cells[quarter : 2 * quarter])
    )
    climbs = (
        early[0] < 0.7 * level * early[1] and li_ma(later[0], early[0], later[1] / early[1]) > 3
    )
    return min(2 * low, len(cells)) if climbs else 0


def _fit_block(cells: Bins, longest_burst: int) -> Floats:
    if len(cells) < _FEWEST:
        return _unknown(len(cells))
    time = _middles(cells)
    orders = min(2 + int(2 * np.ptp(time) * SECOND / longest_burst), len(_ORDER_COSTS))
    basis = legvander(2 * (time - time[0]) / np.ptp(time) - 1, orders - 1)
    side_band, excess = np.ones(len(cells), bool), np.zeros(len(cells), bool)
    while box := _best_box(cells, basis, side_band):
        first, last, is_excess = box
        if (
            is_excess
            and last - first > _STEP
            and not (side_band[:first].any() and side_band[last:].any())
        ):
            step = first if side_band[:first].any() else last
            before, after = (
                _fit_block(part, longest_burst) for part in (cells[: step - 1], cells[step + 1 :])
            )
            return np.hstack([before, _unknown(2), after])
        side_band[first:last] = False
        excess[first:last] |= is_excess
    side_band = _without_wings(side_band, excess)
    return np.vstack([*_polynomial(cells, basis, side_band), side_band, excess])


def _best_box(cells: Bins, basis: Floats, side_band: Mask) -> tuple[int, int, bool] | None:
    """The excess or dip that best improves on a polynomial, if any pays its cost."""
    kept = np.flatnonzero(side_band)
    if len(kept) <= _FEWEST:
        return None
    weight = np.sqrt(cells.exposure[kept])
    steadied = 2 * np.sqrt(cells.counts[kept] + 3 / 8)  # Anscombe: unit variance at any rate
    steadied /= _noise(steadied / weight, weight)
    terms, _ = np.linalg.qr(basis[kept, : 1 + len(kept) // 6] * weight[:, None])
    residuals = steadied[:, None] - np.cumsum(terms * (steadied @ terms), axis=1)
    scores = (residuals**2).sum(axis=0) + _ORDER_COSTS[: terms.shape[1]]

    # Box (i, j) holds the kept cells from i up to j. Every sum over it is a difference.
    edge = np.arange(len(kept) + 1)
    i, j = edge[:, None], edge[None, :]
    allowed = (j > i) & (j - i <= len(kept) - _FEWEST)
    cost = np.where(allowed, _BOX_COST * np.maximum((j - i) / CELLS_PER_BURST, 1), np.inf)
    may_dip = (j - i <= CELLS_PER_BURST // 2) & (j - i <= i)  # or it is the quiet before a burst
    exposure, overlaps, sums = (
        np.cumsum(np.insert(values * weight[:, None], 0, 0, axis=0), axis=0)
        for values in (weight[:, None], terms, residuals)
    )
    best, box = scores.min(), None
    for order in {*range(min(3, len(scores))), int(scores.argmin())}:
        gram = overlaps[:, : order + 1] @ overlaps[:, : order + 1].T
        own = gram.diagonal()[:, None]
        unexplained = (exposure - own).T - (exposure + own) + 2 * gram
        total = sums[None, :, order] - sums[:, None, order]
        gain = total**2 * (may_dip | (total > 0)) / np.maximum(unexplained, 1e-9 * exposure[-1])
        score = cost - gain
        first, last = divmod(int(score.argmin()), len(edge))
        if scores[order] + score[first, last] < best:
            best = scores[order] + score[first, last]
            box = int(kept[first]), int(kept[last - 1]) + 1, bool(total[first, last] > 0)
    return box


def _noise(values: Floats, weight: Floats) -> float:
    """The scatter of weighted values about their neighbours, if it is more than one."""
    if len(values) < 6:
        return 1.0
    variance = weight**-2
    bends = np.diff(values, 2) / np.sqrt(variance[:-2] + 4 * variance[1:-1] + variance[2:])
    return max(robust_scatter(bends), 1.0)


def _without_wings(side_band: Mask, excess: Mask) -> Mask:
    """A burst fades into the noise before it ends: widen it, but leave most of each side band."""
    spans = runs(excess)
    edges = [0, *(edge for span in spans for edge in span), len(excess)]
    room = np.diff(edges)[::2] // 3
    narrowed = side_band.copy()
    for (first, last), before, after in zip(spans, room, room[1:], strict=False):
        wing = (last - first + 1) // 2
        narrowed[first - min(wing, before) : last + min(wing, after)] = False
    return narrowed if narrowed.sum() >= _FEWEST else side_band


def _polynomial(cells: Bins, basis: Floats, side_band: Mask) -> tuple[Floats, Floats]:
    """The rate in every cell and its relative variance, at the order that the side bands need."""
    counts, exposure = cells.counts[side_band], cells.exposure[side_band]
    total = max(counts.sum(), 0.5)
    mean = total / exposure.sum()
    weight, rates = np.sqrt(exposure / mean), counts / exposure
    # Sparse counts cannot show a shape.
    basis = basis[:, : 1 + min(len(counts) // 6, int(total) // 50)]
    terms, triangle = np.linalg.qr(basis[side_band] * weight[:, None])
    amplitudes = (rates * weight) @ terms
    gains = np.cumsum(np.r_[0, amplitudes[1:]] ** 2) / _noise(rates, weight) ** 2
    used = slice(int(np.argmax(gains - _ORDER_COSTS[: len(gains)])) + 1)
    shapes = np.linalg.solve(triangle[used, used].T, basis[:, used].T)
    rate = np.maximum(amplitudes[used] @ shapes, mean / 10 if counts.any() else mean)
    return rate, (shapes**2).sum(axis=0) / (mean * rate)
