"""What is particular to a mission. Other senders are read by the standards alone."""

import math
import re
from typing import NamedTuple


class ErrorModel(NamedTuple):
    """What a stated radius means, and the systematic errors (weight, 68% radius) that it lacks."""

    level: float = 0.9
    systematics: tuple[tuple[float, float], ...] = ()

    def gaussians(self, error_deg: float) -> list[tuple[float, float]]:
        """The weight and 90% radius of each Gaussian in the whole error, narrowest first."""
        stated = self._at_90(error_deg)
        return [
            (weight, math.hypot(stated, radius * math.sqrt(_AT_90 / _AT_68)))
            for weight, radius in self.systematics or ((1, 0),)
        ]

    def _at_90(self, error_deg: float) -> float:
        return error_deg * math.sqrt(_AT_90 / -math.log1p(-self.level))

    def radius90_deg(self, error_deg: float) -> float:
        """The radius that holds 90% of the whole error.

        >>> round(ErrorModel(0.68).radius90_deg(1.51), 2)
        2.15
        """
        if not self.systematics:
            return min(180, self._at_90(error_deg))
        gaussians = self.gaussians(error_deg)
        # A Gaussian leaves exp(-r² / scale) outside the radius r.
        parts = [(weight, radius**2 / _AT_90) for weight, radius in gaussians]
        square, step = gaussians[0][1] ** 2, math.inf
        while step > 1e-4 * square:  # Newton's method, which approaches from below
            outside = slope = 0.0
            for weight, scale in parts:
                share = weight * math.exp(-square / scale)
                outside, slope = outside + share, slope + share / scale
            step = (outside - 0.1) / slope
            square += step
        return min(180, math.sqrt(square))


_AT_68, _AT_90 = -math.log1p(-0.68), -math.log1p(-0.9)
# Core and tail (Connaughton et al. 2015, ApJS 216, 32). Flight positions are labelled as
# including systematics, but miss as if they did not.
_GBM_FLIGHT = ErrorModel(0.68, ((0.9, 7.5), (0.1, 56)))
_GBM_GROUND = ErrorModel(0.68, ((0.8, 3.7), (0.2, 14)))
_GBM_FINAL = ErrorModel(0.68, ((0.9, 3.7), (0.1, 14)))


class Kind(NamedTuple):
    """A kind of notice. `spellings` are its other names in GCN's text and JSON."""

    instrument: str
    notice_type: str
    precedence: int = 0
    errors: ErrorModel = ErrorModel()
    spellings: tuple[str, ...] = ()
    role: str | None = None
    """Its true role, where notices omit or misstate it."""


PACKET_TYPES = {
    51: Kind("INTEGRAL", "pointing_direction", role="utility"),
    52: Kind("INTEGRAL-SPI-ACS", "trigger"),
    53: Kind("INTEGRAL-IBIS", "wakeup", 20, spellings=("INTEGRAL Wakeup",)),
    54: Kind("INTEGRAL-IBIS", "refined", 30, spellings=("INTEGRAL Refined",)),
    55: Kind("INTEGRAL-IBIS", "offline", 40, spellings=("INTEGRAL Offline",)),
    56: Kind("INTEGRAL-IBIS", "weak", 10, spellings=("INTEGRAL Weak",)),
    61: Kind("Swift-BAT", "grb_position", 20),
    67: Kind("Swift-XRT", "position", 30, spellings=("Swift-XRT Position UPDATE",)),
    81: Kind("Swift-UVOT", "position", 40),
    82: Kind("Swift-BAT", "grb_test_position", role="test"),
    83: Kind("Swift", "pointing_direction", role="utility"),
    84: Kind("Swift-BAT", "transient_position", 20),
    97: Kind("Swift-BAT", "quicklook_position", 10),
    105: Kind("AGILE-MCAL", "alert"),
    110: Kind("Fermi-GBM", "alert", spellings=("Fermi-GBM INITIAL_ALERT",)),
    111: Kind("Fermi-GBM", "flight_position", 10, _GBM_FLIGHT),
    112: Kind("Fermi-GBM", "ground_position", 20, _GBM_GROUND),
    115: Kind("Fermi-GBM", "final_position", 30, _GBM_FINAL),
    119: Kind("Fermi-GBM", "test_position", 10, _GBM_FLIGHT, role="test"),
    120: Kind("Fermi-LAT", "initial_position", 10),
    121: Kind("Fermi-LAT", "update_position", 20),
    124: Kind("Fermi-LAT", "test_position", role="test"),
    127: Kind("Fermi-LAT", "ground_position", 30),
    128: Kind("Fermi-LAT", "offline_position", 40),
    129: Kind("Fermi", "pointing_direction", role="utility"),
    131: Kind("Fermi-GBM", "subthreshold", 10, _GBM_FINAL, role="observation"),
    134: Kind("MAXI-GSC", "unknown_source", spellings=("MAXI Unknown Source Position",)),
    135: Kind("MAXI-GSC", "known_source", spellings=("MAXI Known Source Position",)),
    139: Kind("MOA", "lensing_event"),
    149: Kind("SNEWS", "event", spellings=("SNEWS",)),
    150: Kind("LVK", "preliminary", 20),
    151: Kind("LVK", "initial", 30, spellings=("LVK Initial Skymap",)),
    152: Kind("LVK", "update", 40, spellings=("LVK Update Skymap",)),
    163: Kind("LVK", "early_warning", 10),
    164: Kind("LVK", "retraction"),
    171: Kind("HAWC", "burst_monitor", errors=ErrorModel(0.68)),
    173: Kind("IceCube", "astrotrack_gold", spellings=("IceCube Gold Track Alert",)),
    174: Kind("IceCube", "astrotrack_bronze", spellings=("IceCube Bronze Track Alert",)),
    176: Kind("IceCube", "cascade"),
    201: Kind("SVOM-GRM", "trigger", 10),
    202: Kind("SVOM-ECLAIRs", "wakeup", 20),
    203: Kind("SVOM-ECLAIRs", "catalog", 20),
    204: Kind("SVOM-ECLAIRs", "slewing", 20),
    205: Kind("SVOM-ECLAIRs", "not_slewing", 20),
}

