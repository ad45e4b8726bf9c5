"""Removing old job folders. Nothing in the database changes."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from rtapipe import times
from rtapipe.client.pipeline import Pipeline
from rtapipe.errors import InputError
from rtapipe.model import Database

_PAGE = 5000

# A parent's folder is kept as long as that of its post-analysis, which for a whole observation
# does not exist until the observation has a stop.
_JOBS = f"""SELECT j.id, j.directory, EXISTS (
        SELECT 1 FROM analysis_type_parent link WHERE link.parent = a.analysis_type AND (
            EXISTS (SELECT 1 FROM known_observation o
                WHERE o.name = a.observation AND o.stop_us IS NULL)
            OR EXISTS (SELECT 1 FROM analysis post
                WHERE post.scope = a.scope AND post.analysis_type = link.analysis_type
                AND post.anchor IN (0, a.anchor) AND COALESCE(post.ended_us, :before) >= :before)
        )) AS is_needed
    FROM job j JOIN analysis a ON a.id = j.analysis_id
    WHERE j.id > :after AND a.ended_us < :before ORDER BY j.id LIMIT {_PAGE}"""


@dataclass
class Pruned:
    folders: int = 0
    bytes: int = 0
    kept_for_post_analyses: int = 0
    problems: list[str] = field(default_factory=list)


def prune(pipeline: Pipeline, days: float, *, dry_run: bool = False) -> Pruned:
    """Remove the job folders of analyses that ended more than `days` ago."""
    if not 0 <= days <= 36_500:
        raise InputError(f"the age is {days:g} days; it must be from 0 to 36500")
    pruned, jobs = Pruned(), pipeline.own.jobs.resolve()
    for directory, is_needed in _old_jobs(pipeline.db, times.now() - times.micros(days * 86_400)):
        folder = Path(os.path.normpath(jobs / directory))
        if jobs not in folder.parents or not folder.is_dir():
            continue
        if is_needed:
            pruned.kept_for_post_analyses += 1
            continue
        try:
            size = _size(folder)
            if not dry_run:
                shutil.rmtree(folder)
        except OSError as error:
            pruned.problems.append(f"cannot remove {folder}: {error.strerror or error}")
        else:
            pruned.folders += 1
            pruned.bytes += size
    return pruned


def _old_jobs(db: Database, before: int) -> Iterator[tuple[str, bool]]:
    after = 0
    while rows := db.all(_JOBS, after=after, before=before):
        yield from ((row.directory, bool(row.is_needed)) for row in rows)
        after = rows[-1].id


def _size(folder: Path) -> int:
    walk = os.walk(folder)
    return sum(os.lstat(f"{root}/{name}").st_size for root, _, names in walk for name in names)
