"""Taking in what the observatory says: data notifications and bad time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from operator import attrgetter

from rtapipe import intervals, times
from rtapipe.errors import InputError, unknown
from rtapipe.intervals import Span
from rtapipe.logic import knowledge, rows
from rtapipe.logic.agenda import (
    Source,
    UnknownName,
    clusters,
    observation_scope,
    set_aside,
)
from rtapipe.logic.batch import Batch
from rtapipe.logic.rules import windows
from rtapipe.logic.rules.coverage import Piece, paint
from rtapipe.logic.rules.types import ALWAYS, MAX_ANALYSES, AnalysisType, Observation, TooMany
from rtapipe.model import Database

# A longer delivery that makes too many analyses is a typo; a shorter one meets a faulty type.
_LONGEST_LIKELY = 30 * times.DAY


def take_notifications(batch: Batch, ids: list[int]) -> None:
    tracks: dict[tuple[str, int], list[Piece]] = defaultdict(list)
    known: dict[str | None, Observation | None] = {None: None}
    for row in batch.db.all("SELECT * FROM data_notification WHERE id IN :ids", ids=ids):
        try:
            data_type = _data_type(batch, row.data_type)
            start, stop = rows.span(row)
            if row.observation not in known:
                known[row.observation] = _observation(batch.db, row.observation)
            observation = known[row.observation]
            if stop - start > _LONGEST_LIKELY and not row.is_gap:
                _refuse_typo(_cutters(batch, data_type, observation), stop - start)
        except InputError as error:
            set_aside(batch.db, ("data_notification", row.id), error)
            continue
        if observation and not row.is_gap:
            _flag_if_outside(batch, data_type, observation, (start, stop), row.id)
        piece = Piece(
            start, stop, row.uri, row.version, bool(row.is_gap), row.origin.lower(), row.id
        )
        tracks[data_type, observation.id if observation else 0].append(piece)
    for (data_type, observation_id), pieces in tracks.items():
        if not observation_id:
            _flag_if_unlabelled(batch, data_type, pieces)
        _lay(batch, data_type, observation_id, pieces)


def take_back(batch: Batch, ids: list[int]) -> None:
    """These rows now name another data type or observation: take them out of their old tracks."""
    moved = batch.db.all(
        """SELECT t.data_type, t.observation_id, c.start_us, c.stop_us, c.notification_id
        FROM coverage c JOIN track t ON t.id = c.track_id WHERE c.notification_id IN :ids""",
        ids=ids,
    )
    batch.db.execute("DELETE FROM coverage WHERE notification_id IN :ids", ids=ids)
    for data_type, observation_id, start, stop, row_id in moved:
        for kind in batch.configuration.readers.get(data_type.lower(), ()):
            _touch_reader(
                batch, kind, [observation_id], [(start, stop)], ("data_notification", row_id)
            )


def _data_type(batch: Batch, name: str) -> str:
    known = batch.configuration.data_types
    if name.lower() not in known:
        raise UnknownName(unknown("data type", name, known), "data_type", name)
    return str(known[name.lower()].name)


def _observation(db: Database, name: str) -> Observation:
    if observation := knowledge.observation(db, "name", name):
        return observation
    raise UnknownName(f"observation {name!r} has not been announced", "observation", name)


def too_many(kind: AnalysisType, length: int) -> TooMany | None:
    count = windows.most_analyses(kind, length) if kind.starts_on == "data" else 0
    return TooMany(kind.name, count) if count > MAX_ANALYSES else None


def _cutters(batch: Batch, data_type: str, observation: Observation | None) -> list[AnalysisType]:
    """The types that cut windows from a track."""
    readers = batch.configuration.readers.get(data_type.lower(), ())
    return [kind for kind in readers if kind.starts_on == "data" and kind.reads(observation)]


def _flag_if_outside(
    batch: Batch, data_type: str, observation: Observation, span: Span, row_id: int
) -> None:
    """Its data are covered all the same. It is judged again when the observation changes."""
    (start, stop), (first, last), name = span, observation.span, observation.name
    if start < last and stop > first:
        return
    kinds = _cutters(batch, data_type, observation)
    if kinds and (start >= last or all(stop + kind.lookback <= first for kind in kinds)):
        where = f"after the stop ({times.iso(last)})" if start >= last else ""
        where = where or f"before the start ({times.iso(first)})"
        reason = f"it lies {where} of observation {name!r}, whose windows therefore miss it"
        set_aside(batch.db, ("data_notification", row_id), UnknownName(reason, "observation", name))


def _flag_if_unlabelled(batch: Batch, data_type: str, pieces: list[Piece]) -> None:
    """Data outside any observation, which no type can use, or which came during an observation."""
    readers = batch.configuration.readers.get(data_type.lower(), ())
    needy = [kind for kind in readers if kind.starts_on == "data" and kind.need_of_observation]
    if not needy:
        return
    missed = [ALWAYS]
    if len(needy) < len(readers):
        start, stop = min(piece.start for piece in pieces), max(piece.stop for piece in pieces)
        during = knowledge.observations_during(batch.db, start, stop)
        missed = intervals.merge(o.span for o in during if any(kind.reads(o) for kind in needy))
    name, need = needy[0].name, needy[0].need_of_observation
    for piece in pieces:
        if not piece.is_gap and intervals.covers(missed, piece.start, piece.stop):
            reason = f"it names no observation, so {name!r} ({need}) makes no analysis of it"
            set_aside(batch.db, ("data_notification", piece.notification_id), reason)


def _refuse_typo(kinds: Iterable[AnalysisType], length: int) -> None:
    for kind in kinds:
        if excess := too_many(kind, length):
            raise InputError(f"it spans {length // times.DAY} days: {excess}")


def _lay(batch: Batch, data_type: str, observation_id: int, new: list[Piece]) -> None:
    """Paint a track's new pieces over its stored ones, and touch whoever reads what changed."""
    db = batch.db
    spans = intervals.merge(piece[:2] for piece in new)
    track_id = _widen_track(db, data_type, observation_id, spans[0][0], spans[-1][1])
    stored = {
        piece
        for cluster in clusters(spans)
        for piece in knowledge.pieces(db, track_id, cluster[0][0], cluster[-1][1])
    }
    pieces = sorted(stored)
    changes = [
        (piece, won)
        for piece in sorted(new, key=attrgetter("notification_id"))
        if (won := paint(pieces, piece, partial(_announced, db, piece.notification_id)))
    ]
    if gone := stored.difference(pieces):
        sql = "DELETE FROM coverage WHERE track_id = :track AND start_us IN :starts"
        db.execute(sql, track=track_id, starts=[piece.start for piece in gone])
    columns = "track_id", "start_us", "stop_us", *Piece._fields[2:]
    fresh = (piece for piece in pieces if piece not in stored)
    db.insert_many("coverage", [dict(zip(columns, (track_id, *p), strict=True)) for p in fresh])
    _touch_changes(batch, data_type, observation_id, changes)


