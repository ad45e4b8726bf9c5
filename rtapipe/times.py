"""Clocks. Inside rtapipe an instant is an integer: Unix microseconds, UTC, with no leap seconds."""

import bisect
import functools
import re
import time
from datetime import UTC, datetime, timedelta

from rtapipe.errors import InputError, unknown

SECOND = 1_000_000
DAY = 86_400 * SECOND

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_UNIX_EPOCH_MJD = 40_587

# Clocks that count seconds: the Unix second of their zero, and whether leap seconds count.
_COUNTERS = {
    "unix": (0, False),
    "tt": (1_072_915_200, False),  # AGILE's name for seconds since 2004; not Terrestrial Time
    "gps": (315_964_800, True),
    "met": (978_307_200, True),  # Fermi and H.E.S.S.
}
CLOCKS = ("utc", "mjd", *_COUNTERS)


def now() -> int:
    return time.time_ns() // 1000


def micros(seconds: float) -> int:
    """A duration in microseconds."""
    return round(seconds * SECOND)


def parse(value: str | datetime) -> int:
    """Read a time in any ISO 8601 spelling. With no zone it is UTC.

    >>> parse("2017-08-17T12:41:06.47Z") == parse("2017-229 14:41:06,47+02:00")
    True
    """
    try:
        moment = value if isinstance(value, datetime) else _from_text(value)
    except (ValueError, TypeError, OverflowError):
        raise InputError(f"{value!r} is not an ISO time such as 2017-08-17T12:41:06.47") from None
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    return (moment - _EPOCH) // _MICROSECOND


def _from_text(text: str) -> datetime:
    # `fromisoformat` would read the Unix time 1501011234 or 15010112.34 as a date in 1501.
    if re.fullmatch(r"\s*(\d{9,}|\d+\.\d*)(\.\d*)?\s*", text):
        raise ValueError(text)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _from_rare_spelling(text)


def _from_rare_spelling(text: str) -> datetime:
    """Ordinal dates, 24:00, leap seconds, lower case and a trailing zone name."""
    text = re.sub(r"\s*(UTC|UT|GMT|Z)$", "", text.strip().upper())
    if ordinal := re.match(r"(\d{4})-?(\d{3})(?!\d)", text):
        day = datetime.strptime(ordinal[1] + ordinal[2], "%Y%j")
        if day.year != int(ordinal[1]):
            raise ValueError(text)
        text = day.date().isoformat() + text[ordinal.end() :]
    text, midnight = re.subn(r"(?<=[T ])24:00(:00([.,]0+)?)?(?![:.,\d])", "00:00", text)
    text, leap = re.subn(r"(?<=:59):60([.,]\d+)?", ":59.999999", text)
    return datetime.fromisoformat(text) + timedelta(days=midnight, microseconds=leap)


def to_datetime(instant: int) -> datetime:
    return _EPOCH + timedelta(microseconds=instant)


def iso(instant: int) -> str:
    """ISO text of fixed width, which sorts as time does.

    >>> iso(1_502_973_666_470_000)
    '2017-08-17T12:41:06.470000Z'
    """
    return to_datetime(instant).isoformat(timespec="microseconds")[:-6] + "Z"


@functools.cache
def leap_seconds() -> tuple[list[int], list[int]]:
    """The instants since 1972 at which TAI - UTC changed, and its new values in microseconds."""
    import erfa

    rows = [row for row in erfa.leap_seconds.get().tolist() if row[0] >= 1972]
    return [parse(datetime(year, month, 1)) for year, month, _ in rows], [
        micros(offset) for *_, offset in rows
    ]


def utc_to_tai(instant: int) -> int:
    """The same instant on TAI, whose differences are elapsed SI time."""
    changes, offsets = leap_seconds()
    return instant + offsets[max(bisect.bisect_right(changes, instant) - 1, 0)]


def tai_to_utc(tai: int) -> int:
    """The inverse of `utc_to_tai`. A leap second collapses onto its end, so order is kept."""
    changes, offsets = leap_seconds()
    starts = [change + offset for change, offset in zip(changes, offsets, strict=True)]
    index = max(bisect.bisect_right(starts, tai) - 1, 0)
    instant = tai - offsets[index]
    return min(instant, changes[index + 1]) if index + 1 < len(changes) else instant


def to_clock(instant: int, clock: str) -> float:
    """Read an instant on a numeric clock: `mjd`, `unix`, `tt`, `gps` or `met`.

    >>> to_clock(parse("2017-08-17T12:41:06.47"), "met")
    524666471.47
    """
    if clock == "mjd":
        return _UNIX_EPOCH_MJD + instant / DAY
    zero, counts_leaps = _counter(clock)
    return (utc_to_tai(instant) - utc_to_tai(zero) if counts_leaps else instant - zero) / SECOND


def from_clock(reading: float, clock: str) -> int:
    """The inverse of `to_clock`."""
    if clock == "mjd":
        return round((reading - _UNIX_EPOCH_MJD) * DAY)
    zero, counts_leaps = _counter(clock)
    if counts_leaps:
        return tai_to_utc(utc_to_tai(zero) + micros(reading))
    return zero + micros(reading)


def _counter(clock: str) -> tuple[int, bool]:
    if clock not in _COUNTERS:
        raise InputError(unknown("numeric clock", clock, ["mjd", *_COUNTERS]))
    zero, counts_leaps = _COUNTERS[clock]
    return zero * SECOND, counts_leaps
