"""Which notification holds each instant, and what that means for a window."""

import bisect
import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from rtapipe import intervals
from rtapipe.intervals import Span
from rtapipe.logic.rules.types import least_real

_start, _stop = attrgetter("start"), attrgetter("stop")


class Piece(NamedTuple):
    start: int
    stop: int
    uri: str | None = None
    version: int = 0
    is_gap: bool = False
    origin: str = "live"
    notification_id: int = 0

    @property
    def source(self) -> tuple[str | None, int, bool]:
        return self.uri, self.version, self.is_gap

    def cut(self, start: int, stop: int) -> "Piece":
        return Piece(start, stop, *self[2:])


class Track(NamedTuple):
    """The pieces of one data type in one observation, in order and never overlapping."""

    data_type: str
    observation: str | None
    pieces: Sequence[Piece]
    bad_time: Sequence[Span] = ()


def paint(pieces: list[Piece], new: Piece, announced: Callable[[Piece], list[Span]]) -> list[Span]:
    """Lay a notification over a track's pieces, and return the spans that it won.

    `announced` gives the spans for which rows before `new` notified a piece's file. Of two files
    with one version, the winner is the one whose first row came later, in whatever order they
    are laid.

    >>> pieces = [Piece(0, 10, "a", version=1)]
    >>> paint(pieces, Piece(5, 20, "b"), lambda _: [])
    [(10, 20)]
    """
    first = bisect.bisect_left(pieces, new.start, key=_stop)
    last = bisect.bisect_right(pieces, new.stop, first, key=_start)
    near = pieces[first:last]
    lost: list[Span] = []
    contested: list[Span] = []
    for old in near:
        if old.version > new.version or old.source == new.source:
            lost.append((old.start, old.stop))
        elif old.version == new.version and old.start < new.stop and new.start < old.stop:
            contested.append((old.start, old.stop))
            if old.notification_id > new.notification_id:
                lost += intervals.holes(announced(old), old.start, old.stop)
    if contested:
        lost += intervals.intersect(intervals.merge(contested), announced(new))
    won = intervals.holes(intervals.merge(lost), new.start, new.stop)
    kept = [old.cut(*rest) for old in near for rest in intervals.holes(won, old.start, old.stop)]
    pieces[first:last] = _joined(sorted([*kept, *(new.cut(*span) for span in won)], key=_start))
    return won


def _joined(pieces: Iterable[Piece]) -> list[Piece]:
    """A growing file is one piece, however often it was announced."""
    joined: list[Piece] = []
    for piece in pieces:
        if joined and joined[-1].stop == piece.start and joined[-1].source == piece.source:
            origin = least_real([joined[-1].origin, piece.origin])
            latest = max(joined[-1].notification_id, piece.notification_id)
            joined[-1] = joined[-1]._replace(stop=piece.stop, origin=origin, notification_id=latest)
        else:
            joined.append(piece)
    return joined


