"""Simulators of the preset observatories. Each writes data, and their recording for a replay."""

from pathlib import Path

import yaml

from rtapipe.errors import InputError, choice
from rtapipe.science.observatories import cherenkov, satellite

SIMULATORS = {"satellite": satellite, "cherenkov": cherenkov}


def simulate(name: str, folder: Path) -> Path:
    """Fill a new or empty folder, and return the path of its recording."""
    simulator = SIMULATORS[choice("observatory", name, SIMULATORS)]
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; simulated data need a folder of their own")
    recording = {"simulated": True} | simulator.write(folder)
    path = folder / "recording.yml"
    path.write_text(yaml.safe_dump(recording, sort_keys=False), "utf-8")
    return path
