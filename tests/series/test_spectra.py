from fractions import Fraction

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from scipy import signal

from rtapipe.series import IIR, PSD, ArraySource, Correlate, Peaks, Whiten, gather, whitening_filter
from tests.series.support import assert_matches, cuts, everywhere, holes, noise, run, series


@everywhere
@pytest.mark.parametrize("average", ["median", "mean"])
@settings(max_examples=6)
@given(cuts)
def test_each_estimate_is_scipys_welch_of_the_data_before_it(place, average, sizes):
    frame = series(noise(2, 500) + 3, start=1234)
    output = run(frame, sizes, PSD(0.4, 5, least=2, average=average), place=place)
    assert (output.rate, output.start_s) == (5, frame.start_s + Fraction(1, 5))
    expected = np.full((2, 21, 25), np.nan)
    for index in range(3, 26):
        past = frame.data[:, max(index - 6, 0) * 20 : index * 20]
        expected[..., index - 1] = signal.welch(past, 100, nperseg=40, average=average)[1]
    assert_matches(output, expected)


def test_segments_with_missing_data_are_left_out_channel_by_channel():
    frame = series(noise(2, 200), holes=[(150, 50)])
    frame.data[1, 110] = np.nan
    latest = run(frame, [30], PSD(0.4, 99, average="mean")).data[..., -1]
    for channel, clean in enumerate([140, 100]):
        expected = signal.welch(frame.data[channel, :clean], 100, nperseg=40)[1]
        np.testing.assert_allclose(latest[channel], expected)


@everywhere
@settings(max_examples=6)
@given(cuts, holes)
def test_whitening_does_not_depend_on_framing(place, sizes, holes):
    frame = series(noise(2, 800), start=50, holes=holes)
    whole = run(frame, [800], Whiten(0.4, 6, least=2, fade=30))
    output = run(frame, sizes, Whiten(0.4, 6, least=2, fade=30), place=place)
    assert_matches(output, whole.filled())
    near_a_gap = np.convolve(frame.gap_mask(), np.ones(39), "same") > 0
    assert output.gap_mask()[near_a_gap].all()
    assert not output.gap_mask()[650:-19].any()


@everywhere
def test_coloured_strain_in_float32_comes_out_white_with_unit_variance(place):
    coloured = signal.lfilter([1e-21], [1, -0.95], noise(60_000)).astype("float32")
    output = run(series(coloured, 256), [1000], Whiten(1, 200, least=100), place=place)
    assert output.data.dtype == "float32"
    assert output.gaps == [(0, 101 * 128), (60_000 - 127, 60_000)]
    white = output.masked().compressed()
    assert white.var() == pytest.approx(1, abs=0.05)
    density = signal.welch(white, 256, nperseg=32)[1][2:-1]
    np.testing.assert_allclose(density, 2 / 256, rtol=0.15)


def test_a_dead_channel_leaves_the_others_alone():
    frame = series(noise(2, 800))
    alone = run(frame.with_data(frame.data[0]), [90], Whiten(0.4))
    frame.data[1] = np.nan
    both = run(frame, [90], Whiten(0.4))
    np.testing.assert_allclose(both.filled()[0], alone.filled(), atol=1e-12)
    assert np.isnan(both.filled()[1]).all()


def test_the_whitening_filter_has_the_inverse_amplitude_inside_its_band():
    frequencies = np.fft.rfftfreq(512, 1 / 256)
    taps = whitening_filter(1 + frequencies, 256, low_hz=20, high_hz=100)
    gain = abs(signal.freqz(taps, worN=[5, 30, 60, 90, 120], fs=256)[1])
    expected = np.array([0, 31**-0.5, 61**-0.5, 91**-0.5, 0]) / 128**0.5
    np.testing.assert_allclose(gain, expected, rtol=1e-3, atol=1e-6)
    np.testing.assert_allclose(taps, taps[::-1], atol=1e-15)


def test_gw150914_stands_out_of_whitened_hanford_strain(data):
    (path,) = (data / "gw").glob("H-H1*1126259446*")
    with h5py.File(path) as file:
        strain = file["strain/Strain"]
        source = ArraySource(strain[:], 4096, int(strain.attrs["Xstart"]), frame_s=0.25)
    highpass = IIR(signal.butter(8, 15, "highpass", fs=4096, output="sos"))
    smooth = Correlate(np.hanning(9) / 4, latency="centre")
    peaks = gather(source, highpass, Whiten(2, low_hz=35, high_hz=350), smooth, Peaks(0, 1))
    loudest = peaks.time[abs(peaks["value"]).argmax()]
    assert loudest / 1e6 == pytest.approx(1126259462.42, abs=0.02)
