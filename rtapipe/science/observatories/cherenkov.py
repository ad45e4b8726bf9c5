"""Eight sub-arrays for 200 s: two on the Crab Nebula, and one that catches a new flare."""

from pathlib import Path
from typing import Any

from rtapipe import times
from rtapipe.science.cherenkov.simulate import CRAB_FLUX, PointSource, Simulator

START = times.parse("2026-03-01T02:00:00")
STOP = START + 200 * times.SECOND
WOBBLE_DEG = 0.7

CRAB = PointSource(83.633, 22.015)
FLARE = PointSource(
    166.8, -23.9, 6 * CRAB_FLUX, start=START + 64 * times.SECOND, stop=START + 96 * times.SECOND
)
TARGETS = (
    ("Crab Nebula", 83.633, 22.015),
    ("Crab Nebula", 83.633, 22.015),
    ("1ES 1101-232", 165.907, -23.492),
    ("M 87", 187.706, 12.391),
    ("3C 279", 194.047, -5.789),
    ("Centaurus A", 201.365, -43.019),
    ("PSR B1259-63", 195.699, -63.836),
    ("HESS J0632+057", 98.247, 5.800),
)


def sub_array(number: int, sources: list[PointSource]) -> tuple[Simulator, dict[str, Any]]:
    """The simulator of a sub-array, from 1 to 8, and the columns of its observation."""
    target, ra_deg, dec_deg = TARGETS[number - 1]
    pointing = ra_deg, round(dec_deg + WOBBLE_DEG * (-1) ** number, 3)
    return Simulator(*pointing, sources, obs_id=number), {
        "name": f"simulated-{number}",
        "instrument": f"sub-array-{number}",
        **dict(zip(("ra_deg", "dec_deg"), pointing, strict=True)),
        "target_name": target,
        "target_ra_deg": ra_deg,
        "target_dec_deg": dec_deg,
    }


def write(folder: Path) -> dict[str, Any]:
    observations, data = [], []
    for number in range(1, len(TARGETS) + 1):
        simulator, observation = sub_array(number, [CRAB, FLARE])
        path = simulator.write(folder / f"sub-array-{number}.fits", START, STOP, response=False)
        observations.append(observation | {"tstart": times.iso(START), "tstop": times.iso(STOP)})
        data.append({"data_type": "events", "file": path.name, "observation": observation["name"]})
    return {"observations": observations, "data": data}
