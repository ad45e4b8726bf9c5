"""Each operation agrees with the same one on sets of integers."""

from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from rtapipe import intervals

ends = st.integers(-10, 20)
pairs = st.lists(st.tuples(ends, ends), max_size=6)
sets = pairs.map(intervals.merge)


def points(spans):
    return {point for span in spans for point in range(*span)}


def members(spans):
    """The points of a result, which must be sorted, not empty and not touching."""
    assert all(low < high for low, high in pairwise(end for span in spans for end in span))
    return points(spans)


@given(pairs)
def test_merge_and_length(spans):
    merged = intervals.merge(spans)
    assert members(merged) == points(spans)
    assert intervals.length(merged) == len(points(spans))


@given(sets, ends, ends)
def test_clip_holes_and_covers(spans, start, stop):
    asked = set(range(start, stop))
    assert members(intervals.clip(spans, start, stop)) == asked & points(spans)
    assert members(intervals.holes(spans, start, stop)) == asked - points(spans)
    if asked:
        assert intervals.covers(spans, start, stop) == (asked <= points(spans))


@given(sets, sets, sets)
def test_intersect_and_subtract(first, second, third):
    common = points(first) & points(second) & points(third)
    assert members(intervals.intersect(first, second, third)) == common
    assert intervals.intersect(first) == first
    assert members(intervals.subtract(first, second)) == points(first) - points(second)
