from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import signal

from rtapipe.errors import ConfigurationError
from rtapipe.series import ArraySource, Resample, Signal, Wave, adapter, gather, lowpass
from tests.series.support import assert_matches, cuts, everywhere, holes, noise, run, series

RATES = [(128, 64), (64, 256), (800, 100), (100, 150), (441, 20), (441, 480), (331, 74), (7, 7)]


def by_scipy(element, frame):
    """One pass of SciPy's resampler, with the filter that the element's stages add up to."""
    *coarse, sharp = element.stages
    taps, up, down = sharp.taps, element.up, element.down
    for stage in coarse:
        spread = signal.upfirdn([1], taps, stage.down)
        taps = np.convolve(spread, signal.upfirdn([1], stage.taps, up))

    def resample(data, taps):
        return signal.resample_poly(data, up, down, axis=-1, window=taps / up)

    values = frame.filled()
    missing = ~np.isfinite(values)
    reached = resample(missing.astype(float), np.ones(len(taps))) > 0
    return np.where(reached, np.nan, resample(np.where(missing, 0, values), taps))


@everywhere
@pytest.mark.parametrize(("rate", "to"), RATES)
@settings(max_examples=8)
@given(cuts, holes)
def test_matches_scipy_however_framed(place, rate, to, sizes, holes):
    frame, element = series(noise(2, 700), rate, 5 * rate, holes), Resample(to, half_width=3)
    frame.data[0, 600], frame.data[:, 20] = np.nan, np.inf
    output = run(frame, sizes, element, place=place)
    assert (output.rate, output.start) == (to, 5 * to)
    assert_matches(output, by_scipy(element, frame))


@everywhere
@pytest.mark.parametrize("dtype", ["float32", "complex64", "complex128"])
@pytest.mark.parametrize("shape", [(900,), (3, 4, 900)])
@pytest.mark.parametrize(("rate", "to"), [(800, 100), (331, 74)])
def test_keeps_dtype_and_channels(place, dtype, shape, rate, to):
    frame, element = series(noise(*shape, dtype=dtype), rate), Resample(to)
    assert_matches(run(frame, [333], element, place=place), by_scipy(element, frame), dtype)


@pytest.mark.parametrize(("rate", "to"), [(800, 100), (900, 100), (441, 20)])
def test_many_channels_in_large_frames(rate, to, monkeypatch):
    monkeypatch.setattr(adapter, "_LARGE_BYTES", 1000)
    frame, element = series(noise(4, 8, 6000), rate, holes=[(2990, 5)]), Resample(to, half_width=3)
    assert_matches(run(frame, [3000], element), by_scipy(element, frame))


@everywhere
def test_half_precision_stays_and_integers_become_float64(place):
    for given_as, returned in ("float16", "float16"), ("int16", "float64"):
        output = run(series(np.full(400, 3, given_as)), [50], Resample(50), place=place)
        assert output.data.dtype == returned
        assert output.data[100] == pytest.approx(3)


def test_the_tail_is_flushed():
    assert gather(Wave(5, 128, 3), Resample(64)).data.shape == (192,)


@pytest.mark.parametrize(("rate", "to"), [(16384, 2048), (100, 441), (1000, 999), (1, "1/60")])
def test_a_constant_keeps_its_value(rate, to):
    output = gather(Signal(1, rate, Fraction(9000, rate), frame_s=999), Resample(to, edges="gap"))
    assert output.masked().count() > 50
    np.testing.assert_allclose(output.masked().compressed(), 1, rtol=1e-12)


@pytest.mark.parametrize(("rate", "to"), [(16384, 2048), (44100, 16384), (44100, 100), (100, 441)])
def test_tones_come_out_on_time_and_aliases_do_not(rate, to):
    nyquist = min(rate, to) / 2
    passed, stopped = np.linspace(0, 0.9 * nyquist, 12), np.linspace(1.1 * nyquist, rate / 2, 40)
    tones = np.append(passed, stopped if to < rate else [])[:, None]
    first = 1001  # Not on the output's grid.
    time = np.arange(first, first + round(50 * rate / nyquist)) / rate
    source = ArraySource(np.exp(2j * np.pi * tones * time), rate, Fraction(first, rate))
    output = gather(source, Resample(to, edges="gap"))
    ideal = np.exp(2j * np.pi * tones * output.times()) * (tones < nyquist)
    error = abs(output.masked() - ideal).max(1)
    assert error[:12].max() < 3e-5
    assert (error[12:] < 10 ** (-95 / 20)).all()


@pytest.mark.parametrize("size", [64, 256, 1024])
def test_a_gap_is_never_reported_as_valid(size):
    output = run(series(noise(4096), 128, holes=[(1024, 512)]), [size], Resample(64))
    assert output.gaps == [(512 - 32, 768 + 32)]


def test_lowpass_is_scipys_design():
    expected = signal.firwin(41, 10, window=("kaiser", 10), fs=100)
    np.testing.assert_allclose(lowpass(10, 100, 20), expected, atol=1e-15)


def test_a_ratio_that_needs_an_enormous_filter_is_refused():
    with pytest.raises(ConfigurationError, match="simpler ratio"):
        gather(Signal(1, 1_000_003, 0.001), Resample(1_000_000))
