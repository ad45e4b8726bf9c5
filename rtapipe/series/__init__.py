"""Time series and event lists for `rtapipe.stream`; see docs/series.md."""

from rtapipe.series.bins import Bin, Bins
from rtapipe.series.clock import Sampled
from rtapipe.series.events import Events, EventSource, Select
from rtapipe.series.frames import Series

__all__ = ["Bin", "Bins", "EventSource", "Events", "Sampled", "Select", "Series"]
