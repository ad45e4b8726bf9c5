import numpy as np
import pytest
from scipy import optimize, stats

from rtapipe.science import statistics

COUNTS = [(27, 364, 1 / 11), (0, 0, 0.1), (0, 30, 0.1), (5, 0, 0.1), (1761, 221, 0.09), (3, 2, 5)]


def log_likelihood(on, off, alpha, signal):
    """Profiled over the background by brute force."""

    def loss(mean):
        return -stats.poisson.logpmf([on, off], [max(signal + alpha * mean, 0), mean]).sum()

    bounds = max(-signal / alpha, 0), (on + off + 50) / min(alpha, 1)
    return -optimize.minimize_scalar(loss, bounds=bounds, options={"xatol": 1e-10}).fun


@pytest.mark.parametrize(("on", "off", "alpha"), COUNTS)
def test_li_ma_and_the_limit_are_likelihood_ratios(on, off, alpha):
    best = stats.poisson.logpmf([on, off], [on, off]).sum()
    sigma = statistics.li_ma(on, off, alpha)
    assert sigma**2 == pytest.approx(2 * (best - log_likelihood(on, off, alpha, 0)), abs=1e-3)
    assert np.sign(sigma) == np.sign(on - alpha * off)
    limit = statistics.upper_limit(on, off, alpha, 3)
    assert limit > on - alpha * off
    assert 2 * (best - log_likelihood(on, off, alpha, limit)) == pytest.approx(9, abs=1e-3)


def test_arrays_give_what_numbers_do():
    each = [statistics.upper_limit(*counts) for counts in COUNTS]
    assert statistics.upper_limit(*np.transpose(COUNTS)) == pytest.approx(each)


@pytest.mark.parametrize("trials", [1, 30, 1e4])
def test_trials(trials):
    chance = 1 - stats.norm.cdf(4.5) ** trials
    assert statistics.post_trials(4.5, trials) == pytest.approx(stats.norm.isf(chance))
    assert statistics.post_trials(-1, trials) == 0
    for sigma in (1, 5, 9, 200):
        needed = statistics.pre_trials(sigma, trials)
        assert statistics.post_trials(needed, trials) == pytest.approx(sigma)
