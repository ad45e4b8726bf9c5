"""HEALPix geometry in the NESTED scheme (Górski et al. 2005, ApJ 622, 759), on numpy alone.

astropy-healpix would do for `angles`, `pixel_at` and `ring_to_nested`, but importing it takes half
a second, and grids are made between an alert and its first job, a matter of milliseconds.
It has nothing like `ring_numbers`, which renumbers a map block by block. Tests compare the two.

A pixel of `order` has nside = 2**order, and its children are 4 * pixel + (0, 1, 2, 3).
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rtapipe.errors import InputError

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

MAX_ORDER = 29

# The centres of the 12 base pixels: rings from the north pole, and eighths of a turn.
_FACE_RING = np.repeat([2, 3, 4], 4)
_FACE_TURN = np.array([1, 3, 5, 7, 0, 2, 4, 6, 1, 3, 5, 7])
_AREAS = math.pi / 3 / 4.0 ** np.arange(MAX_ORDER + 1)
# Every other bit, every other pair of bits, and so on.
_MASKS = [(2**64 - 1) // (2**width + 1) for width in (1, 2, 4, 8, 16, 32)]


def order_of(nside: int) -> int:
    if not 1 <= nside <= 2**MAX_ORDER or nside != 1 << (order := int(nside).bit_length() - 1):
        raise InputError(f"nside is {nside}; it must be a power of two, such as 64 or 128")
    return order


def pixel_area(order: int | Integers) -> Floats:
    """In steradians."""
    return np.asarray(_AREAS.take(order))


def pixel_reach(order: int) -> float:
    """No point of a pixel is further from its centre than this many radians."""
    return math.ldexp(1.07, -order)


def children(pixels: Integers) -> Integers:
    return (4 * pixels[:, None] + np.arange(4)).ravel()


def _even_bits(value: Integers) -> Integers:
    value = value & _MASKS[0]
    for step in range(5):
        value = (value | value >> (1 << step)) & _MASKS[step + 1]
    return value


def _spread_bits(value: Integers) -> Integers:
    for step in range(4, -1, -1):
        value = (value | value << (1 << step)) & _MASKS[step]
    return value


def _nested(order: int, face: Integers, x: Integers, y: Integers) -> Integers:
    return face << 2 * order | _spread_bits(x) | _spread_bits(y) << 1


def angles(
    order: int | Integers, pixels: Integers, dx: float | Floats = 0.5, dy: float | Floats = 0.5
) -> tuple[Floats, Floats]:
    """Longitude and latitude, in radians, of the point at (dx, dy) in each pixel: its centre."""
    face, inside = pixels >> 2 * order, pixels & ((1 << 2 * order) - 1)
    x = (_even_bits(inside) + dx) / (1 << order)
    y = (_even_bits(inside >> 1) + dy) / (1 << order)
    ring = _FACE_RING[face] - x - y  # 0 at the north pole, 4 at the south pole
    width = np.clip(np.minimum(ring, 4 - ring), 1e-30, 1)
    polar = np.copysign(math.pi / 2 - 2 * np.arcsin(width / math.sqrt(6)), 2 - ring)
    latitude = np.where(width < 1, polar, np.arcsin(np.clip((2 - ring) * 2 / 3, -1, 1)))
    return (_FACE_TURN[face] + (x - y) / width) * (math.pi / 4) % math.tau, latitude


def positions(order: int, pixels: Integers) -> list[tuple[float, float]]:
    """Centres as (ra, dec) in degrees."""
    ra, dec = np.degrees(angles(order, pixels)).tolist()
    return list(zip(ra, dec, strict=True))


def distances(ra_deg: float, dec_deg: float, longitude: Floats, latitude: Floats) -> Floats:
    """Radians from one position to points given in radians."""
    ra, dec = math.radians(ra_deg), math.radians(dec_deg)
    haversine = np.sin((latitude - dec) / 2) ** 2
    haversine += math.cos(dec) * np.cos(latitude) * np.sin((longitude - ra) / 2) ** 2
    return np.asarray(2 * np.arcsin(np.sqrt(np.minimum(haversine, 1))))


def pixel_at(order: int, ra_deg: ArrayLike, dec_deg: ArrayLike) -> Integers:
    """The pixels that hold these positions."""
    nside, latitude = 1 << order, np.radians(dec_deg)
    z, turn = np.sin(latitude), np.asarray(ra_deg) % 360 / 90 % 4
    # Pixel edges run in two diagonal directions; count those passed in each.
    up = (nside * (turn + 0.5 - 0.75 * z)).astype(np.int64)
    down = (nside * (turn + 0.5 + 0.75 * z)).astype(np.int64)
    face, x, y = _belt_cell(order, up, down)
    quarter = turn.astype(np.int64)
    width = nside * math.sqrt(6) * np.sin(math.pi / 4 - abs(latitude) / 2)
    up = np.minimum((turn - quarter) * width, nside - 1).astype(np.int64)
    down = np.minimum((1 - turn + quarter) * width, nside - 1).astype(np.int64)
    caps = [z > 2 / 3, z < -2 / 3]
    face = np.select(caps, [quarter, quarter + 8], face)
    x, y = np.select(caps, [nside - 1 - down, up], x), np.select(caps, [nside - 1 - up, down], y)
    return _nested(order, face, x, y)


def _belt_cell(order: int, up: Integers, down: Integers) -> tuple[Integers, Integers, Integers]:
    """Face, x and y in the equatorial belt, from the counts of diagonal edges."""
    last, up_face, down_face = (1 << order) - 1, up >> order, down >> order
    face = np.where(up_face < down_face, up_face, down_face + 8)
    return np.where(up_face == down_face, up_face | 4, face), down & last, last - (up & last)


def ring_to_nested(order: int, pixels: Integers) -> Integers:
    """Renumber RING pixels, which must be in ascending order."""
    nside = 1 << order
    cap, count = 2 * nside * (nside - 1), 12 * nside**2
    north, belt, south = np.split(pixels, np.searchsorted(pixels, [cap, count - cap]))

    quarter, up, down = _cap_cell(north)
    from_north = _nested(order, quarter, nside - 1 - down, nside - 1 - up)
    quarter, down, up = _cap_cell(count - 1 - south)
    from_south = _nested(order, 11 - quarter, up, down)

    ring, place = (belt - cap) >> (order + 2), (belt - cap) & (4 * nside - 1)
    up, down = place + (ring >> 1), place + nside - ((ring + 1) >> 1)
    return np.concatenate([from_north, _nested(order, *_belt_cell(order, up, down)), from_south])


def ring_numbers(order: int, depth: int, first: int, last: int) -> Iterator[tuple[int, Integers]]:
    """The first NESTED pixel and the RING numbers of each square block, 2**depth pixels wide.

    Blocks whose rings lie wholly outside the RING pixels from `first` to `last` are left out.
    """
    nside, inside = 1 << order, np.arange(4**depth)
    x = _even_bits(inside)
    diagonal = x + _even_bits(inside >> 1)  # a ring crosses a block along one diagonal
    starts = np.arange(0, 12 * nside**2, len(inside))
    faces, within = np.divmod(starts, nside**2)
    for start, face, x0, y0 in zip(
        starts.tolist(), faces, _even_bits(within), _even_bits(within >> 1), strict=True
    ):
        total = x0 + y0 + np.arange(diagonal[-1] + 1)
        ring = _FACE_RING[face] * nside - total - 1
        quarter = np.minimum(np.minimum(ring, 4 * nside - ring), nside)  # of the ring's pixels
        before = 2 * quarter * (quarter - 1) + 4 * nside * (ring - quarter)
        before = np.where(ring > 3 * nside, 12 * nside**2 - 2 * quarter * (quarter + 1), before)
        if before[-1] <= last and before[0] + 4 * nside > first:
            place = x0 + (_FACE_TURN[face] * quarter - total) // 2
            numbers = (before + place).take(diagonal) + x
            if face == 4:  # it lies across longitude zero, where rings begin
                numbers += 4 * nside * (place.take(diagonal) + x < 0)
            yield start, numbers


def _cap_cell(pixels: Integers) -> tuple[Integers, Integers, Integers]:
    """Quarter and counts of diagonal edges, for RING pixels of the north cap."""
    ring = ((1 + np.sqrt(1 + 2 * pixels)) / 2).astype(np.int64)
    quarter, place = np.divmod(pixels - 2 * ring * (ring - 1), ring)
    return quarter, place, ring - 1 - place