def _touch_changes(
    batch: Batch, data_type: str, observation_id: int, changes: list[tuple[Piece, list[Span]]]
) -> None:
    longest = max((piece.stop - piece.start for piece, _ in changes), default=0)
    for kind in batch.configuration.readers.get(data_type.lower(), ()):
        accepted = changes
        scope = observation_scope(observation_id)
        if too_many(kind, longest) and kind.reads(batch.view(kind, scope).scope.observation):
            accepted = []
            for piece, won in changes:
                if not piece.is_gap and (excess := too_many(kind, intervals.length(won))):
                    reason = f"{excess}; mend that type, then backfill it"
                    set_aside(batch.db, ("data_notification", piece.notification_id), reason)
                else:
                    accepted.append((piece, won))
        if accepted:
            spans = intervals.merge(span for _, won in accepted for span in won)
            source = "data_notification", accepted[0][0].notification_id
            _touch_reader(batch, kind, [observation_id], spans, source, len(accepted))


def _widen_track(db: Database, data_type: str, observation_id: int, start: int, stop: int) -> int:
    track = db.one(
        "SELECT * FROM track WHERE observation_id = :observation AND data_type = :data_type",
        observation=observation_id,
        data_type=data_type,
    )
    if track is None:
        return db.insert(
            "track",
            data_type=data_type,
            observation_id=observation_id,
            start_us=start,
            stop_us=stop,
        )
    db.update(
        "track", [track.id], start_us=min(start, track.start_us), stop_us=max(stop, track.stop_us)
    )
    return int(track.id)


