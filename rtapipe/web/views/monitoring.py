"""Queues, running jobs, where the time goes and what goes wrong."""

import re
from collections import defaultdict

from rtapipe import times
from rtapipe.client import Pipeline, Status
from rtapipe.model import Database
from rtapipe.model.vocabulary import DEFAULT_QUEUE, UNFINISHED
from rtapipe.web.views import analyses
from rtapipe.web.views.records import Record, records

TIMED, GROUPED = 2000, 1000  # the latest analyses, and the latest failures
STAGES = {
    "inputs": "a.ready_us - a.created_us",
    "queue": "j.queued_us - a.ready_us",
    "start": "j.started_us - j.queued_us",
    "run": "j.ended_us - j.started_us",
    "store": "a.ended_us - j.ended_us",
}
_PARTICULARS = re.compile(r"/[^\s'\",]*[^\s'\",:]|(?<![\w.])[-+]?\d[\d.:T+eZ-]*(?<![.:])")


def detail(pipeline: Pipeline, status: Status) -> Record:
    db = pipeline.db
    jobs = db.all(
        """SELECT a.id, a.analysis_type, a.state, a.queue, a.trigger_id, a.observation, a.origin,
            e.is_test, j.host, j.slurm_id, j.started_us
        FROM analysis a JOIN job j ON j.id = a.job_id LEFT JOIN event e ON e.id = a.event_id
        WHERE a.state IN ('running', 'suspended') ORDER BY j.started_us LIMIT 200"""
    )
    return {
        "queues": queues(pipeline, status),
        "jobs": records(jobs),
        "stages": stages(db),
        "errors": errors(db),
        "heartbeats": [*filter(None, [status.manager]), *status.feeds],
        "data": status.data,
        "unreadable": status.unreadable,
        "unfetched_maps": status.unfetched_maps,
        "set_aside": status.set_aside,
    }


def queues(pipeline: Pipeline, status: Status) -> list[Record]:
    found: dict[str, Record] = {
        name: {"name": name, "mode": queue.mode, "slots": queue.slots}
        | {"workers": status.queues.get(name)}
        | dict.fromkeys(UNFINISHED, 0)
        for name, queue in pipeline.settings.queues.items()
    }
    sql = "SELECT state, queue, COUNT(*) FROM analysis WHERE state IN :states GROUP BY state, queue"
    for state, queue, count in pipeline.db.all(sql, states=UNFINISHED):
        found.get(queue.lower(), found[DEFAULT_QUEUE])[state] += count
    return list(found.values())


def stages(db: Database) -> list[Record]:
    """Seconds in each stage, by type, over the latest jobs."""
    spans = ", ".join(f"{sql} AS {name}_us" for name, sql in STAGES.items())
    rows = db.all(
        f"""SELECT a.analysis_type, {spans}
        FROM job j JOIN analysis a ON a.id = j.analysis_id AND a.job_id = j.id
        WHERE j.id >= :first AND a.outcome IS NOT NULL""",
        first=db.next_id("job") - TIMED,
    )
    by_type = defaultdict(list)
    for row in rows:
        by_type[row.analysis_type].append(row[1:])
    return [
        {"analysis_type": name, "count": len(own)}
        | dict(zip(STAGES, map(_spread, zip(*own, strict=True)), strict=True))
        for name, own in sorted(by_type.items())
    ]


def _spread(micros: tuple[int | None, ...]) -> Record:
    known = sorted([each for each in micros if each is not None])
    shares = {"median_s": 0.5, "p95_s": 0.95}
    return {
        name: max(known[int(share * len(known))], 0) / times.SECOND if known else None
        for name, share in shares.items()
    }


def errors(db: Database) -> list[Record]:
    """Failures that stand. Those that differ only in paths and numbers have one cause."""
    rows = db.all(
        """SELECT id, analysis_type, reason, ended_us FROM analysis
        WHERE id IN :ids ORDER BY id DESC""",
        ids=analyses.first(db, analyses.Filters(state="failed"), GROUPED),
    )
    groups = defaultdict(list)
    for row in rows:
        groups[row.analysis_type, _PARTICULARS.sub("#", row.reason or "")].append(row)
    return [
        {"count": len(own), **records(own[:1])[0]}
        for own in sorted(groups.values(), key=len, reverse=True)[:50]
    ]
