"""A seeded simulator of one sub-array, which writes GADF event lists marked as simulated."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rtapipe import times
from rtapipe.files import publish
from rtapipe.intervals import Span
from rtapipe.science.cherenkov.geometry import Plane
from rtapipe.science.cherenkov.response import power_law
from rtapipe.science.simulate import CLOCK, fits_file, fits_table, good_time, met
from rtapipe.science.statistics import Floats

CRAB_FLUX = 2.3e-11
"""Photons above 1 TeV per cm2 and second."""

_BLOCK = 10 * times.SECOND  # each has its own seed, so that no event depends on the chunks
_FIELD_DEG = 4.0
_BACKGROUND_WIDTH_DEG = 1.8
_BACKGROUND_INDEX = 2.3
_ENERGY_RESOLUTION = 0.1
_ENERGY_EDGES = np.geomspace(0.05, 200, 37)
_FINE_EDGES = np.geomspace(0.05, 200, 721)
_OFFSETS = np.arange(0, _FIELD_DEG + 0.5, 0.5)
_CLOCK = CLOCK | {"TIMEREF": "LOCAL"}


@dataclass(frozen=True)
class PointSource:
    """A power-law source with a `flux` above 1 TeV. With `start` or `stop` it is a flare."""

    ra_deg: float
    dec_deg: float
    flux: float = CRAB_FLUX
    index: float = 2.6
    start: int | None = None
    stop: int | None = None


@dataclass(frozen=True)
class Simulator:
    """One pointing. The same seed gives the same events, however they are cut into files."""

    ra_deg: float
    dec_deg: float
    sources: Sequence[PointSource] = ()
    seed: int = 0
    obs_id: int = 1
    background_hz: float = 20.0
    live_fraction: float = 0.95

    def events(self, start: int, stop: int) -> tuple[Floats, Floats, Floats, Floats]:
        """The instants (Unix microseconds), RA, Dec and TeV of the events in a span."""
        blocks = range(start // _BLOCK, -(-stop // _BLOCK))
        events = np.hstack([np.empty((4, 0)), *map(self._block, blocks)])
        events = events[:, (events[0] >= start) & (events[0] < stop)]
        time, ra, dec, energy = events[:, events[0].argsort()]
        return time, ra, dec, energy

    def write(self, path: Path, start: int, stop: int, *, response: bool = True) -> Path:
        """Write a span to a file, which appears whole.

        Short chunks are smaller and quicker with `response=False`: their header then names one
        `irf_file.fits` beside them, which is written once.
        """
        header = {
            "OBS_ID": self.obs_id,
            "DEADC": self.live_fraction,
            "GEOLON": -70.4,
            "GEOLAT": -24.7,
            "ALTITUDE": 2150.0,
            "IRF": "simulated",
        }
        if not response and not (beside := path.with_name("irf_file.fits")).exists():
            publish(beside, _response())
        events, pointing = np.array(self.events(start, stop)), (self.ra_deg, self.dec_deg)
        tables = _response()[len(fits_file()) :] if response else b""
        return write_events(path, events, (start, stop), pointing, header, tables=tables)

    @functools.cached_property
    def _plane(self) -> Plane:
        return Plane(self.ra_deg, self.dec_deg)

    @functools.cached_property
    def _rates(self) -> list[Floats]:
        """For each source, the counts per second up to each fine energy edge."""
        low, high, rates = _FINE_EDGES[:-1], _FINE_EDGES[1:], []
        for source in self.sources:
            offset = self._plane.offset(source.ra_deg, source.dec_deg)
            area = 1e4 * _area_m2(np.sqrt(low * high), offset) * (offset < _FIELD_DEG)
            photons = source.flux * (source.index - 1) * power_law(low, high, source.index)
            rates.append(np.r_[0, np.cumsum(area * photons)])
        return rates

    def _block(self, number: int) -> Floats:
        random = np.random.default_rng([self.seed, self.obs_id, number])
        start, live = number * _BLOCK, self.live_fraction * _BLOCK / times.SECOND

        count = random.poisson(self.background_hz * live)
        held = -math.expm1(-((_FIELD_DEG / _BACKGROUND_WIDTH_DEG) ** 2) / 2)
        offset = _BACKGROUND_WIDTH_DEG * np.sqrt(-2 * np.log1p(-held * random.random(count)))
        angle = random.uniform(0, 2 * np.pi, count)
        ra, dec = self._plane.to_sky(offset * np.cos(angle), offset * np.sin(angle))
        energy = _ENERGY_EDGES[0] * (1 + random.pareto(_BACKGROUND_INDEX - 1, count))
        parts = [np.array([start + random.integers(_BLOCK, size=count), ra, dec, energy])]

        for source, rate in zip(self.sources, self._rates, strict=True):
            time = start + random.integers(_BLOCK, size=random.poisson(rate[-1] * live))
            time = time[(time >= (source.start or 0)) & (time < (source.stop or math.inf))]
            true = np.interp(random.uniform(0, rate[-1], len(time)), rate, _FINE_EDGES)
            x, y = random.normal(0, _spread_deg(true), (2, len(time)))
            ra, dec = Plane(source.ra_deg, source.dec_deg).to_sky(x, y)
            energy = true * random.normal(1, _ENERGY_RESOLUTION, len(time))
            parts.append(np.array([time, ra, dec, energy]))
        return np.hstack(parts)


def write_events(
    path: Path,
    events: Floats,
    span: Span,
    pointing: tuple[float, float],
    header: dict[str, Any],
    *,
    gaps: Sequence[Span] = (),
    tables: bytes = b"",
) -> Path:
    """Write those events (rows of instants, RA, Dec and TeV) that lie in the span's good time."""
    start, stop = span
    good, kept = good_time(span, gaps, events[0])
    time, ra, dec, energy = events[:, kept][:, events[0, kept].argsort(kind="stable")]
    seconds = float(np.diff(good).sum()) / times.SECOND
    header = header | {
        "HDUCLAS1": "EVENTS",
        "OBS_MODE": "POINTING",
        "RA_PNT": float(pointing[0]),
        "DEC_PNT": float(pointing[1]),
        "RADESYS": "ICRS",
        "TSTART": met(start, start)[0],
        "TSTOP": met(stop, start)[0],
        "ONTIME": seconds,
        "LIVETIME": seconds * header.get("DEADC", 1),
    }
    columns = {
        "EVENT_ID": (time.astype(np.int64), ""),
        "TIME": met(time, start),
        "RA": (ra.astype(np.float32), "deg"),
        "DEC": (dec.astype(np.float32), "deg"),
        "ENERGY": (energy.astype(np.float32), "TeV"),
    }
    edges = {"START": met(good[:, 0], start), "STOP": met(good[:, 1], start)}
    contents = fits_file(
        _table("EVENTS", columns, header | _CLOCK),
        _table("GTI", edges, {"HDUCLAS1": "GTI"} | _CLOCK),
    )
    return publish(path, contents + tables)


