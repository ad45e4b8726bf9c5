"""Splitting a window by time bin, position and energy bin. Each slot gets one analysis."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rtapipe.logic.rules.types import AnalysisType, Position, Window

_ALL_ENERGIES = ((None, None),)


class Slot(NamedTuple):
    window: Window
    part: str  # tells it from its window's other slots, and survives a revision
    start: int
    stop: int
    position: Position
    emin: float | None = None
    emax: float | None = None


def count(kind: AnalysisType, window: Window, positions: Sequence[Position]) -> int:
    bins = max(-((window.start - window.stop) // kind.bin), 1) if kind.bin else 1
    return bins * len(positions) * (len(kind.energies) or 1)


def split(
    kind: AnalysisType, window: Window, positions: Sequence[Position], numbers: range
) -> Iterator[Slot]:
    """Some of a window's `count` slots. A last bin may be short."""
    energies = kind.energies or _ALL_ENERGIES
    length = kind.bin or window.stop - window.start
    for number in numbers:
        rest, energy = divmod(number, len(energies))
        time_bin, spot = divmod(rest, len(positions))
        position, (emin, emax) = positions[spot], energies[energy]
        start = window.start + time_bin * length
        part = f"{time_bin:06}/{position.key}" + ("" if emin is None else f"/{emin} {emax}")
        yield Slot(window, part, start, min(start + length, window.stop), position, emin, emax)
