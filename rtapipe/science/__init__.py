"""Instrument readers, statistics and searches, as stream elements; simulators."""

from pathlib import Path

from rtapipe.intervals import Span


def span_of(path: str | Path) -> Span:
    """The first and last instant of a data file of any format that rtapipe reads."""
    from rtapipe.science.readers import open_data

    return open_data(path).span
