import threading
import time
from fractions import Fraction

import numpy as np
import pytest

from rtapipe import times
from rtapipe.errors import ConfigurationError, InputError, UnavailableError
from rtapipe.series import (
    ArraySource,
    Gather,
    LiveSource,
    Noise,
    Pace,
    Resample,
    Series,
    SeriesSource,
    Signal,
    Wave,
    gather,
    latency_s,
)
from rtapipe.stream import Graph

GPS = 1_126_259_446
YEAR = 365 * 86_400


@pytest.mark.parametrize("rate", [1000, 44100, Fraction(1, 60), Fraction(30000, 1001)])
def test_any_rational_rate_has_exact_times(rate):
    frame = gather(Signal(1, rate, Fraction(700) / rate, start_s=GPS, frame_s=Fraction(99) / rate))
    assert (frame.start_s, frame.stop_s) == (GPS, GPS + Fraction(700) / rate)


def test_a_year_on_nothing_has_drifted():
    def second(start_s):
        return gather(Wave(7, 44100, 1, start_s=start_s, frame_s=0.013), Resample(100))

    first, later = second(GPS), second(GPS + YEAR)
    assert later.start - first.start == 100 * YEAR
    np.testing.assert_array_equal(later.data, first.data)
    np.testing.assert_allclose(
        later.data[40:60], np.sin(0.14 * np.pi * np.arange(40, 60)), atol=3e-5
    )


def test_a_year_of_frames_ends_on_the_exact_instant():
    frames = Graph(Signal(0, "1/3600", YEAR, start_s=0.1, frame_s=25_000)).collect()
    assert frames[-1].stop_s == YEAR + Fraction(1, 10)


def test_frame_length_belongs_to_one_source():
    lengths = [len(Graph(Signal(0, 16, 2, **own)).collect()) for own in ({}, {"frame_s": 0.25}, {})]
    assert lengths == [2, 8, 2]


@pytest.mark.parametrize(
    ("shape", "period"), [("square", [1, 1, 1, -1, -1, -1]), ("impulse", [1, 0, 0, 0, 0, 0])]
)
def test_wave_shapes(shape, period):
    frame = gather(Wave(5, 30, 2, shape=shape, start_s=GPS, frame_s=0.23, amplitude=2))
    assert frame.data.tolist() == [2 * value for value in period] * 10


def test_noise_is_repeatable_whatever_the_frames():
    options = {"seed": 1, "channels": (2, 3), "dtype": "float32", "amplitude": 3}
    a, b = (gather(Noise(1000, 5, frame_s=frame_s, **options)).data for frame_s in (0.017, 5))
    np.testing.assert_array_equal(a, b)
    assert (a.shape, a.dtype) == ((2, 3, 5000), "float32")
    np.testing.assert_allclose(np.cov(a.reshape(6, -1)), 9 * np.eye(6), atol=0.6)


def test_a_signal_has_values_inside_its_segments_only():
    frame = gather(Signal(lambda t: 2 * t, 2, 4, start_s=1, segments=[(0, 1.6), (3, 4)]))
    assert frame.masked().tolist() == [2, 3, None, None, 6, 7, None, None]


def test_an_array_is_cut_into_views():
    data = np.arange(10.0)
    frames = Graph(ArraySource(data, rate=4, start_s=1, frame_s=1)).collect()
    assert [frame.start for frame in frames] == [4, 8, 12]
    assert all(np.shares_memory(frame.data, data) for frame in frames)


def test_the_time_between_two_series_is_a_gap_and_an_overlap_an_error():
    first, second = Series.of([1.0, 2], 2), Series.of([3.0], 2, start_s=5)
    assert gather(SeriesSource([first, second])).good == [(0, 2), (10, 11)]
    with pytest.raises(InputError, match="discontinuity"):
        gather(SeriesSource([second, first]))


def test_pace_waits_until_each_frame_is_due(monkeypatch):
    now, pace = [50.0], Pace(speed=4)
    monkeypatch.setattr(time, "monotonic", lambda: now[-1])
    pace.wait = lambda seconds: now.append(now[-1] + seconds)
    gather(Signal(0, 8, 3, start_s=GPS), pace)
    assert now == [50, 50.25, 50.5, 50.75]


def test_pace_follows_the_real_clock(monkeypatch):
    monkeypatch.setattr(times, "now", lambda: times.from_clock(GPS + 1.5, "gps"))
    waits, pace = [], Pace(clock="gps")
    pace.wait = waits.append
    frame = gather(Signal(0, 8, 3, start_s=GPS), pace)
    assert (waits, latency_s(frame)) == ([0.5, 1.5], -1.5)


def ones(start, stop):
    return Series(np.ones(stop - start), 1000, start)


def test_a_live_source_reconnects_and_mends_holes_and_repeats():
    sessions = iter([[ones(0, 10)], [ones(5, 20), ones(30, 40)]])

    def connect():
        frames = next(sessions)
        yield from frames
        if len(frames) == 1:
            raise ConnectionResetError

    source = LiveSource(connect, like=ones(0, 0), timeout_s=60, backoff_s=(0, 0))
    assert gather(source).good == [(0, 20), (30, 40)]
    assert (source.connections, source.dropped) == (2, 5)


def test_a_silent_live_source_emits_gaps_then_fails_after_the_flush():
    release, sink = threading.Event(), Gather()

    def connect():
        release.wait()
        yield from ()

    source = LiveSource(connect, ones(0, 0), timeout_s=0.02, backoff_s=(0.01, 0.02), tries=3)
    with pytest.raises(UnavailableError, match=r"3 tries.*no frame for 0.02 s"):
        Graph(source, Resample(500), sink).run()
    release.set()
    assert sink.frame.stop > 0
    assert (sink.frame.good, source.connections) == ([], 3)


def test_a_live_source_refuses_data_from_another_clock():
    with pytest.raises(InputError, match="over a day"):
        gather(LiveSource(lambda: [ones(1000 * GPS, 1000 * GPS + 1)], like=ones(0, 0)))


def test_a_reversed_segment_is_refused():
    with pytest.raises(ConfigurationError, match=r"segment \(3, 1\) stops before it starts"):
        Signal(1, 8, segments=[(0, 1), (3, 1)])
