"""Taking in notices: each joins its event, which the alert-started types then look at."""

import json
from typing import Any

from rtapipe.alerts.origins import world
from rtapipe.errors import InputError
from rtapipe.logic import detections, knowledge, news, rows, sweeping
from rtapipe.logic.agenda import Source, event_scope, set_aside
from rtapipe.logic.batch import Batch
from rtapipe.logic.rules.coverage import digest
from rtapipe.logic.rules.events import REAL, Event, Notice, follows
from rtapipe.logic.rules.types import ALWAYS
from rtapipe.model import Database, Row, lineage


def take_alerts(batch: Batch, ids: list[int]) -> None:
    sql = """SELECT a.*, n.event_id FROM science_alert a LEFT JOIN notice n ON n.id = a.id
        WHERE a.id IN :ids ORDER BY a.id"""
    for row in batch.db.all(sql, ids=ids):
        try:
            _take_alert(batch, row, _read(batch, row))
        except InputError as error:
            set_aside(batch.db, ("science_alert", row.id), error)


def take_sky_maps(batch: Batch, ids: list[int]) -> None:
    sql = "SELECT MAX(id) AS id, event_id FROM notice WHERE sky_map_id IN :ids GROUP BY event_id"
    for row in batch.db.all(sql, ids=ids):
        _revise(batch, row.event_id, ("science_alert", row.id))


def _read(batch: Batch, row: Row) -> Notice:
    time, issued = rows.alert_times(row)
    types = json.loads(row.lineage or "[]")
    if not isinstance(types, list):
        raise InputError("lineage must be a JSON list of analysis types")
    sender = row.instrument.strip()
    if not (known := batch.configuration.instruments.get(sender.lower())):
        batch.db.insert_new("instrument", "name", name=sender)
    return Notice(
        id=row.id,
        instrument=known.name if known else sender,
        notice_type=row.notice_type,
        role=row.role.strip().lower(),
        time_us=time,
        issued_us=issued,
        ra_deg=row.ra_deg,
        dec_deg=row.dec_deg,
        error_deg=row.error_deg,
        radius90_deg=row.radius90_deg,
        far_hz=row.far_hz,
        sky_map_id=_sky_map_id(batch, row) if row.skymap_uri else None,
        precedence=row.precedence,
        is_retraction=bool(row.is_retraction),
        origin=row.origin.lower(),
        detected_by=row.detected_by,
        lineage=tuple(sorted({str(name).lower() for name in [*types, row.detected_by] if name})),
    )


def sky_map_key(uri: str, alert_id: int) -> str:
    """A file or URL can hold new content under one name, so each notice has its own reading."""
    return digest(f"{uri} {alert_id}")


def _sky_map_id(batch: Batch, alert: Row) -> int:
    batch.has_errands, uri = True, alert.skymap_uri
    state = "remote" if "://" in uri and not uri.startswith("file://") else "local"
    key = sky_map_key(uri, alert.id)
    row = batch.db.one("SELECT id, state FROM sky_map WHERE uri_digest = :key", key=key)
    if row is None:
        return batch.db.insert("sky_map", uri=uri, uri_digest=key, state=state)
    if row.state == "failed":
        batch.db.update("sky_map", [row.id], state=state, error=None)
    return int(row.id)


def _take_alert(batch: Batch, row: Row, notice: Notice) -> None:
    db, source = batch.db, ("science_alert", row.id)
    identity = {
        "trigger_group": batch.configuration.trigger_group(notice.instrument),
        "trigger_id": row.trigger_id.strip(),
        "is_test": notice.role != REAL,
    }
    event_id = db.value(
        """SELECT id FROM event WHERE trigger_id = :trigger_id AND trigger_group = :trigger_group
        AND is_test = :is_test AND origin IN :origins""",
        **identity,
        origins=world(notice.origin),
    )
    new = None
    if event_id is None:
        new = Event(0, row.trigger_id.strip(), [notice])
        event_id = new.id = db.insert(
            "event", **identity, **_summary(db, new), received_us=batch.now
        )
    if row.event_id is not None:  # the row was edited
        db.execute("DELETE FROM notice WHERE id = :id", id=row.id)
    types = json.dumps(notice.lineage) if notice.lineage else None
    db.insert("notice", **notice._asdict() | {"lineage": types}, event_id=event_id)
    details = json.loads(row.details or "{}") if notice.detected_by else None
    if isinstance(details, dict) and "unconfirmed" in details:  # by the pipeline that forwarded it
        db.update("event", [event_id], unconfirmed=bool(details["unconfirmed"]))
    if new:
        if notice.detected_by and detections.is_unconfirmed(db, new.trigger_id):
            db.update("event", [event_id], unconfirmed=True)  # before its alert was read
        # A live search, which has no way to ask for errands, may have left news of its detection.
        batch.has_errands |= news.of_event(db, event_id) or bool(notice.detected_by)
        _follow(batch, new, source)
    else:
        _revise(batch, event_id, source)
    if row.event_id not in (None, event_id):
        _revise(batch, row.event_id, source)


def _revise(batch: Batch, event_id: int, source: Source) -> None:
    event = knowledge.event(batch.db, event_id)
    summary = _summary(batch.db, event) if event.notices else {"notices": 0, "time_us": None}
    was_noted = news.of_event(batch.db, event_id)  # its time may move away from its neighbours
    batch.db.update("event", [event_id], **summary)
    batch.has_errands |= was_noted or news.of_event(batch.db, event_id)
    if event.is_retracted or not event.notices:
        sweeping.retract(batch, event_id)
    is_internal = summary.get("detected_by")
    if event.is_retracted or (is_internal and lineage.retracted_elsewhere(batch.db, event_id)):
        detections.pass_on_retraction(batch, event_id)
    _follow(batch, event, source)


def _follow(batch: Batch, event: Event, source: Source) -> None:
    scope = event_scope(event.id)
    batch.scopes[scope] = knowledge.Scope(scope, event=event)
    for kind in batch.configuration.on_alert:
        if follows(kind, event):
            batch.agenda.touch(kind, scope, [ALWAYS], source)


def _summary(db: Database, event: Event) -> dict[str, Any]:
    """The columns of `event` that its notices decide."""
    latest = event.latest() or event.trigger
    rated = event.latest(lambda notice: notice.far_hz is not None)
    summary: dict[str, Any] = {
        "instrument": event.trigger.instrument,
        "detected_by": event.trigger.detected_by,
        "role": latest.role,
        "notice_type": latest.notice_type,
        "notices": len(event.notices),
        "time_us": event.time,
        "far_hz": rated and rated.far_hz,
        "origin": event.origin,
        "is_retracted": event.is_retracted,
    }
    place: tuple[float | None, ...] | None = None
    best_map = None
    for notice in event.by_position():
        sky_map = notice.sky_map_id and db.one(
            "SELECT id, uri, peak_ra_deg, peak_dec_deg FROM sky_map WHERE id = :id",
            id=notice.sky_map_id,
        )
        is_read = sky_map and sky_map.peak_ra_deg is not None
        best_map = sky_map if is_read else best_map or sky_map  # until then, an older one serves
        if notice.ra_deg is not None:
            place = notice.ra_deg, notice.dec_deg, notice.error_deg, notice.radius90_deg
        elif sky_map and is_read:
            place = sky_map.peak_ra_deg, sky_map.peak_dec_deg, None, None
        if place:
            break
    columns = "ra_deg", "dec_deg", "error_deg", "radius90_deg"
    summary |= zip(columns, place or (None,) * 4, strict=True)
    summary["sky_map_id"], summary["skymap_uri"] = best_map[:2] if best_map else (None, None)
    return summary
