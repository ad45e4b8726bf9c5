"""The frames, other than ICRS, that a HEALPix map may be in. Angles are in degrees."""

from typing import Any, NamedTuple

import numpy as np

from rtapipe.errors import InputError
from rtapipe.sky import GALACTIC_POLE

_EQUATORIAL = ("", "C", "Q", "CEL", "CELESTIAL", "EQ", "EQU", "EQUATORIAL", "ICRS", "FK5", "J2000")


class Frame(NamedTuple):
    """Its north pole in ICRS, and the longitude that the north celestial pole has in it."""

    ra: float
    dec: float
    longitude: float

    def from_icrs(self, ra: Any, dec: Any) -> tuple[Any, Any]:
        turn, dec, pole = np.radians(ra - self.ra), np.radians(dec), np.radians(self.dec)
        east, forward, up = np.cos(dec) * np.sin(turn), np.cos(dec) * np.cos(turn), np.sin(dec)
        north = np.cos(pole) * up - np.sin(pole) * forward
        latitude = np.arctan2(np.sin(pole) * up + np.cos(pole) * forward, np.hypot(east, north))
        return (self.longitude - np.degrees(np.arctan2(east, north))) % 360, np.degrees(latitude)

    def to_icrs(self, longitude: Any, latitude: Any) -> tuple[Any, Any]:
        return Frame(self.longitude, self.dec, self.ra).from_icrs(longitude, latitude)


def named(coordsys: str) -> Frame | None:
    """The frame that a header's COORDSYS names, or None for ICRS."""
    if coordsys in ("G", "GAL", "GALACTIC"):
        return Frame(*GALACTIC_POLE)
    if coordsys in ("E", "ECL", "ECLIPTIC"):
        return Frame(270, 90 - 23.4392794, 90)  # of J2000
    if coordsys not in _EQUATORIAL:
        raise InputError(f"the sky map's COORDSYS is {coordsys}; it must be C, G or E")
    return None
