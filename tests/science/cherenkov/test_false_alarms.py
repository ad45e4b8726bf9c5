"""On simulated empty sky, 3 sigma must come as often as 3 sigma says."""

import numpy as np
import pytest
from scipy import stats

from rtapipe.science.cherenkov.counts import Counts
from rtapipe.science.cherenkov.flares import brightest_stretch
from rtapipe.science.cherenkov.parameters import MapParameters, OnOffParameters
from rtapipe.science.cherenkov.regions import CountRegions
from rtapipe.science.cherenkov.simulate import Simulator
from rtapipe.science.cherenkov.skymap import RingMaps, candidates
from rtapipe.science.statistics import p_value
from tests.science.cherenkov.jobs import AT_SOURCE, POINTING, T0, at, in_memory


def likely(sigma, tries):
    """The numbers of alarms that hold 99.8% of the outcomes at the stated rate."""
    return stats.binom.interval(0.998, tries, p_value(sigma))


@pytest.mark.parametrize("dec_deg", [AT_SOURCE["dec_deg"], POINTING[1]], ids=["reflected", "ring"])
def test_on_off(dec_deg):
    # A bin holds 2 background events in the on region, as 1 minute of a sub-array does.
    where = OnOffParameters(ra_deg=POINTING[0], dec_deg=dec_deg)
    sigmas = []
    for seed in range(30):
        exposure = in_memory(Simulator(*POINTING, seed=seed, background_hz=20_000), 20)
        counts = CountRegions(where, (T0, at(20)), bin_s=0.05).process(exposure)
        sigmas += counts.counted.significance.tolist()
    for sigma in (2, 3):
        low, high = likely(sigma, len(sigmas))
        assert 0.6 * low <= np.sum(np.array(sigmas) >= sigma) <= high


@pytest.mark.parametrize(("background_hz", "least"), [(20, 0.1), (1500, 0.7)])
def test_a_blind_search(background_hz, least):
    """With few counts a map errs on the safe side; with many, it is right."""
    parameters = MapParameters(emin_tev=None, max_offset_deg=1.2, pixel_deg=0.025)
    after_trials, above_3 = [], []
    for seed in range(500):
        rings = RingMaps(parameters)
        rings.process(in_memory(Simulator(*POINTING, seed=seed, background_hz=background_hz), 10))
        (sky_map,) = rings.flush()
        after_trials.append(candidates([sky_map], rings.catalogue)[0]["post_trials_significance"])
        pixels = sky_map.significance[np.isfinite(sky_map.significance)]
        above_3.append(np.mean(pixels >= 3))
    assert 0.6 < np.mean(above_3) / p_value(3) < 1.1
    for sigma in (1, 2, 3):
        low, high = likely(sigma, len(after_trials))
        assert least * low <= np.sum(np.array(after_trials) >= sigma) <= high


@pytest.mark.parametrize("signal", [0, 20])
def test_the_flare_test(signal):
    random, alpha, ones = np.random.default_rng(signal), 0.1, np.ones(16)
    after_trials = []
    for _ in range(1500):
        background = random.uniform(2, 10, 16)
        on, off = random.poisson(signal + background), random.poisson(background / alpha)
        sums = np.array([[on, off, alpha * off, ones, alpha * ones, ones]] * 2)
        flare = brightest_stretch(Counts(np.arange(16), sums, (0, 16)))
        after_trials.append(flare["post_trials_significance"])
    for sigma in (2, 3):
        low, high = likely(sigma, len(after_trials))
        assert 0.4 * low <= np.sum(np.array(after_trials) >= sigma) <= high