class Coverage:
    """What is known of a type's inputs around some windows."""

    def __init__(self, tracks: dict[str, list[Track]]) -> None:
        """Every input has an entry. Bad time with no data is a track with no pieces."""
        self._tracks = tracks
        self.covered: dict[str, list[Span]] = {}  # data, gaps and bad time: what readiness counts
        self.usable: dict[str, list[Span]] = {}
        arrived: list[Span] = []
        for data_type, group in tracks.items():
            covered: list[Span] = []
            usable: list[Span] = []
            for track in group:
                data = intervals.merge([piece[:2] for piece in track.pieces if not piece.is_gap])
                covered += [*data, *[p[:2] for p in track.pieces if p.is_gap], *track.bad_time]
                usable += intervals.subtract(data, track.bad_time) if track.bad_time else data
                arrived += data
            self.covered[data_type] = intervals.merge(covered)
            self.usable[data_type] = intervals.merge(usable)
        self.arrived = intervals.merge(arrived)  # data of any input, good or bad

    @property
    def common(self) -> list[Span]:
        """What every input covers."""
        return intervals.intersect(*self.covered.values()) if self.covered else []

    def covers(self, start: int, stop: int) -> bool:
        return all(intervals.covers(spans, start, stop) for spans in self.covered.values())

    def missing(self, start: int, stop: int) -> dict[str, list[Span]]:
        holes = {name: intervals.holes(spans, start, stop) for name, spans in self.covered.items()}
        return {name: spans for name, spans in holes.items() if spans}

    def data(self, start: int, stop: int) -> list[tuple[Track, Piece]]:
        """The good data of a span, by data type and then time."""
        found = []
        for group in self._tracks.values():
            parts = []
            for track in group:
                first = bisect.bisect_right(track.pieces, start, key=_stop)
                last = bisect.bisect_left(track.pieces, stop, first, key=_start)
                for piece in track.pieces[first:last]:
                    if piece.is_gap:
                        continue
                    span = max(piece.start, start), min(piece.stop, stop)
                    for part in (
                        intervals.holes(track.bad_time, *span) if track.bad_time else [span]
                    ):
                        parts.append((track, piece if part == piece[:2] else piece.cut(*part)))
            found += sorted(parts, key=lambda part: (part[1].start, part[0].observation or ""))
        return found

    def bad_time(self, start: int, stop: int) -> dict[str, list[Span]]:
        """By data type, the gaps and bad time of a span."""
        bad = {
            name: intervals.subtract(intervals.clip(spans, start, stop), self.usable[name])
            for name, spans in self.covered.items()
        }
        return {name: spans for name, spans in bad.items() if spans}


class Parents(NamedTuple):
    """How far the parents of a post-analysis are."""

    succeeded: Sequence[int] = ()
    origin: str = "live"
    failure: str | None = None  # the reason, if one failed
    busy: bool = False  # one has not ended
    unsettled: bool = False  # busy only with a change that may leave them all as they are
    awaited: bool = False  # one is still to be created
    incomplete: bool = False  # one was partial, or was cancelled


class Evidence:
    """What an analysis of one span would run on, if it ran now."""

    def __init__(
        self, coverage: Coverage, span: Span, lookback: int, parents: Parents | None = None
    ) -> None:
        self._coverage, self._span, self._lookback = coverage, span, lookback
        self.parents = parents
        self.complete = coverage.covers(*span) and not (
            parents and (parents.busy or parents.awaited)
        )

    @property
    def begun(self) -> bool:
        """Whether every input covers some of the span."""
        covered = self._coverage.covered.values()
        return not self.parents and all(intervals.clip(spans, *self._span) for spans in covered)

    @cached_property
    def has_data(self) -> bool:
        if self.parents and not self.parents.succeeded:
            return False
        usable = self._coverage.usable.values()
        return not usable or any(intervals.clip(spans, *self._span) for spans in usable)

    @property
    def partial(self) -> bool:
        whole = self.complete and not (self.parents and self.parents.incomplete)
        return self.has_data and not whole

    @cached_property
    def _data(self) -> list[tuple[Track, Piece]]:
        return self._coverage.data(self._span[0] - self._lookback, self._span[1])

    @cached_property
    def origin(self) -> str:
        origins = {piece.origin for _, piece in self._data}
        return least_real(origins | {self.parents.origin} if self.parents else origins)

    @cached_property
    def content(self) -> str | None:
        """The inputs as JSON, or None if there are none."""
        content: dict[str, Any] = {
            "data": [
                (track.data_type, piece.uri, *piece[:2], track.observation, piece.version)
                for track, piece in self._data
            ],
            "bad_time": self._coverage.bad_time(*self._span),
            "parents": self.parents and self.parents.succeeded,
        }
        content = {key: value for key, value in content.items() if value}
        return json.dumps(content) if content else None

    @cached_property
    def digest(self) -> str:
        return digest(f"{self.complete} {self.partial} {self.content}")


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
