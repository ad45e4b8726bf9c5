"""Coordinates and HEALPix maps. Positions are ICRS, in degrees. This file needs no numpy."""

from math import atan2, cos, degrees, hypot, radians, sin

# The north galactic pole in ICRS, and the galactic longitude of the north celestial pole.
GALACTIC_POLE = 192.85948, 27.12825, 122.93192


def _offset(ra1: float, dec1: float, ra2: float, dec2: float) -> tuple[float, float]:
    """The distance and position angle of the second point, seen from the first."""
    ra, dec1, dec2 = radians(ra2 - ra1), radians(dec1), radians(dec2)
    east = cos(dec2) * sin(ra)
    north = cos(dec1) * sin(dec2) - sin(dec1) * cos(dec2) * cos(ra)
    along = sin(dec1) * sin(dec2) + cos(dec1) * cos(dec2) * cos(ra)
    return degrees(atan2(hypot(east, north), along)), degrees(atan2(east, north))


def separation_deg(ra1: float, dec1: float, ra2: float, dec2: float) -> float:
    """The angle between two positions.

    >>> round(separation_deg(186.62, -48.84, 197.4504, -23.3815), 1)
    26.9
    """
    return _offset(ra1, dec1, ra2, dec2)[0]


def to_galactic(ra_deg: float, dec_deg: float) -> tuple[float, float]:
    """Galactic longitude and latitude.

    >>> [round(angle, 3) for angle in to_galactic(83.6331, 22.0145)]
    [184.557, -5.784]
    """
    pole_ra, pole_dec, longitude = GALACTIC_POLE
    distance, angle = _offset(pole_ra, pole_dec, ra_deg, dec_deg)
    return (longitude - angle) % 360, 90 - distance
