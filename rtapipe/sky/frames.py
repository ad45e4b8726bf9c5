"""The frames, other than ICRS, that a HEALPix map may be in. Angles are in degrees."""

import math
from typing import Any, NamedTuple

import numpy as np

from rtapipe.errors import InputError
from rtapipe.sky import GALACTIC_POLE

_EQUATORIAL = ("", "C", "Q", "CEL", "CELESTIAL", "EQ", "EQU", "EQUATORIAL", "ICRS", "FK5", "J2000")


def seen_from(ra_deg: float, dec_deg: float, ra: Any, dec: Any) -> tuple[Any, Any, Any]:
    """Unit vectors to some positions: their parts east of a centre, north of it and towards it."""
    turn, height = np.radians(np.subtract(ra, ra_deg)), np.radians(dec)
    sin, cos = math.sin(math.radians(dec_deg)), math.cos(math.radians(dec_deg))
    flat, up = np.cos(height), np.sin(height)
    forward = flat * np.cos(turn)
    return flat * np.sin(turn), up * cos - forward * sin, up * sin + forward * cos


class Frame(NamedTuple):
    """Its north pole in ICRS, and the longitude that the north celestial pole has in it."""

    ra: float
    dec: float
    longitude: float

    def from_icrs(self, ra: Any, dec: Any) -> tuple[Any, Any]:
        east, north, ahead = seen_from(self.ra, self.dec, ra, dec)
        latitude = np.arctan2(ahead, np.hypot(east, north))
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
