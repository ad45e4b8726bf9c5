from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from rtapipe.series import Events, EventSource, Gate, Signal, Threshold, Validity, gather
from tests.series.support import (
    assert_matches,
    cut,
    cuts,
    everywhere,
    holes,
    home,
    noise,
    run,
    series,
)


@everywhere
@settings(max_examples=40)
@given(cuts, cuts, holes, holes, st.sampled_from([7, 100, 441]), st.integers(-30, 30))
def test_gate_passes_only_what_the_control_wholly_covers(
    place, cut_a, cut_b, own, off, rate, start
):
    frame, control = series(noise(300), holes=own), series(noise(3 * rate), rate, start, off)
    output = home(gather([cut(frame, cut_a, place), cut(control, cut_b)], Gate()), place)
    on = [(Fraction(low * 100, rate), Fraction(high * 100, rate)) for low, high in control.good]
    covered = [any(low <= n and n + 1 <= high for low, high in on) for n in range(300)]
    assert_matches(output, np.where(covered, frame.filled(), np.nan))


def test_gate_takes_several_controls_and_good_time():
    quality = Signal(1, 1, 10, segments=[(1, 8)])
    events = EventSource(Events.of({"time": []}, [(0, 2_500_000), (3_010_000, 10**7)]), 0.7)
    output = gather([Signal(1, 16, 10), quality, events], Gate(["quality", "events"]))
    assert output.good == [(16, 40), (49, 128)]


@everywhere
@settings(max_examples=40)
@given(cuts, holes, st.integers(0, 9), st.integers(0, 9), st.booleans())
def test_threshold_matches_scipy_however_framed(place, sizes, holes, before, after, below):
    frame = series(noise(2, 600), holes=holes)
    level = 0.2 if below else 2.5
    output = run(frame, sizes, Threshold(level, below=below, keep=(before, after)), place=place)
    peak = abs(frame.filled()).max(0)
    structure = np.concatenate([np.zeros(after), np.ones(before + 1 + after), np.zeros(before)])
    kept = ndimage.binary_dilation(peak <= level if below else peak >= level, structure)
    assert_matches(output, np.where(kept, frame.filled(), np.nan))


@pytest.mark.parametrize("at", [63, 64, 100])
def test_a_threshold_window_on_a_frame_edge_keeps_all_17_samples(at):
    output = run(series(np.arange(256) == at), [64], Threshold(1, keep=(8, 8)))
    assert output.good == [(at - 8, at + 9)]


@everywhere
@pytest.mark.parametrize(
    ("options", "passed"),
    [
        ({}, [-2, 3]),
        ({"strict": True}, [3]),
        ({"below": True}, [1, -2]),
        ({"below": True, "strict": True}, [1]),
    ],
)
def test_what_is_not_finite_passes_no_threshold(place, options, passed):
    output = run(series([1, -2, 3, np.nan, np.inf]), [2], Threshold(2, **options), place=place)
    assert output.data[~output.gap_mask()].tolist() == passed


@everywhere
def test_validity_has_a_bit_for_each_input(place):
    slow, fast = series(noise(4), 1, holes=[(0, 1)]), series(noise(30), 10, holes=[(15, 1)])
    slow.data[2] = np.nan
    output = home(gather([cut(slow, [1], place), cut(fast, [7])], Validity(["a", "b"])), place)
    assert (output.data.tolist(), output.gaps) == ([0b10, 0b01, 0b10, 0b01], [])
