"""Whether the pipeline is well: a few checks, each with a level."""

from dataclasses import dataclass
from typing import Literal

from rtapipe import times
from rtapipe.client import Pipeline, Status
from rtapipe.model import Database
from rtapipe.web.formats import counted, duration
from rtapipe.web.views import analyses
from rtapipe.web.views.records import Record

Level = Literal["well", "idle", "warning", "down"]

LATE_S = 600  # of data, while their observation goes on
_MOST_FAILURES = 1000


@dataclass(frozen=True)
class Check:
    name: str
    level: Level
    value: str
    note: str


def checks(pipeline: Pipeline, status: Status) -> list[Check]:
    db = pipeline.db
    return [
        _manager(status),
        _feeds(status),
        _data(data_delays(db)),
        _workers(status),
        _failures(db),
        _set_aside(status),
        *_undelivered(db),
    ]


def _manager(status: Status) -> Check:
    unread = f"{counted(status.inbox, 'row')} unread" if status.inbox else ""
    if (beat := status.manager) is None:
        return Check("Manager", "down", "Stopped", unread or "start it with rtapipe run")
    if not beat.alive:
        return Check("Manager", "down", "Silent", f"last heard {duration(beat.age_s)} ago")
    return Check("Manager", "well", "Running", unread or f"on {beat.detail.get('host')}")


def _feeds(status: Status) -> Check:
    if not status.feeds:
        return Check("Feeds", "idle", "None", "no feed is running")
    unwell = [f"{f.name}: {f.detail['warning']}" for f in status.feeds if "warning" in f.detail]
    value = f"{len(status.feeds) - len(unwell)} of {len(status.feeds)} well"
    note = "; ".join(unwell) or ", ".join(feed.name for feed in status.feeds)
    return Check("Feeds", "warning" if unwell else "well", value, note)


def data_delays(db: Database) -> list[Record]:
    """By data type, the age of the end of its coverage, and whether an observation awaits more."""
    rows = db.all(
        """SELECT d.name, t.stop_us, o.id IS NOT NULL AND o.stop_us IS NULL AS is_open,
            (SELECT origin FROM coverage c WHERE c.track_id = t.id ORDER BY start_us DESC LIMIT 1)
        FROM data_type d JOIN track t ON t.id = (SELECT id FROM track
            WHERE data_type = d.name ORDER BY stop_us DESC LIMIT 1)
        LEFT JOIN known_observation o ON o.id = t.observation_id ORDER BY t.stop_us"""
    )
    return [
        {
            "data_type": name,
            "delay_s": max(times.now() - stop, 0) / times.SECOND,
            "is_awaited": bool(is_open) and origin == "live",
        }
        for name, stop, is_open, origin in rows
    ]


def _data(delays: list[Record]) -> Check:
    if not delays:
        return Check("Data delay", "idle", "No data", "none has been notified")
    if awaited := [each for each in delays if each["is_awaited"]]:
        level: Level = "warning" if awaited[0]["delay_s"] > LATE_S else "well"
        note = f"{awaited[0]['data_type']}, while observing"
        return Check("Data delay", level, duration(awaited[0]["delay_s"]), note)
    newest = delays[-1]
    level = "idle" if newest["delay_s"] > LATE_S else "well"
    return Check("Data delay", level, duration(newest["delay_s"]), f"newest: {newest['data_type']}")


def _workers(status: Status) -> Check:
    counts = status.analyses
    waiting = counts["runnable"] + counts["queued"] + counts["suspended"]
    note = f"{waiting:,} queued, {counts['pending']:,} await inputs"
    is_served = status.manager and status.manager.alive
    level: Level = "well" if is_served else "warning" if waiting else "idle"
    return Check("Workers", level, f"{counts['running']:,} running", note)


def _failures(db: Database) -> Check:
    ids = analyses.newest(db, analyses.Filters(state="failed"), _MOST_FAILURES)
    sql = "SELECT COUNT(*) FROM analysis WHERE id IN :ids AND ended_us > :since"
    count = db.value(sql, ids=ids, since=times.now() - times.DAY)
    value = f"{count:,}{'+' * (count == _MOST_FAILURES)}" if count else "None"
    return Check("Failures", "warning" if count else "well", value, "in the last 24 h")


def _set_aside(status: Status) -> Check:
    if status.set_aside:
        note = status.set_aside[0].reason
        return Check("Set aside", "warning", counted(status.set_aside_count, "row"), note)
    if status.unreadable:
        latest = status.unreadable[0]
        level: Level = "warning" if times.now() - times.parse(latest.at) < times.DAY else "idle"
        return Check("Set aside", level, f"{status.unreadable_count:,} unreadable", latest.reason)
    return Check("Set aside", "well", "None", "every row could be used")


def _undelivered(db: Database) -> list[Check]:
    errors = db.column("SELECT error FROM outbox WHERE due_us >= 0 AND error IS NOT NULL LIMIT 999")
    return [Check("Messages", "warning", f"{len(errors)} stuck", errors[0])] if errors else []
