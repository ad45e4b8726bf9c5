import numpy as np
import pytest
from hypothesis import given, settings
from scipy import signal

from rtapipe.errors import ConfigurationError
from rtapipe.series import IIR
from tests.series.support import assert_matches, cuts, everywhere, holes, noise, run, series

BAND = signal.butter(3, [0.2, 0.5], "bandpass", output="sos")


@everywhere
@settings(max_examples=20)
@given(cuts, holes)
def test_matches_scipy_and_blanks_its_settling_time_however_framed(place, sizes, holes):
    frame = series(noise(2, 900), start=33, holes=holes)
    frame.data[1, 700] = np.nan
    missing = np.isnan(frame.filled())
    expected = signal.sosfilt(BAND, np.where(missing, 0, frame.data))
    expected[signal.lfilter(np.ones(51), 1, missing) > 0] = np.nan
    assert_matches(run(frame, sizes, IIR(BAND, settle_s=0.5), place=place), expected)


@everywhere
@pytest.mark.parametrize("dtype", ["float32", "complex64", "complex128"])
def test_keeps_the_dtype(place, dtype):
    frame = series(noise(5000, dtype=dtype))
    expected = signal.sosfilt(BAND, frame.data)
    assert_matches(run(frame, [1234], IIR(BAND), place=place), expected, dtype)


@pytest.mark.parametrize(
    "sos",
    [
        signal.butter(8, 15, "highpass", fs=16384, output="sos"),
        signal.ellip(8, 0.1, 80, 8, fs=16384, output="sos"),
        signal.tf2sos(*signal.iirnotch(60, 300, fs=16384)),
    ],
)
def test_poles_next_to_the_unit_circle_lose_no_accuracy(sos):
    frame = series(noise(200_000) + 100)
    expected = signal.sosfilt(sos, frame.data)
    output = run(frame, [70_001], IIR(sos))
    np.testing.assert_allclose(output.data, expected, rtol=0, atol=1e-8 * abs(expected).max())


def test_what_follows_a_gap_is_valid_only_once_the_gap_is_forgotten():
    data = noise(2000)
    output = run(series(data, holes=[(500, 100)]), [64], IIR(BAND, edges="gap"))
    (_, settled), (start, stop) = output.gaps
    assert (start, stop - settled) == (500, 600)
    assert abs(output.masked() - signal.sosfilt(BAND, data)).max() < 1e-8


def test_an_integrator_runs_once_it_is_told_how_long_a_gap_matters():
    with pytest.raises(ConfigurationError, match="needs a settle_s"):
        IIR([1, 0, 0, 1, -1, 0])
    output = run(series(np.ones(200)), [70], IIR([2, 0, 0, 2, -2, 0], settle_s=0))
    assert output.data.tolist() == list(range(1, 201))


@pytest.mark.parametrize(
    ("sos", "message"), [([1, 0, 0, 1, -2, 0], "unstable"), ([[1, 2], [1, 0.5]], "rows of b0")]
)
def test_bad_sections_are_refused(sos, message):
    with pytest.raises(ConfigurationError, match=message):
        IIR(sos)