_SHARED_TRIGGERS = {
    "Swift": ("Swift-BAT", "Swift-XRT", "Swift-UVOT"),
    "SVOM": ("SVOM", "SVOM-GRM", "SVOM-ECLAIRs", "SVOM-MXT", "SVOM-VT"),
}
KNOWN_INSTRUMENTS: dict[str, str] = (
    {kind.instrument: kind.instrument for kind in PACKET_TYPES.values() if kind.role != "utility"}
    | {name: name for name in ("Swift-BAT-GUANO", "EP-WXT", "CHIME", "Super-Kamiokande")}
    | {name: group for group, names in _SHARED_TRIGGERS.items() for name in names}
)
"""Well-known senders, each with its trigger group."""

FOLLOW_UP_INSTRUMENTS = frozenset(("Swift-XRT", "Swift-UVOT", "SVOM-MXT", "SVOM-VT"))
"""Those that state the time of their image, not that of the trigger."""

# The rank and errors of an instrument's unlisted kinds of notice.
_UNLISTED = {
    "Fermi-GBM": (0, _GBM_GROUND),
    "SVOM-GRM": (10, ErrorModel()),
    "SVOM-ECLAIRs": (20, ErrorModel()),
    "SVOM-MXT": (30, ErrorModel()),
    "SVOM-VT": (40, ErrorModel()),
}

_PUNCTUATION = re.compile(r"[\W_]+")


def squashed(text: str) -> str:
    return (text if text.isalnum() else _PUNCTUATION.sub("", text)).lower()


_NAMES = {squashed(name): name for name in ("Fermi", "Swift", "INTEGRAL", *KNOWN_INSTRUMENTS)} | {
    "lvc": "LVK",
    "igwn": "LVK",
    "einsteinprobe": "EP",
    "einsteinprobewxt": "EP-WXT",
    "icecubeic86": "IceCube",
    "amonicecube": "IceCube",
    "amonhawc": "HAWC",
    "maxi": "MAXI",
}
_KINDS = {
    squashed(spelling): kind
    for kind in PACKET_TYPES.values()
    for spelling in (kind.instrument + kind.notice_type, *kind.spellings)
}


def known_name(text: str) -> str | None:
    return _NAMES.get(squashed(text))


def instrument_name(mission: str, instrument: str = "") -> str:
    """One spelling for a sender.

    >>> instrument_name("SWIFT", "bat"), instrument_name("Rubin Observatory", "LSSTCam")
    ('Swift-BAT', 'Rubin-Observatory-LSSTCam')
    """
    if squashed(instrument).startswith(squashed(mission)):
        mission, instrument = instrument or mission, ""
    whole = known_name(mission + instrument)
    return whole or "-".join(f"{known_name(mission) or mission} {instrument}".split())


def kind_named(instrument: str, notice_type: str) -> Kind:
    """The kind in the table, or else a plain one of that name."""
    return _KINDS.get(squashed(instrument + notice_type)) or Kind(
        instrument,
        _PUNCTUATION.sub("_", notice_type).strip("_").lower() or "notice",
        *_UNLISTED.get(instrument, (0, ErrorModel())),
    )
