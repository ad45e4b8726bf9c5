"""Instrument readers, statistics and searches, as stream elements; simulators."""

from pathlib import Path

from rtapipe.intervals import Span


def span_of(path: str | Path) -> Span:
    """The first and last instant of a data file of any format that rtapipe reads."""
    from rtapipe.files import open_binary
    from rtapipe.science.readers import columns, open_data, text

    try:
        return open_data(path).span
    except columns.NoHeaderError:  # it has no counts, but a tool of the user's may read it
        with open_binary(path) as opened:
            return text.span(Path(path), opened)
