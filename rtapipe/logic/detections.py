"""Detections: those that agree are one event, which each type raises once as an internal alert."""

import json
import logging
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from rtapipe import sky, times
from rtapipe.alerts.origins import world
from rtapipe.job import Detection
from rtapipe.logic import news
from rtapipe.logic.batch import Batch
from rtapipe.logic.rules.coverage import digest
from rtapipe.logic.rules.events import REAL
from rtapipe.model import Database, Row, lineage
from rtapipe.model.vocabulary import INTERNAL_INSTRUMENT

log = logging.getLogger(__name__)

# Detections agree if they are this close in time, and within their errors, or this, on the sky.
SLACK = 2 * times.SECOND
STEADY_SLACK = 3600 * times.SECOND
LEAST_SEPARATION_DEG = 0.1
_FIRST_SIGHTINGS = 8


class Finder(NamedTuple):
    """Who made a detection: an analysis, or a live search."""

    name: str
    analysis_id: int | None = None
    observation: str | None = None
    role: str = REAL
    origin: str = "live"
    lineage: Sequence[str] = ()  # the types that led to it
    forwards: Sequence[str] = ()  # other pipelines to tell
    searched: int = 0  # the length of its analysis


def record(db: Database, finder: Finder, found: Detection) -> str:
    """Store a detection, inside an exclusive transaction, and return its trigger id."""
    start, stop = found.time, found.time + times.micros(found.duration_s or 0)
    near = (row for row in _near(db, finder, found) if _world(row) == _world(finder))
    earlier = next((row for row in near if _agrees(row, found)), None)
    trigger_id = earlier.trigger_id if earlier else _new_trigger_id(db, start)
    was_lost, is_raised = is_unconfirmed(db, trigger_id), _first(db, trigger_id, finder.name)
    detection_id = db.insert(
        "detection",
        trigger_id=trigger_id,
        analysis_id=finder.analysis_id,
        detected_by=finder.name,
        observation=finder.observation,
        role=finder.role,
        origin=finder.origin,
        start_us=start,
        stop_us=stop,
        ra_deg=found.ra_deg,
        dec_deg=found.dec_deg,
        error_deg=found.error_deg,
        significance=found.significance,
        far_hz=found.far_hz,
        name=found.name,
    )
    news.of_detection(db, detection_id)
    if was_lost:
        _mark(db, trigger_id, unconfirmed=False)
    if not is_raised:
        _raise_alert(db, finder, found, trigger_id)
    return str(trigger_id)


def _first(db: Database, trigger_id: str, name: str | None = None) -> Row | None:
    """An event's first detection, or the first by one type."""
    sql = """SELECT start_us FROM detection WHERE trigger_id = :id
        AND (:name IS NULL OR detected_by = :name) ORDER BY id LIMIT 1"""
    return db.one(sql, id=trigger_id, name=name)


def _near(db: Database, finder: Finder, found: Detection) -> Iterator[Row]:
    """Detections at that time. A source that fills its window is no burst but stays, so for one
    also the located detections of the hours around it and of the observations that go on."""
    length = times.micros(found.duration_s or 0)
    values: dict[str, Any] = {"start": found.time - SLACK, "stop": found.time + length + SLACK}
    sql = "SELECT * FROM detection WHERE stop_us >= :start AND start_us <= :stop"
    if found.dec_deg is not None and 0 < finder.searched <= 2 * length:
        reach = (found.error_deg or 0) + LEAST_SEPARATION_DEG
        values |= {"observation": finder.observation, "dec": found.dec_deg, "reach": reach}
        close = "ABS(d.dec_deg - :dec) <= COALESCE(d.error_deg, 0) + :reach"
        own = f"SELECT * FROM detection d WHERE observation = :observation AND {close}"
        # Its first sightings here nearly always agree, and the rest are then never read.
        yield from db.all(f"{own} ORDER BY id LIMIT {_FIRST_SIGHTINGS}", **values)
        sql += f"""
            UNION {own} UNION SELECT * FROM detection d WHERE {close}
                AND stop_us >= :start - {STEADY_SLACK} AND start_us <= :stop + {STEADY_SLACK}
            UNION SELECT d.* FROM known_observation o JOIN detection d ON d.observation = o.name
            WHERE (o.stop_us >= :start OR o.stop_us IS NULL) AND o.start_us <= :stop AND {close}"""
    yield from sorted(db.all(sql, **values))


def _world(found: Row | Finder) -> tuple[bool, tuple[str, ...]]:
    return found.role == REAL, world(found.origin)


def _agrees(earlier: Row, found: Detection) -> bool:
    if earlier.ra_deg is None or found.ra_deg is None or found.dec_deg is None:
        stop = found.time + times.micros(found.duration_s or 0)
        agree = earlier.start_us <= stop + SLACK and found.time - SLACK <= earlier.stop_us
        if (earlier.ra_deg is None) != (found.ra_deg is None):
            # A map of a long window must not swallow every burst inside it.
            length = (
                stop - found.time if found.ra_deg is None else earlier.stop_us - earlier.start_us
            )
            agree = agree and abs(earlier.start_us - found.time) <= SLACK + length
        return bool(agree)
    reach = max((earlier.error_deg or 0) + (found.error_deg or 0), LEAST_SEPARATION_DEG)
    return sky.separation_deg(earlier.ra_deg, earlier.dec_deg, found.ra_deg, found.dec_deg) <= reach


