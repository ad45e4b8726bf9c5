"""How much more than Poisson counts a detector scatters. A noise of 1 is Poisson's."""

import math

import numpy as np
from scipy import special

from rtapipe.science.statistics import Floats, p_value
from rtapipe.series import Bins


def white_noise(bins: Bins) -> float:
    """The scatter from one bin to the next over Poisson's, if it is clearly more."""
    pairs = np.flatnonzero(bins.counts[1:] + bins.counts[:-1])
    first, second = bins.counts[pairs], bins.counts[pairs + 1]
    ratio = bins.exposure[pairs] / bins.exposure[pairs + 1]
    # Whatever the rate, Poisson counts share their sum binomially, and this has unit variance.
    differences = (first - ratio * second) / np.sqrt(ratio * (first + second))
    if (samples := len(pairs) / 1.5) < 5:
        return 1.0
    scatter = _scatter(differences)
    # With few bins a doubt costs sensitivity, which is cheaper than a false alert.
    doubt = min(math.sqrt(samples) / 5, 4)
    return _widened(scatter, samples) if _exceeds(scatter, samples, doubt) else 1.0


def slow_noise(residuals: Floats, samples: float, known: float) -> float:
    """The scatter of residuals over Poisson's, if it is clearly more than is already `known`.

    `samples` is how many of them are independent.
    """
    if samples < 8:
        return known
    scatter = _scatter(residuals)
    clear = _exceeds(scatter / known, samples, 4 if known == 1 else 0)
    return _widened(scatter, samples) if clear else known


def _exceeds(scatter: float, samples: float, sigmas: float) -> bool:
    return scatter**2 > 1.02 + sigmas * math.sqrt(2 / samples)


def _widened(scatter: float, samples: float) -> float:
    """A measured scatter is itself uncertain: allow for that, so that 4 sigma keeps its meaning."""
    return scatter * float(special.stdtrit(samples, p_value(4))) / -4


def _scatter(residuals: Floats) -> float:
    """The root mean square of residuals, less the outliers. Those under four are never outliers."""
    size = np.abs(residuals)
    rough = max(float(np.median(size)) / 0.6745, 1.0)
    return float(np.sqrt(np.mean(size[size < 4 * rough] ** 2)))
