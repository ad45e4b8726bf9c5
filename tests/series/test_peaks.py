import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from rtapipe.series import Peaks, gather
from tests.series.support import cut, cuts, everywhere, holes, noise, series


@everywhere
@pytest.mark.parametrize("per_channel", [False, True])
@settings(max_examples=20)
@given(cuts, holes, st.integers(1, 30))
def test_matches_scipy_however_framed(place, per_channel, sizes, holes, reach):
    frame = series(noise(3, 600, dtype="complex128"), rate=300, start=900, holes=holes)
    frame.data[0, 100], frame.data[1, 200] = np.nan, np.inf
    events = gather(cut(frame, sizes, place), Peaks(2, reach / 300, per_channel=per_channel))

    magnitude = np.nan_to_num(abs(frame.filled()), nan=0, posinf=0)
    height = magnitude if per_channel else magnitude.max(0, keepdims=True)
    column, row = signal.argrelmax(np.pad(height, [(0, 0), (1, 1)]).T, order=reach)
    column -= 1
    loud = height[row, column] >= 2
    column, row = column[loud], row[loud] if per_channel else magnitude.argmax(0)[column[loud]]
    assert events["sample"].tolist() == (column + 900).tolist()
    assert events["channel"].tolist() == row.tolist()
    assert events["value"].tolist() == frame.data[row, column].tolist()
    assert events.time.tolist() == ((column + 900) * 10**6 // 300).tolist()
    assert events.good == [(a * 10**6 // 300, b * 10**6 // 300) for a, b in frame.good]
    assert (events.start, events.stop) == (3 * 10**6, 5 * 10**6)


def test_a_plateau_is_one_peak():
    events = gather(cut(series([0, 5, 5, 5, 0, 0, 0, -5], 1), [2]), Peaks(5, 2))
    assert events["sample"].tolist() == [1, 7]
