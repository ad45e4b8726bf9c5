"""Messages from feeds: storing them whatever they hold, and parsing stored bytes again."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

from rtapipe import alerts, times
from rtapipe.alerts import NotAnAlert, Notice
from rtapipe.client import inputs
from rtapipe.errors import InputError
from rtapipe.logic.rules.coverage import digest
from rtapipe.model import Database, Row

Outcome = Literal["stored", "copies", "unreadable", "ignored"]

_REASON_LENGTH = 500
_REFUSALS = (ValueError, TypeError, OverflowError)  # a message's fault, and not the database's


@dataclass(frozen=True)
class Message:
    """Bytes from a feed, and what the parser made of them."""

    raw: bytes
    parsed: Notice | InputError

    @classmethod
    def parse(cls, raw: bytes) -> "Message":
        try:
            return cls(raw, _without_local_map(alerts.parse(raw)))
        except InputError as error:
            return cls(raw, error)
        except Exception as error:  # a fault in the parser must not stop a feed
            return cls(raw, InputError(f"the parser failed: {error!r}"))


def is_url(uri: str | None) -> bool:
    return bool(re.match(r"https?://", uri or "", re.IGNORECASE))


def _without_local_map(notice: Notice) -> Notice:
    """A stranger may link to a map, but not point the pipeline at a file of this host."""
    if notice.skymap_uri is None or is_url(notice.skymap_uri):
        return notice
    problem = f"its sky map is no HTTP(S) URL, and was left out: {notice.skymap_uri[:200]}"
    return replace(notice, skymap_uri=None, details={"problem": problem} | notice.details)


def store(
    db: Database, messages: Sequence[Message], home: Path, feed: str, origin: str
) -> list[Outcome]:
    """Inside a transaction, keep each message once, as an alert or as unreadable."""
    outcomes: list[Outcome] = []
    for are_plain, group in groupby(messages, _is_plain):
        run = list(group)
        together = are_plain and len(run) > 1 and _store_together(db, run, home, feed, origin)
        outcomes += together or [_store_one(db, each, home, feed, origin) for each in run]
    return outcomes


def _is_plain(message: Message) -> bool:
    notice = message.parsed
    is_small = len(message.raw) <= inputs.MAX_ROW_BYTES
    return isinstance(notice, Notice) and is_small and not notice.skymap_bytes


def _store_together(
    db: Database, messages: list[Message], home: Path, feed: str, origin: str
) -> list[Outcome] | None:
    """A backlog in a few statements, since each costs a round trip. None if one is refused."""
    notices = [each.parsed for each in messages if isinstance(each.parsed, Notice)]
    find = "SELECT fingerprint, id FROM science_alert WHERE fingerprint IN :keys"
    known = dict(db.all(find, keys=[notice.fingerprint for notice in notices]))
    new: dict[str, Notice] = {}
    for notice in notices:
        if notice.fingerprint not in known:
            new.setdefault(notice.fingerprint, notice)
    db.run("SAVEPOINT together")
    try:
        rows = [inputs.notice_row(notice, home / inputs.MAPS_FOLDER) for notice in new.values()]
        db.insert_many("science_alert", [row | {"origin": origin} for row in rows])
        ids = db.all(find, keys=new)
        payloads = [{"id": row_id, "content": new[key].raw} for key, row_id in ids]
        db.insert_many("science_alert_payload", payloads)
        db.insert_many("science_alert_source", [{"id": row.id, "feed": feed} for row in ids])
        for notice in new.values():
            ask_for_map(db, notice)
    except _REFUSALS:
        db.run("ROLLBACK TO SAVEPOINT together")
        return None
    return ["stored" if new.get(notice.fingerprint) is notice else "copies" for notice in notices]


def _store_one(db: Database, message: Message, home: Path, feed: str, origin: str) -> Outcome:
    try:
        return _add(db, message, home, feed, origin)
    except _REFUSALS as error:
        content, path = inputs.row_or_file(message.raw, home)
        db.insert_new(
            "unreadable_notice",
            "digest",
            feed=feed,
            digest=hashlib.sha256(message.raw).hexdigest(),
            reason=reason(error),
            origin=origin,
            at_us=times.now(),
            path=path,
            content=content,
        )
        return "unreadable"


def reason(error: Exception) -> str:
    """An error's text, which may quote anything, in a form that a row can hold."""
    return str(error)[:_REASON_LENGTH].encode(errors="backslashreplace").decode()