def _new_trigger_id(db: Database, time: int) -> str:
    return f"{times.to_datetime(time):%Y%m%dT%H%M%S}-{db.next_id('detection')}"


def _raise_alert(db: Database, finder: Finder, found: Detection, trigger_id: str) -> None:
    first = _first(db, trigger_id)
    assert first
    details = {
        "significance": found.significance,
        "duration_s": found.duration_s,
        "name": found.name,
        "retracted_parent": lineage.retracted_parent(db, trigger_id) if finder.forwards else None,
    }
    alert: dict[str, Any] = {
        "instrument": INTERNAL_INSTRUMENT,
        "trigger_id": trigger_id,
        "event_time": times.iso(first.start_us),
        "notice_type": "detection",
        "role": finder.role,
        "ra_deg": found.ra_deg,
        "dec_deg": found.dec_deg,
        "error_deg": found.error_deg and min(found.error_deg, 180),
        "far_hz": found.far_hz,
        "origin": finder.origin,
        "detected_by": finder.name,
        "lineage": json.dumps(sorted({finder.name, *finder.lineage})),
        "details": json.dumps({key: value for key, value in details.items() if value is not None}),
        "fingerprint": digest(f"{trigger_id} {finder.name} {times.now()}"),
    }
    db.insert("science_alert", **alert)
    log.info("%s raised the internal alert %s", finder.name, trigger_id)
    _forward(db, finder.forwards, alert)


def pass_on_retraction(batch: Batch, event_id: int) -> None:
    """Tell the pipelines that got what followed from an event."""
    if any(kind.forwards for kind in batch.configuration.types.values()):
        for trigger_id in lineage.led_to(batch.db, event_id):
            if parent := lineage.retracted_parent(batch.db, trigger_id):
                _forward_mark(batch.db, trigger_id, retracted_parent=parent)
                batch.has_errands = True


def _forward_mark(db: Database, trigger_id: str, **mark: object) -> None:
    """Tell the pipelines that got the alert."""
    sql = "SELECT DISTINCT recipient FROM outbox WHERE trigger_id = :id AND channel = 'pipeline'"
    _forward(db, db.column(sql, id=trigger_id), {"trigger_id": trigger_id, **mark})


def _forward(db: Database, pipelines: Sequence[str], content: dict[str, Any]) -> None:
    for pipeline in pipelines:
        now = times.now()
        db.insert(
            "outbox",
            channel="pipeline",
            recipient=pipeline,
            trigger_id=content["trigger_id"],
            content=json.dumps(content),
            created_us=now,
            due_us=now,
        )


def withdraw(batch: Batch, analyses: Sequence[Row]) -> None:
    """These have stopped being current, and no result will take their place."""
    for analysis in analyses:
        if analysis.state == "succeeded":
            review(batch, analysis.id, [])


def review(batch: Batch, analysis_id: int, confirmed: Collection[str]) -> None:
    """An analysis has been superseded: mark those of its detections that did not come again."""
    db = batch.db
    sql = "SELECT id, trigger_id FROM detection WHERE analysis_id = :id"
    found = {row.trigger_id: row.id for row in db.all(sql, id=analysis_id)}
    for trigger_id in sorted(found.keys() - confirmed):
        # Its predecessors' detections stood on this one.
        db.update(
            "detection",
            db.column(
                """SELECT d.id FROM detection d JOIN analysis a ON a.id = d.analysis_id
                WHERE d.trigger_id = :trigger_id AND a.is_current = 0""",
                trigger_id=trigger_id,
            ),
            unconfirmed=True,
        )
        if is_unconfirmed(db, trigger_id):
            news.of_detection(db, found[trigger_id])
            batch.has_errands = True
            _mark(db, trigger_id, unconfirmed=True)
            log.warning("%s is unconfirmed: analysis %d no longer stands", trigger_id, analysis_id)


def is_unconfirmed(db: Database, trigger_id: str) -> bool:
    sql = "SELECT id FROM detection WHERE trigger_id = :id"
    stands = db.one(f"{sql} AND unconfirmed = 0 LIMIT 1", id=trigger_id)
    return not stands and bool(db.one(f"{sql} LIMIT 1", id=trigger_id))


def _mark(db: Database, trigger_id: str, *, unconfirmed: bool) -> None:
    _forward_mark(db, trigger_id, unconfirmed=unconfirmed)
    event_ids = db.column(
        """SELECT id FROM event WHERE trigger_id = :trigger_id
        AND trigger_group = :group AND unconfirmed <> :unconfirmed""",
        unconfirmed=unconfirmed,
        trigger_id=trigger_id,
        group=INTERNAL_INSTRUMENT,
    )
    db.update("event", event_ids, unconfirmed=unconfirmed)
    for event_id in event_ids:
        news.of_event(db, event_id)
