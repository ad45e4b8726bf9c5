import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtapipe import intervals
from rtapipe.errors import ConfigurationError, InputError
from rtapipe.series import Bin, Bins, Events, EventSource, Select
from rtapipe.stream import Graph

T0 = 1_502_973_666_470_000
spans = st.lists(st.tuples(st.integers(0, 1000), st.integers(0, 1000)), max_size=5)


def photons(good, count=300):
    rng = np.random.default_rng(0)
    columns = {"time": T0 + rng.integers(-50, 1050, count), "energy": rng.uniform(0, 9, count)}
    return columns, Events.of(columns, [(T0 + a, T0 + b) for a, b in good], (T0, T0 + 1000))


def binned(*chain):
    return Bins.join(Graph(*chain).collect())


@given(spans, spans, st.integers(5, 1200), st.integers(1, 400), st.integers(-9, 9))
def test_bins_match_a_count_of_every_microsecond_however_framed(good, bad, frame, width, origin):
    columns, events = photons(good)

    def run(frame_s):
        return binned(
            EventSource(events, frame_s),
            Select(energy=(2, 7), bad=[(T0 + a, T0 + b) for a, b in bad]),
            Bin(width / 1e6, T0 + origin, weights=lambda e: [e["energy"] > 0, e["energy"]]),
        )

    bins, whole = run(frame / 1e6), run(None)
    for field in Bins.__slots__:
        np.testing.assert_array_equal(getattr(bins, field), getattr(whole, field))
    live = intervals.subtract(intervals.merge(good), intervals.merge(bad))
    ticks = T0 + np.array([tick for span in live for tick in range(*span)], int)
    kept = np.isin(columns["time"], ticks) & (columns["energy"] >= 2) & (columns["energy"] < 7)
    edges = np.append(bins.starts, bins.stops[-1]) - T0
    assert edges[0] <= 0 < edges[1] and edges[-2] < 1000 <= edges[-1]
    assert ((edges - origin) % width == 0).all()
    time, energy = columns["time"][kept] - T0, columns["energy"][kept]
    np.testing.assert_array_equal(bins.counts[0], np.histogram(time, edges)[0])
    np.testing.assert_allclose(bins.counts[1], np.histogram(time, edges, weights=energy)[0])
    np.testing.assert_allclose(bins.exposure * 1e6, np.histogram(ticks - T0, edges)[0])


def test_dead_time_and_live_fraction_come_off_the_exposure():
    events = Events.of({"time": [1, 2, 1_000_001]}, [(0, 2_000_000)])
    bins = binned(EventSource(events), Bin(1, live_fraction=0.9, dead_time=lambda events: 0.1))
    assert bins.counts.tolist() == [2, 1]
    assert bins.exposure.tolist() == pytest.approx([0.7, 0.8])


def test_a_year_between_two_lists_costs_nothing_when_empty_bins_are_skipped():
    year = 365 * 86_400_000_000
    lists = (Events.of({"time": [t + 5]}, [(t, t + 2000)]) for t in (0, year))
    bins = binned(EventSource(lists, frame_s=0.0007), Bin(0.001, skip_empty=True))
    assert bins.starts.tolist() == [0, 1000, year, year + 1000]
    assert bins.counts.tolist() == [1, 0, 1, 0]


def test_even_bins_become_a_series_with_gaps_where_nothing_was_observed():
    events = Events.of({"time": [T0, T0 + 1]}, [(T0, T0 + 64_000), (T0 + 128_000, T0 + 160_000)])
    series = binned(EventSource(events), Bin(0.064, T0)).series()
    assert series.start_s * 10**6 == T0
    np.testing.assert_array_equal(series.filled(), [31.25, np.nan, 0])


def test_select_takes_a_function():
    _, events = photons([(0, 1000)])
    (kept,) = Graph(EventSource(events), Select(lambda e: e["energy"] > 8)).collect()
    assert len(kept) == (events["energy"] > 8).sum() > 0
    assert kept.good == events.good


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Events.of({"time": [0.5]}, [(0, 1)]), "integer microseconds"),
        (lambda: Events.of({"time": [0], "x": [1, 2]}, [(0, 1)]), "column 'x'"),
        (lambda: Events.of({"time": []}, []), "need a span"),
        (lambda: photons([])[1]["enrgy"], "closest is 'energy'"),
        (lambda: photons([(0, 999)])[1].where([1, 0]), "one boolean for each"),
        (lambda: Graph(EventSource([photons([])[1]] * 2)).collect(), "overlap"),
        (lambda: Graph([photons([])[1]] * 2, Bin(1)).collect(), "discontinuity"),
        (lambda: Bin(0), "width_s is 0"),
    ],
)
def test_bad_input_names_its_cause(make, message):
    with pytest.raises((InputError, ConfigurationError), match=message):
        make()