def _add(db: Database, message: Message, home: Path, feed: str, origin: str) -> Outcome:
    notice = message.parsed
    if isinstance(notice, NotAnAlert):
        return "ignored"
    if isinstance(notice, InputError):
        raise notice
    if not inputs.add_notice(db, notice, home / inputs.MAPS_FOLDER, origin, feed):
        return "copies"
    ask_for_map(db, notice)
    return "stored"


def ask_for_map(db: Database, notice: Notice) -> str | None:
    """Allow the map that a notice links to to be fetched, and return the key of its row."""
    if notice.skymap_bytes or not (notice.skymap_uri and is_url(notice.skymap_uri)):
        return None
    key, now = digest(notice.skymap_uri), times.now()
    row = {"uri": notice.skymap_uri, "uri_digest": key, "asked_us": now, "due_us": now}
    if not db.insert_new("sky_map_fetch", "uri_digest", **row):
        db.execute(
            """UPDATE sky_map_fetch SET asked_us = :now, due_us = :now, attempts = 0
            WHERE uri_digest = :key AND path IS NULL""",
            now=now,
            key=key,
        )
    return key


def reparse(db: Database, home: Path) -> dict[str, int]:
    """Parse every stored message again, one to a transaction, and count what became of them."""
    counts = Counter(dict.fromkeys(("unchanged", "corrected", "recovered", "unreadable"), 0))
    for row_id in db.column("SELECT id FROM science_alert_payload ORDER BY id"):
        row = db.one(
            """SELECT a.*, p.content, s.feed, s.path FROM science_alert a
            JOIN science_alert_payload p ON p.id = a.id
            LEFT JOIN science_alert_source s ON s.id = a.id WHERE a.id = :id""",
            id=row_id,
        )
        try:
            counts["corrected" if row and _correct(db, row, home) else "unchanged"] += 1
        except (InputError, OSError):  # the alert stands as it was first read
            counts["unreadable"] += 1
    for row_id in db.column("SELECT id FROM unreadable_notice ORDER BY id"):
        if row := db.one("SELECT * FROM unreadable_notice WHERE id = :id", id=row_id):
            counts["recovered" if _recover(db, row, home) else "unreadable"] += 1
    return dict(counts)


def _bytes_of(row: Row) -> bytes:
    return Path(row.path).read_bytes() if row.path else bytes(row.content)


def _correct(db: Database, row: Row, home: Path) -> bool:
    notice = alerts.parse(_bytes_of(row))
    notice = _without_local_map(notice) if row.feed else notice
    columns: dict[str, Any] = inputs.notice_row(notice, home / inputs.MAPS_FOLDER)
    if row.skymap_uri and not (is_url(row.skymap_uri) or notice.skymap_bytes):
        del columns["skymap_uri"]  # a copy brought the map itself
    if db.one("SELECT id FROM science_alert WHERE fingerprint = :key", key=notice.fingerprint):
        del columns["fingerprint"]
    changes = {name: value for name, value in columns.items() if value != getattr(row, name)}
    if changes:
        with db.transaction():
            db.update("science_alert", [row.id], **changes)
            if row.feed and "skymap_uri" in changes:
                ask_for_map(db, notice)
    return bool(changes)


def _recover(db: Database, row: Row, home: Path) -> bool:
    try:
        message = Message.parse(_bytes_of(row))
        with db.transaction():
            _add(db, message, home, row.feed, row.origin)
            db.execute("DELETE FROM unreadable_notice WHERE id = :id", id=row.id)
    except (InputError, OSError) as error:
        db.update("unreadable_notice", [row.id], reason=reason(error))
        return False
    return True
