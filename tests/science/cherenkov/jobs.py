"""Running the Cherenkov tools on real, simulated and altered files."""

import json
import tempfile

import numpy as np
from astropy.io import fits

from rtapipe import fits as fast_fits
from rtapipe import times
from rtapipe.job import InputSpec
from rtapipe.job.testing import run_wrapper
from rtapipe.science.cherenkov.geometry import Plane
from rtapipe.science.cherenkov.reader import Exposure, Pointing
from rtapipe.series import Events

RUNS = ["023523", "023526", "033787", "033788", "033789", "020561", "110380"]
CRAB = {"ra_deg": 83.63308, "dec_deg": 22.0145}
T0 = times.parse("2026-03-01T02:00:00")
POINTING, SOURCE = (150.0, -40.0), (150.0, -39.3)  # far from every catalogued source
AT_SOURCE = {"ra_deg": SOURCE[0], "dec_deg": SOURCE[1]}


def at(seconds):
    return T0 + times.micros(seconds)


def reference(data, run):
    """What gammapy finds in a run, and the run's file."""
    runs = json.loads((data / "iact" / "expected.json").read_text())["runs"]
    (expected,) = (each for each in runs if run in each["file"])
    return expected, data / "iact" / expected["file"]


def position(expected):
    return {"ra_deg": expected["ra_deg"], "dec_deg": expected["dec_deg"]}


def delivered(path, data_type="dl3"):
    return InputSpec(data_type, str(path), *fast_fits.read(path).span())


def analyse(tool, folder, files, parameters=None, window=None, **fields):
    """Run a tool in a new folder, on files or inputs; by default over all of their time."""
    inputs = [each if isinstance(each, InputSpec) else delivered(each) for each in files]
    start, stop = window or (min(i.start for i in inputs), max(i.stop for i in inputs))
    parameters = dict(parameters or {})
    if tool in ("light_curve", "significance_map"):
        parameters.setdefault("plot", "never")
    return run_wrapper(
        tool,
        tempfile.mkdtemp(prefix="job", dir=folder),
        tstart=times.iso(start),
        tstop=times.iso(stop),
        inputs=inputs,
        parameters=parameters,
        **fields,
    )


def altered(path, target, change):
    with fits.open(path) as units:
        change(units)
        units.writeto(target)
    return target


def in_memory(simulator, seconds):
    """A simulated frame with no file behind it, for tests that need thousands."""
    time, ra, dec, energy = simulator.events(T0, at(seconds))
    columns = {"time": time.astype(np.int64), "ra": ra, "dec": dec, "energy": energy}
    pointing = Pointing(Plane(simulator.ra_deg, simulator.dec_deg), (), 4.0)
    return Exposure(pointing, Events.of(columns, [(T0, at(seconds))]), [(T0, at(seconds), 1)], None)


def as_magic(path, target, rad_max):
    """Give a simulated run the layout of MAGIC's: one offset, point-like, on a UTC clock.

    `rad_max` is one radius for the header, or a function of energy for a RAD_MAX table. The area
    is reduced to the share of the simulator's Gaussian that the cut holds.
    """

    def table(name, kind, form, column, values, unit):
        row = {"ENERG_LO": low, "ENERG_HI": high, "THETA_LO": [0.49], "THETA_HI": [0.51]}
        units = ["TeV", "TeV", "deg", "deg"]
        columns = [
            fits.Column(key, f"{len(value)}E", each, array=[value])
            for (key, value), each in zip(row.items(), units, strict=True)
        ]
        shape = f"({len(low)}, 1)"
        columns.append(fits.Column(column, f"{len(low)}E", unit, dim=shape, array=[[values]]))
        header = {"HDUCLASS": "GADF", "HDUCLAS1": "RESPONSE", "HDUCLAS2": kind}
        header |= {"HDUCLAS3": "POINT-LIKE", "HDUCLAS4": form}
        return fits.BinTableHDU.from_columns(columns, fits.Header(header), name=name)

    with fits.open(path) as units:
        area, spread = units["EFFECTIVE AREA"].data[0], units["POINT SPREAD FUNCTION"].data[0]
        low, high = area["ENERG_LO"], area["ENERG_HI"]
        cut = rad_max(np.sqrt(low * high)) if callable(rad_max) else rad_max
        held = area["EFFAREA"][1] * -np.expm1(-(cut**2) / (2 * spread["SIGMA_1"][1] ** 2))
        responses = [table("EFFECTIVE AREA", "EFF_AREA", "AEFF_2D", "EFFAREA", held, "m2")]
        if callable(rad_max):
            responses.insert(0, table("RAD_MAX", "RAD_MAX", "RAD_MAX_2D", "RAD_MAX", cut, "deg"))
        else:
            responses[0].header["RAD_MAX"] = rad_max
        shift = times.to_clock(times.from_clock(52706, "mjd"), "met")
        for name, columns in (("EVENTS", ["TIME"]), ("GTI", ["START", "STOP"])):
            units[name].header.update(TELESCOP="MAGIC", MJDREFI=52706, MJDREFF=0.0, TIMESYS="UTC")
            for column in columns:
                units[name].data[column] -= shift
        fits.HDUList([*units[:3], *responses]).writeto(target)
    return target
