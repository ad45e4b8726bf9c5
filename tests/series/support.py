"""Frames cut at random, on each array library and device that is there."""

import importlib.util
import itertools

import numpy as np
import pytest
from hypothesis import strategies as st

from rtapipe import intervals
from rtapipe.series import Convert, Series, SeriesSource, gather
from rtapipe.series.arrays import to_numpy
from tests.support import need_module


def _places():
    places = ["numpy", "torch"]
    if importlib.util.find_spec("torch") and need_module("torch").cuda.is_available():
        places.append("cuda")
    return places


everywhere = pytest.mark.parametrize("place", _places())
cuts = st.lists(st.integers(0, 9) | st.integers(10, 400), min_size=1, max_size=5).filter(
    lambda sizes: sum(sizes) >= 4 * len(sizes)
)
holes = st.lists(st.tuples(st.integers(0, 500), st.integers(1, 40)), max_size=3)


def noise(*shape, dtype="float64", seed=0):
    real, imaginary = np.random.default_rng(seed).standard_normal((2, *shape))
    return (real + 1j * imaginary if "complex" in dtype else real).astype(dtype)


def series(data, rate=100, start=0, holes=()):
    """A frame with gaps, given as (offset, length), that hold values no kernel may let out."""
    frame = Series(np.array(data), rate, start)
    frame = frame.with_gaps([(start + at, start + at + length) for at, length in holes])
    if holes:
        frame.data[..., frame.gap_mask()] = 1e30
    return frame


def moved(frame, place):
    if place != "numpy":
        need_module("torch")
    return Convert(place).process(frame)


def cut(frame, sizes, place="numpy"):
    """A source of the frame in pieces of these sizes, over and over."""
    frame, edges, lengths = moved(frame, place), [frame.start], itertools.cycle(sizes)
    while edges[-1] < frame.stop:
        edges.append(edges[-1] + next(lengths))
    return SeriesSource([frame.slice(*span) for span in itertools.pairwise(edges)])


def run(frame, sizes, *chain, place="numpy"):
    """The whole output as NumPy, having checked that it stayed where the input was."""
    return home(gather(cut(frame, sizes, place), *chain), place)


def home(frame, place):
    assert isinstance(frame.data, np.ndarray) == (place == "numpy")
    assert str(frame.data.device).startswith("cuda" if place == "cuda" else "cpu")
    assert list(frame.gaps) == intervals.clip(intervals.merge(frame.gaps), frame.start, frame.stop)
    return frame.with_data(to_numpy(frame.data))


def assert_matches(frame, expected, dtype="float64"):
    """NaN in `expected` is what must be missing: a gap, if it is so in every channel."""
    assert frame.data.dtype == dtype
    assert frame.data.shape == expected.shape
    missing = np.isnan(expected)
    np.testing.assert_array_equal(frame.gap_mask(), missing.reshape(-1, missing.shape[-1]).all(0))
    scale = np.abs(expected[~missing]).max(initial=1e-300)
    tolerance = 1e-11 if np.finfo(dtype).bits == 64 else 2e-5
    np.testing.assert_allclose(frame.filled(), expected, rtol=0, atol=tolerance * scale)
