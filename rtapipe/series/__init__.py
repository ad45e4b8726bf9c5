"""Time series and event lists for `rtapipe.stream`; see docs/series.md.

>>> slow = gather(Wave(5, rate=128, duration_s=3), Resample(64))
>>> slow.data.shape, slow.rate, slow.gaps
((192,), 64, [])
"""

from rtapipe.series.adapter import Adapter
from rtapipe.series.apply import Align, Apply, TorchModule
from rtapipe.series.arithmetic import Add, Amplify, Convert, MatMul, Shift, SumChannels
from rtapipe.series.bins import Bin, Bins
from rtapipe.series.clock import Sampled
from rtapipe.series.correlate import AdaptiveCorrelate, Correlate
from rtapipe.series.events import Events, EventSource, Select
from rtapipe.series.frames import Series
from rtapipe.series.hdf5 import WriteHDF5, read_hdf5
from rtapipe.series.iir import IIR
from rtapipe.series.live import LiveSource
from rtapipe.series.peaks import Peaks
from rtapipe.series.resample import Resample, lowpass
from rtapipe.series.sinks import Gather, Plot, WriteText, gather, plot
from rtapipe.series.sources import ArraySource, Noise, Pace, SeriesSource, Signal, Wave, latency_s
from rtapipe.series.spectra import PSD, Whiten, welch, whitening_filter
from rtapipe.series.validity import Gate, Threshold, Validity

__all__ = [
    "IIR",
    "PSD",
    "Adapter",
    "AdaptiveCorrelate",
    "Add",
    "Align",
    "Amplify",
    "Apply",
    "ArraySource",
    "Bin",
    "Bins",
    "Convert",
    "Correlate",
    "EventSource",
    "Events",
    "Gate",
    "Gather",
    "LiveSource",
    "MatMul",
    "Noise",
    "Pace",
    "Peaks",
    "Plot",
    "Resample",
    "Sampled",
    "Select",
    "Series",
    "SeriesSource",
    "Shift",
    "Signal",
    "SumChannels",
    "Threshold",
    "TorchModule",
    "Validity",
    "Wave",
    "Whiten",
    "WriteHDF5",
    "WriteText",
    "gather",
    "latency_s",
    "lowpass",
    "plot",
    "read_hdf5",
    "welch",
    "whitening_filter",
]
