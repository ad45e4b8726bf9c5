"""Three ground contacts of a satellite after AGILE, with two bursts.

Nobody else sees the first, which lies across two contacts. Another mission announces the second
long before its data come down.
"""

from pathlib import Path
from typing import Any

import numpy as np

from rtapipe import times
from rtapipe.science import simulate
from rtapipe.science.cherenkov.geometry import Plane
from rtapipe.science.cherenkov.simulate import write_events
from rtapipe.science.simulate import Burst
from rtapipe.times import SECOND

START = times.parse("2026-03-01T12:00:00")
CONTACT = 1200 * SECOND  # of data in each; a real orbit is five times as long
DELAY = 900 * SECOND  # from a contact to its files
RADIATION_BELT = (START + 1900 * SECOND, START + 2100 * SECOND)
POINTING, FIELD_DEG = (60.0, -20.0), 10.0

UNANNOUNCED = (START + CONTACT - SECOND, 63.0, -17.5)
ANNOUNCED = (START + 2500 * SECOND, 56.4, -22.0)

_SPIN_S = 440
_SPREAD_DEG = 0.3
_IMAGER_HZ, _BURST_PHOTONS, _AFTERGLOW_S = 3.0, 40, 6.0


def write(folder: Path) -> dict[str, Any]:
    data = []
    for contact in range(3):
        start, stop = START + contact * CONTACT, START + (contact + 1) * CONTACT
        files = _write_contact(folder / f"contact-{contact + 1}", start, stop)
        data += [
            {
                "data_type": data_type,
                "file": str(path.relative_to(folder)),
                "arrives": times.iso(stop + DELAY),
            }
            for data_type, path in files.items()
        ]
    time, ra_deg, dec_deg = ANNOUNCED
    alert = {
        "instrument": "SIMULATED",
        "trigger_id": "simulated-1",
        "event_time": times.iso(time),
        "ra_deg": ra_deg + 1,
        "dec_deg": dec_deg - 1,
        "error_deg": 3.0,
        "arrives": times.iso(time + 30 * SECOND),
    }
    return {"data": data, "alerts": [alert]}


def _write_contact(folder: Path, start: int, stop: int) -> dict[str, Path]:
    def bursts(rate_hz: float) -> list[Burst]:
        return [Burst(time, 12, rate_hz, decay_s=2.5) for time, _, _ in (UNANNOUNCED, ANNOUNCED)]

    def ratemeter(name: str, seed: int, rate_hz: float, noise: float) -> Path:
        def spinning(instants: Any) -> Any:
            return rate_hz * (1 + 0.05 * np.sin(2 * np.pi * (instants - START) / SECOND / _SPIN_S))

        path = folder / f"simulated_RM-{name}_LC.txt"
        return simulate.write_ratemeter(
            path, start, stop, spinning, bursts(2500), seed, noise=noise, gaps=[RADIATION_BELT]
        )

    calorimeter = folder / "calorimeter.fits"
    return {
        "calorimeter": simulate.write_tte(
            calorimeter, start, stop, 300, bursts(600), 1, detector="MCAL", gaps=[RADIATION_BELT]
        ),
        "ratemeter_top": ratemeter("AC0", 2, 3000, 2.5),
        "ratemeter_side": ratemeter("AC1", 3, 2500, 1.5),
        "imager": _write_imager(folder / "imager.fits", start, stop),
    }


def _write_imager(path: Path, start: int, stop: int) -> Path:
    """Photons above 100 MeV: an even background, and each burst's fading glow."""
    random = np.random.default_rng(4)
    whole = 3 * CONTACT
    count = random.poisson(_IMAGER_HZ * whole / SECOND)
    offset, angle = FIELD_DEG * np.sqrt(random.random(count)), random.uniform(0, 2 * np.pi, count)
    sky = Plane(*POINTING).to_sky(offset * np.cos(angle), offset * np.sin(angle))
    parts = [np.array([START + random.integers(whole, size=count), *sky])]
    for time, ra_deg, dec_deg in (UNANNOUNCED, ANNOUNCED):
        delays = np.rint(random.exponential(_AFTERGLOW_S * SECOND, _BURST_PHOTONS))
        sky = Plane(ra_deg, dec_deg).to_sky(*random.normal(0, _SPREAD_DEG, (2, _BURST_PHOTONS)))
        parts.append(np.array([time + delays, *sky]))
    photons = np.hstack(parts)
    events = np.vstack([photons, 1e-4 * (1 + random.pareto(1.1, photons.shape[1]))])
    field = {"DSTYP1": "POS(RA,DEC)", "DSVAL1": "CIRCLE({},{},{})".format(*POINTING, FIELD_DEG)}
    return write_events(path, events, (start, stop), POINTING, field, gaps=[RADIATION_BELT])
