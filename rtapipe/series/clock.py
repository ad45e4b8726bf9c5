"""Exact rates and times. Sample n of a stream lies at `epoch + n / rate` seconds."""

import math
from fractions import Fraction
from numbers import Integral
from typing import NamedTuple

from rtapipe.errors import InputError

Exact = int | Fraction
Number = int | float | str | Fraction


def exact(value: Number) -> Exact:
    """A number as it was written: a float counts as its shortest decimal spelling.

    >>> exact(0.1), exact("1000/1024"), exact(44100.0)
    (Fraction(1, 10), Fraction(125, 128), 44100)
    """
    if isinstance(value, Integral):
        return int(value)
    try:
        fraction = Fraction(str(value))
    except (ValueError, ZeroDivisionError):
        raise InputError(f"{value!r} is not a finite number") from None
    return fraction.numerator if fraction.denominator == 1 else fraction


def exact_rate(value: Number) -> Exact:
    """A rate or frequency in hertz. The float nearest to a simple ratio counts as that ratio.

    >>> exact_rate(1 / 60), exact_rate(1 / 1.024)
    (Fraction(1, 60), Fraction(125, 128))
    """
    rate = exact(value)
    if rate <= 0:
        raise InputError(f"a rate or frequency must be positive, not {value}")
    if isinstance(value, float):
        simple = Fraction(rate).limit_denominator(1_000_000)
        if math.isclose(simple, value, rel_tol=1e-15):
            return exact(simple)
    return rate


def samples(seconds: Number, rate: Exact) -> int:
    """The whole number of samples nearest to a duration."""
    return round(exact(seconds) * rate)


def sample_at(seconds: Number, rate: Exact, epoch: Exact = 0) -> int:
    """The first sample at or after a time."""
    return math.ceil((exact(seconds) - epoch) * rate)


def locate(seconds: Number, rate: Exact) -> tuple[int, Exact]:
    """The index of a sample taken at this time, and the epoch, under one period, that it needs.

    >>> locate(10, 100), locate("10.004", 100)
    ((1000, 0), (1000, Fraction(1, 250)))
    """
    index = math.floor(exact(seconds) * rate)
    return index, exact(exact(seconds) - Fraction(index) / rate)


class Regrid:
    """Maps a sample of one clock to the first sample of another that is not before it."""

    __slots__ = ("_divisor", "_scale", "_shift")

    def __init__(self, rate: Exact, epoch: Exact, to_rate: Exact, to_epoch: Exact) -> None:
        scale, shift = Fraction(to_rate) / rate, Fraction(epoch - to_epoch) * to_rate
        self._divisor = math.lcm(scale.denominator, shift.denominator)
        self._scale = int(scale * self._divisor)
        self._shift = int(shift * self._divisor)

    def ceil(self, index: int) -> int:
        return -((-index * self._scale - self._shift) // self._divisor)

    def floor(self, index: int) -> int:
        """The last sample that is not after it."""
        return (index * self._scale + self._shift) // self._divisor


class Sampled(NamedTuple):
    """The spec of a link that carries a time series."""

    rate: Exact

    def __str__(self) -> str:
        return f"samples at {self.rate} Hz"
