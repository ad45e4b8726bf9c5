"""Event lists and binned spectra in FITS: Fermi GBM's TTE, CSPEC and CTIME, AGILE and GADF."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rtapipe import fits, intervals
from rtapipe.intervals import Span
from rtapipe.science.readers.kinds import (
    ALL_ENERGIES,
    Band,
    CountFile,
    PhotonFile,
    ending_in,
    photon_columns,
)
from rtapipe.series import Bins, Events
from rtapipe.times import SECOND

PHOTONS_PER_FRAME = 1 << 17
_DISORDER = SECOND  # how far from its place a photon of a time-tagged list may be
_KEV_IN = {"kev": 1.0, "mev": 1e3, "gev": 1e6, "tev": 1e9}
_NAI_BURST_BAND = Band(50, 300)


def read(file: fits.File) -> PhotonFile | CountFile:
    table = file.table("EVENTS", "SPECTRUM")
    name = (file.header | table.header).get("DETNAM")
    detector = str(name) if name else None
    band = _NAI_BURST_BAND if str(name).startswith("NAI") else ALL_ENERGIES
    if "ENERGY" in table:
        photons = _MeasuredPhotons(table, file.good_time())
        return PhotonFile(file.path, file.span(), detector, None, band, photons)
    channels = _Channels(file.table("EBOUNDS"))
    described = file.path, file.span(), detector, channels.range, band
    if "COUNTS" in table:
        return CountFile(*described, _Spectra(table, channels, file.good_time()))
    return PhotonFile(*described, _TaggedPhotons(table, channels, file.good_time()))


def _kev(table: fits.Table, column: str, default: str, rows: fits.Rows = fits.EVERY_ROW) -> Any:
    unit = table.unit(column) or default
    if unit.lower() not in _KEV_IN:
        raise table.error(f"gives {column} in {unit}, which is not keV, MeV, GeV or TeV")
    return table.column(column, rows) * np.float64(_KEV_IN[unit.lower()])


class _Channels:
    def __init__(self, table: fits.Table) -> None:
        if not len(table):
            raise table.error("lists no channel")
        self.first = table.column("CHANNEL")[:1].astype(np.intp)
        self.low, self.high = (_kev(table, edge, "keV") for edge in ("E_MIN", "E_MAX"))
        self.range = Band(float(self.low.min()), float(self.high.max()))


class _TaggedPhotons:
    """A list in time order, with a channel for each photon. Only the rows asked for are read."""

    def __init__(self, table: fits.Table, channels: _Channels, good: list[Span]) -> None:
        self._table, self._first_channel, self._good = table, channels.first, good
        dead_s = np.full(len(channels.low), table.number("EVT_DEAD", 0), float)
        dead_s[-1] = table.number("EVTDEDHI", 0) or dead_s[-1]  # the overflow channel
        self._by_channel = {
            "low_kev": channels.low.astype(np.float32),
            "high_kev": channels.high.astype(np.float32),
            "dead_s": dead_s,
        }

    def __call__(self, span: Span) -> Iterator[Events]:
        table, (start, stop) = self._table, span
        first, last = table.first_row_at(start - _DISORDER), table.first_row_at(stop + _DISORDER)
        while start < stop:
            edge, end, following = stop, last, last
            if (row := first + PHOTONS_PER_FRAME) < last:
                edge = int(table.times("TIME", slice(row, row + 1))[0])
                edge = min(max(edge, start + 10 * _DISORDER), stop)
                following, end = (table.first_row_at(edge + by) for by in (-_DISORDER, _DISORDER))
            yield self._frame(slice(first, end), (start, edge))
            start, first = edge, following

    def _frame(self, rows: slice, span: Span) -> Events:
        channel = self._table.column("PHA", rows).astype(np.intp) - self._first_channel
        if channel.size and not 0 <= channel.min() <= channel.max() < len(
            self._by_channel["dead_s"]
        ):
            raise self._table.error("is damaged: it names a channel that EBOUNDS lacks")
        columns = {name: values.take(channel) for name, values in self._by_channel.items()}
        columns["time"] = self._table.times("TIME", rows)
        return Events.of(columns, intervals.clip(self._good, *span), span)


class _MeasuredPhotons:
    """A list in any order, with an energy for each photon."""

    def __init__(self, table: fits.Table, good: list[Span]) -> None:
        self._table, self._good = table, good

    def __call__(self, span: Span) -> Iterator[Events]:
        table, rows = self._table, self._table.rows_near(span)
        unit = "MeV" if table.header.get("TELESCOP") == "AGILE" else "TeV"
        energy = _kev(table, "ENERGY", unit, rows)
        dead_fraction = 1 - (table.number("DEADC", 1) or 1)
        dead_s = dead_fraction * intervals.length(self._good) / SECOND / max(len(table), 1)
        columns = photon_columns(table.times("TIME", rows), energy, dead_s)
        yield Events.of(columns, intervals.clip(self._good, *span), span)


class _Spectra:
    """A spectrum per row. Those flagged, or outside good time, are left out."""

    def __init__(self, table: fits.Table, channels: _Channels, good: list[Span]) -> None:
        self._table, self._channels, self._good = table, channels, good

    def __call__(self, span: Span, band: Band) -> Bins:
        table, stops = self._table, self._table.times("ENDTIME")
        if (np.diff(stops) < 0).any():
            raise table.error("is damaged: its rows are not in time order")
        rows = ending_in(stops, span)
        spectra, chosen = (
            table.arrays("COUNTS", rows),
            band.overlaps(self._channels.low, self._channels.high),
        )
        if spectra.shape[1:] != chosen.shape:
            raise table.error("is damaged: its spectra do not have the channels of EBOUNDS")
        exposure = table.column("EXPOSURE", rows).astype(np.float64)
        bins = Bins(
            table.times("TIME", rows), stops[rows], spectra[:, chosen].sum(axis=1), exposure
        )
        middles = (bins.starts + bins.stops) // 2
        good = (np.ravel(self._good).searchsorted(middles, "right") % 2 == 1) & (exposure > 0)
        if "QUALITY" in table:
            good &= table.column("QUALITY", rows) == 0
        return bins[good]
