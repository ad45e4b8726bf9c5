"""How a pipeline is doing."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from rtapipe import times
from rtapipe.model import Database
from rtapipe.model.vocabulary import STATES

SILENCE_S = 15  # three missed heartbeats
_SHOWN = 20


@dataclass(frozen=True)
class Heartbeat:
    name: str
    alive: bool
    age_s: float
    detail: dict[str, Any]


@dataclass(frozen=True)
class SetAside:
    table: str
    row_id: int | None
    reason: str
    at: datetime


@dataclass(frozen=True)
class Event:
    instrument: str
    trigger_id: str
    time: datetime | None
    role: str
    origin: str
    retracted: bool
    unconfirmed: bool


@dataclass(frozen=True)
class Status:
    manager: Heartbeat | None  # None if it stopped in good order, or never ran
    feeds: list[Heartbeat]
    analyses: dict[str, int]  # by state, superseded ones included
    inbox: int  # rows that the manager has yet to read
    undelivered: int  # messages in the outbox
    set_aside_count: int
    set_aside: list[SetAside]  # the latest
    events: list[Event]  # the latest


def read(db: Database) -> Status:
    beats = {}
    for row in db.all("SELECT * FROM heartbeat ORDER BY name"):
        age = max(times.now() - row.at_us, 0) / times.SECOND
        beats[row.name] = Heartbeat(row.name, age < SILENCE_S, age, json.loads(row.detail))
    return Status(
        manager=beats.pop("manager", None),
        feeds=list(beats.values()),
        analyses=count_by_state(db),
        inbox=db.value("SELECT COUNT(*) FROM inbox"),
        undelivered=db.value("SELECT COUNT(*) FROM outbox WHERE due_us IS NOT NULL"),
        set_aside_count=db.value("SELECT COUNT(*) FROM set_aside"),
        set_aside=[
            SetAside(row.kind, row.row_id, row.reason, times.to_datetime(row.at_us))
            for row in db.all(f"SELECT * FROM set_aside ORDER BY id DESC LIMIT {_SHOWN}")
        ],
        events=[
            Event(
                row.instrument,
                row.trigger_id,
                None if row.time_us is None else times.to_datetime(row.time_us),
                row.role,
                row.origin,
                bool(row.is_retracted),
                bool(row.unconfirmed),
            )
            for row in db.all("SELECT * FROM event ORDER BY id DESC LIMIT 5")
        ],
    )


def count_by_state(db: Database) -> dict[str, int]:
    """Analyses are numbered in order and never deleted, so the many successes need no counting."""
    others = [state for state in STATES if state != "succeeded"]
    sql = """SELECT state, COUNT(*) FROM analysis WHERE state IN :states GROUP BY state
        UNION ALL SELECT 'succeeded', COALESCE(MAX(id), 0) FROM analysis"""
    counts = dict.fromkeys(STATES, 0) | dict(db.all(sql, states=others))
    counts["succeeded"] -= sum(counts[state] for state in others)
    return counts
