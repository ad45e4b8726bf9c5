"""Watching a folder. It is scanned, since no notification tells of files written over NFS."""

import asyncio
import fcntl
import hashlib
import logging
import os
import signal
import stat
import sys
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import NamedTuple

from rtapipe import times
from rtapipe.chains import Chain
from rtapipe.chains.support import in_thread
from rtapipe.client.received import reason
from rtapipe.errors import InputError
from rtapipe.feeds.feed import Feed
from rtapipe.feeds.settings import FolderSettings
from rtapipe.intervals import Span
from rtapipe.model import Database
from rtapipe.science.readers import open_data

log = logging.getLogger(__name__)

_UNFINISHED = (".part", ".partial", ".tmp", ".filepart", "~")
_AT_ONCE = 100
_SCAN_SHARE = 0.1  # of one core, however large the folder

Stamp = tuple[int, int]  # size, and time of the last change


class Found(NamedTuple):
    path: Path
    stamp: Stamp
    span: Span | None = None
    error: str | None = None


def chains(feed: Feed, settings: FolderSettings) -> list[Chain]:
    watcher = Watcher(feed, settings)
    return [Chain("files", _read_all, watcher.notify, source=watcher.complete_files)]


class Watcher:
    def __init__(self, feed: Feed, settings: FolderSettings) -> None:
        self._feed, self._settings = feed, settings
        self._folder = (feed.pipeline.home / Path(settings.path).expanduser()).resolve()
        self._done: dict[str, Stamp] = {}
        self._settling: dict[Path, tuple[Stamp, float]] = {}

    async def complete_files(self) -> AsyncIterator[list[Found]]:
        sql = "SELECT path_digest, size, modified_ns FROM feed_file WHERE feed = :feed"
        rows = await self._feed.call(lambda db: db.all(sql, feed=self._feed.name))
        self._done = {key: (size, modified) for key, size, modified in rows}
        while True:
            begun = time.monotonic()
            found = await in_thread(self._scan)
            pause = (time.monotonic() - begun) / _SCAN_SHARE
            for first in range(0, len(found), _AT_ONCE):
                self._feed.heard()
                yield found[first : first + _AT_ONCE]
            await asyncio.sleep(max(pause, min(self._settings.settle_s / 4, 0.25)))

    def _scan(self) -> list[Found]:
        """The new or changed files that have stayed as they are for `settle_s`, oldest first."""
        is_there = self._folder.is_dir() and os.access(self._folder, os.R_OK | os.X_OK)
        self._feed.trouble("folder", None if is_there else f"cannot read {self._folder}")
        before, self._settling, found = self._settling, {}, []
        for path in self._folder.glob(self._settings.pattern) if is_there else ():
            stamp = _stamp(path)
            if not stamp or self._done.get(_key(path)) == stamp or self._is_temporary(path):
                continue
            earlier, since = before.get(path, (None, 0.0))
            self._settling[path] = stamp, since if earlier == stamp else time.monotonic()
            is_settled = earlier == stamp and time.monotonic() - since >= self._settings.settle_s
            if is_settled and not _is_being_written(path):
                found.append(Found(path, stamp))
        return sorted(found, key=lambda each: (each.stamp[1], each.path))

    def _is_temporary(self, path: Path) -> bool:
        parts = path.relative_to(self._folder).parts
        return any(part.startswith(".") or part.lower().endswith(_UNFINISHED) for part in parts)

    async def notify(self, files: list[Found]) -> None:
        await self._feed.store(lambda db: [self._record(db, each) for each in files])
        for each in files:
            self._done[_key(each.path)] = each.stamp
            self._feed.counts["unreadable" if each.error else "files"] += 1
            if each.error:
                log.warning("%s", each.error)

    def _record(self, db: Database, found: Found) -> None:
        key = {"feed": self._feed.name, "path_digest": _key(found.path)}
        this = "FROM feed_file WHERE feed = :feed AND path_digest = :path_digest"
        row = db.one(f"SELECT * {this}", **key)
        if row and (row.size, row.modified_ns) == found.stamp:
            return
        version = row.version if row else None
        if found.span:
            version = 0 if version is None else version + 1
            self._feed.notify(db, self._settings.data_type, found.span, str(found.path), version)
        db.execute(f"DELETE {this}", **key)
        db.insert(
            "feed_file",
            **key,
            path=os.fsencode(found.path).decode(errors="replace"),
            size=found.stamp[0],
            modified_ns=found.stamp[1],
            version=version,
            failed_us=times.now() if found.error else None,
            error=found.error,
        )


async def _read_all(files: list[Found]) -> list[Found]:
    return await in_thread(lambda: list(map(_read, files)))


def _read(found: Found) -> Found:
    try:
        str(found.path).encode()  # a name that is not UTF-8 fits in no row
        start, stop = open_data(found.path).span
        if stop <= start:
            raise InputError(f"{found.path} spans no time")
        return found._replace(span=(start, stop))
    except InputError as error:
        return found._replace(error=reason(error))
    except Exception as error:  # one strange file must not stop the feed
        return found._replace(error=reason(InputError(f"{found.path}: {error!r}")))


def _key(path: Path) -> str:
    return hashlib.blake2b(os.fsencode(path), digest_size=16).hexdigest()


def _stamp(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None


def _is_being_written(path: Path) -> bool:
    """Linux refuses a read lease on a file that is open for writing. Only its owner may ask."""
    if sys.platform != "linux":
        return False
    try:
        with path.open("rb") as file:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # the default signal would end us
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