def _area_m2(energy: Floats, offset: Floats | float) -> Floats:
    return 3e5 / (1 + (0.3 / energy) ** 2) * np.exp(-(offset**2) / (2 * 2.5**2))


def _spread_deg(energy: Floats) -> Floats:
    return 0.03 + 0.015 / np.sqrt(energy)


@functools.cache
def _response() -> bytes:
    """A FITS file of the effective area, point spread and energy dispersion."""
    energy = np.sqrt(_ENERGY_EDGES[:-1] * _ENERGY_EDGES[1:])
    ones = np.ones((len(_OFFSETS), len(energy)))
    width = _spread_deg(energy) * ones
    migration = np.linspace(0.5, 1.5, 21)
    deviation = ((migration[:-1] + migration[1:]) / 2 - 1) / _ENERGY_RESOLUTION
    density = np.exp(-(deviation**2) / 2) / (_ENERGY_RESOLUTION * math.sqrt(2 * math.pi))
    spread = {"SCALE": (1 / (2 * np.pi * np.radians(width) ** 2), "sr-1")}
    spread |= {f"SIGMA_{n}": (width, "deg") for n in (1, 2, 3)}
    spread |= {f"AMPL_{n}": (0 * ones, "") for n in (2, 3)}
    dispersion = {
        "MIGRA_LO": (migration[:-1], ""),
        "MIGRA_HI": (migration[1:], ""),
        "MATRIX": (ones[:, None, :] * density[:, None], ""),
    }
    area = {"EFFAREA": (_area_m2(energy, _OFFSETS[:, None]), "m2")}
    return fits_file(
        _response_table("EFFECTIVE AREA", "EFF_AREA", "AEFF_2D", area),
        _response_table("POINT SPREAD FUNCTION", "RPSF", "PSF_3GAUSS", spread),
        _response_table("ENERGY DISPERSION", "EDISP", "EDISP_2D", dispersion),
    )


def _response_table(name: str, kind: str, form: str, values: dict[str, tuple[Any, str]]) -> Any:
    axes = {
        "ENERG_LO": (_ENERGY_EDGES[:-1], "TeV"),
        "ENERG_HI": (_ENERGY_EDGES[1:], "TeV"),
        "THETA_LO": (_OFFSETS, "deg"),
        "THETA_HI": (_OFFSETS, "deg"),
    }
    row = {
        key: (np.array([array], np.float32), unit) for key, (array, unit) in (axes | values).items()
    }
    classes = {"HDUCLAS1": "RESPONSE", "HDUCLAS2": kind, "HDUCLAS3": "FULL-ENCLOSURE"}
    return _table(name, row, classes | {"HDUCLAS4": form, "CBD10001": "NAME(simulated)"})


def _table(name: str, columns: dict[str, tuple[Any, str]], header: dict[str, Any]) -> Any:
    return fits_table(name, columns, {"HDUCLASS": "GADF", "HDUVERS": "0.3"} | header)
