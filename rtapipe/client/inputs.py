"""Telling a pipeline about notices and data. Each function runs inside a transaction."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any

from rtapipe import times
from rtapipe.alerts import Notice
from rtapipe.client import files
from rtapipe.errors import InputError, unknown
from rtapipe.logic import rows
from rtapipe.model import Database

Time = str | datetime

MAPS_FOLDER = "skymaps"
# MariaDB refuses a statement of over 16 MiB, and escaping may double the bytes in one.
MAX_ROW_BYTES = 6 * 2**20

_NOTICE_COLUMNS = (
    *("instrument", "trigger_id", "notice_type", "role", "ra_deg", "dec_deg", "error_deg"),
    *("radius90_deg", "far_hz", "skymap_uri", "precedence", "is_retraction", "fingerprint"),
)


def text(time: Time | None) -> str | None:
    return None if time is None else times.iso(times.parse(time))


def canonical(db: Database, table: str, name: str) -> str:
    """A name as its table spells it."""
    found = db.value(f"SELECT name FROM {table} WHERE name = :name", name=name)
    if found is None:
        known = db.column(f"SELECT name FROM {table}")
        raise InputError(unknown(table.replace("_", " "), name, known))
    return str(found)


def add_row(db: Database, table: str, **values: Any) -> int:
    """Insert the values that are given, and check their times."""
    row_id = db.insert(table, **{key: value for key, value in values.items() if value is not None})
    check_row(db, table, row_id)
    return row_id


def check_row(db: Database, table: str, row_id: int) -> None:
    rows.TIMES[table](db.one(f"SELECT * FROM {table} WHERE id = :id", id=row_id))


def add_notice(
    db: Database, notice: Notice, maps: Path, origin: str, feed: str | None = None
) -> int | None:
    """Return the new row's id, or None for a copy of a notice that is there already."""
    row = notice_row(notice, maps)
    row_id = db.insert_new("science_alert", "fingerprint", **row, origin=origin)
    if row_id:
        content, path = row_or_file(notice.raw, maps.parent)
        db.insert("science_alert_payload", id=row_id, content=content)
        if feed or path:
            db.insert("science_alert_source", id=row_id, feed=feed, path=path)
    elif notice.skymap_bytes:  # the first copy may only have linked to the map
        db.execute(
            """UPDATE science_alert SET skymap_uri = :uri
            WHERE fingerprint = :fingerprint AND COALESCE(skymap_uri, 'http') LIKE 'http%'""",
            uri=row["skymap_uri"],
            fingerprint=notice.fingerprint,
        )
    return row_id


def notice_row(notice: Notice, maps: Path) -> dict[str, Any]:
    """A notice's columns in `science_alert`. An embedded map becomes a file, for tools to open."""
    if notice.event_time is None and not notice.is_retraction:
        raise InputError(notice.details.get("problem") or "the notice gives no event time")
    row = {column: getattr(notice, column) for column in _NOTICE_COLUMNS}
    for column in ("event_time", "issued_at"):
        instant = getattr(notice, column)
        row[column] = None if instant is None else times.iso(instant)
    if notice.skymap_bytes:
        row["skymap_uri"] = str(files.keep(notice.skymap_bytes, maps, ".fits"))
    return row | {"details": json.dumps(notice.details)}


def row_or_file(raw: bytes, home: Path) -> tuple[bytes, str | None]:
    """The bytes for a row or, if they are too many, the path of a file that holds them."""
    if len(raw) <= MAX_ROW_BYTES:
        return raw, None
    return b"", str(files.keep(raw, home / "notices"))
