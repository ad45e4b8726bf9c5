"""Delivering the outbox, at least once, with retries that survive restarts."""

import json
import logging
from typing import Any

from rtapipe import times
from rtapipe.errors import RtapipeError
from rtapipe.model import Database, open_pipeline
from rtapipe.settings import PipelineSettings, Settings

log = logging.getLogger(__name__)

_LONGEST_BACK_OFF_S = 60


def deliver(db: Database, settings: Settings, sender: PipelineSettings) -> int | None:
    """Send what is due, and return when to come back."""
    unreachable: dict[str, RtapipeError] = {}
    for row in db.all("SELECT * FROM outbox WHERE due_us <= :now ORDER BY id", now=times.now()):
        try:
            if row.recipient in unreachable:
                raise unreachable[row.recipient]
            _forward(json.loads(row.content), sender, settings.pipeline(row.recipient))
        except RtapipeError as error:
            unreachable[row.recipient] = error
            log.warning("cannot reach %s: %s", row.recipient, error)
            due = times.now() + times.micros(min(2**row.attempts, _LONGEST_BACK_OFF_S))
            db.update("outbox", [row.id], attempts=row.attempts + 1, error=str(error), due_us=due)
        else:
            db.update("outbox", [row.id], error=None, due_us=None)
    due_us: int | None = db.value("SELECT MIN(due_us) FROM outbox")
    return due_us


def _forward(alert: dict[str, Any], sender: PipelineSettings, target: PipelineSettings) -> None:
    """The fingerprint makes a second delivery harmless."""
    with open_pipeline(target) as db, db.transaction():
        renamed = alert | {"trigger_id": f"{sender.name}-{alert['trigger_id']}"}
        db.insert_new("science_alert", "fingerprint", **renamed)