def _announced(db: Database, row_id: int, piece: Piece) -> list[Span]:
    """The spans for which the rows before one, in its track, gave a piece's file."""
    earlier = db.all(
        """SELECT a.tstart, a.tstop FROM data_notification a JOIN data_notification b
        ON a.data_type = b.data_type AND COALESCE(a.observation, '') = COALESCE(b.observation, '')
        WHERE b.id = :id AND a.id < :id AND a.version = :version AND a.is_gap = :is_gap AND """
        + ("a.uri IS NULL" if piece.uri is None else "a.uri = :uri"),
        id=row_id,
        uri=piece.uri,
        version=piece.version,
        is_gap=piece.is_gap,
    )
    spans = []
    for row in earlier:
        with suppress(InputError):  # that row was set aside
            spans.append(rows.span(row))
    return intervals.merge(spans)


def take_bad_time(batch: Batch, ids: list[int]) -> None:
    db = batch.db
    known = "SELECT * FROM known_bad_time WHERE id IN :ids"
    before = db.all(known, ids=ids)
    db.execute("DELETE FROM known_bad_time WHERE id IN :ids", ids=ids)
    for row in db.all("SELECT * FROM bad_time WHERE id IN :ids", ids=ids):
        try:
            start, stop = rows.span(row)
            data_type = row.data_type and _data_type(batch, row.data_type)
            owner = row.observation and _observation(db, row.observation).id
        except InputError as error:
            set_aside(db, ("bad_time", row.id), error)
            continue
        span = {"start_us": start, "stop_us": stop}
        db.insert("known_bad_time", id=row.id, data_type=data_type, observation_id=owner, **span)
    for bad in set(before).symmetric_difference(db.all(known, ids=ids)):
        span_us = bad.start_us, bad.stop_us
        owners = {bad.observation_id} if bad.observation_id else _owners(db, *span_us)
        for kind in batch.configuration.enabled:
            if any((bad.data_type or name).lower() == name.lower() for name in kind.inputs):
                _touch_reader(batch, kind, owners, [span_us], ("bad_time", bad.id))


def _owners(db: Database, start: int, stop: int) -> set[int]:
    """The observations of a span, with those whose data reach into it, and 0 for none."""
    sql = "SELECT observation_id FROM track WHERE stop_us > :start AND start_us < :stop"
    during = (each.id for each in knowledge.observations_during(db, start, stop))
    return {0, *during, *db.column(sql, start=start, stop=stop)}


def _touch_reader(
    batch: Batch,
    kind: AnalysisType,
    observation_ids: Iterable[int],
    spans: Sequence[Span],
    source: Source,
    row_count: int = 1,
) -> None:
    if kind.starts_on == "alert":
        batch.touch_events(kind, spans, source)
    elif kind.starts_on == "data":
        for scope in map(observation_scope, observation_ids):
            batch.agenda.touch(kind, scope, spans, source, row_count)
    else:
        _touch_post_analysis(batch, kind, observation_ids, spans, source)


def _touch_post_analysis(
    batch: Batch,
    kind: AnalysisType,
    observation_ids: Iterable[int],
    spans: Sequence[Span],
    source: Source,
) -> None:
    """One that also reads data. Its windows are those of the types that it builds on."""
    roots = batch.configuration.roots(kind)
    offsets = sorted(each for root in roots if root.starts_on == "alert" for each in root.windows)
    batch.touch_events(replace(kind, windows=tuple(offsets)), spans, source)
    if roots := [root for root in roots if root.starts_on == "data"]:
        start = spans[0][0] - max(root.window or 0 for root in roots)
        is_cumulative = any(root.windowing == "cumulative" for root in roots)
        stop = ALWAYS[1] if is_cumulative else spans[-1][1] + kind.lookback
        for scope in map(observation_scope, observation_ids):
            anchors = batch.view(kind, scope).anchor_before(start), stop
            batch.agenda.touch(kind, scope, [anchors], source)
