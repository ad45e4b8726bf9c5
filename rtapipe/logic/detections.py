"""Detections: those that agree are one event, which each type raises once as an internal alert."""

import json
import logging
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from rtapipe import sky, times
from rtapipe.alerts.origins import world
from rtapipe.job import Detection
from rtapipe.logic import news
from rtapipe.logic.batch import Batch
from rtapipe.logic.rules.coverage import digest
from rtapipe.logic.rules.events import REAL
from rtapipe.model import Database, Row
from rtapipe.model.vocabulary import INTERNAL_INSTRUMENT

log = logging.getLogger(__name__)

# Detections agree if they are this close in time, and within their errors, or this, on the sky.
SLACK = 2 * times.SECOND
STEADY_SLACK = 3600 * times.SECOND
LEAST_SEPARATION_DEG = 0.1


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
    near = _near(db, finder, start, stop)
    earlier = next((row for row in near if _agrees(row, found)), None)
    trigger_id = earlier.trigger_id if earlier else _new_trigger_id(db, start)
    kin = db.all("SELECT * FROM detection WHERE trigger_id = :id ORDER BY id", id=trigger_id)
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
    if kin:
        _mark_event(db, trigger_id, unconfirmed=False)
        if all(row.unconfirmed for row in kin):
            _forward_mark(db, trigger_id, unconfirmed=False)
    if all(row.detected_by.lower() != finder.name.lower() for row in kin):
        _raise_alert(db, finder, found, trigger_id, kin[0].start_us if kin else start)
    return str(trigger_id)


def _near(db: Database, finder: Finder, start: int, stop: int) -> list[Row]:
    """Detections at that time. A source that fills its window is no burst but stays, so for one
    also the located detections of the hours around it and of the observations that go on."""
    sql = "SELECT * FROM detection WHERE stop_us >= :start AND start_us <= :stop"
    if 0 < finder.searched <= 2 * (stop - start):
        sql += f"""
            UNION SELECT * FROM detection WHERE ra_deg IS NOT NULL
                AND stop_us >= :start - {STEADY_SLACK} AND start_us <= :stop + {STEADY_SLACK}
            UNION SELECT * FROM detection WHERE observation = :observation AND ra_deg IS NOT NULL
            UNION SELECT d.* FROM known_observation o JOIN detection d ON d.observation = o.name
            WHERE (o.stop_us >= :start OR o.stop_us IS NULL) AND o.start_us <= :stop
                AND d.ra_deg IS NOT NULL"""
    rows = db.all(sql, start=start - SLACK, stop=stop + SLACK, observation=finder.observation)
    return sorted(row for row in rows if _world(row) == _world(finder))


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


def _raise_alert(
    db: Database, finder: Finder, found: Detection, trigger_id: str, time: int
) -> None:
    details = {
        "significance": found.significance,
        "duration_s": found.duration_s,
        "name": found.name,
    }
    alert: dict[str, Any] = {
        "instrument": INTERNAL_INSTRUMENT,
        "trigger_id": trigger_id,
        "event_time": times.iso(time),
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


def _forward_mark(db: Database, trigger_id: str, *, unconfirmed: bool) -> None:
    """Tell the pipelines that got the alert."""
    sql = "SELECT DISTINCT recipient FROM outbox WHERE trigger_id = :id AND channel = 'pipeline'"
    mark = {"trigger_id": trigger_id, "unconfirmed": unconfirmed}
    _forward(db, db.column(sql, id=trigger_id), mark)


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
            _mark_event(db, trigger_id, unconfirmed=True)
            _forward_mark(db, trigger_id, unconfirmed=True)
            log.warning("%s is unconfirmed: analysis %d no longer stands", trigger_id, analysis_id)


def is_unconfirmed(db: Database, trigger_id: str) -> bool:
    sql = "SELECT MIN(unconfirmed) FROM detection WHERE trigger_id = :id"
    return bool(db.value(sql, id=trigger_id))


def _mark_event(db: Database, trigger_id: str, *, unconfirmed: bool) -> None:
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
