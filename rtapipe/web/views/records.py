"""Rows as the API spells them, and what the views share."""

import functools
import threading
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from rtapipe import times
from rtapipe.model import Database, Row
from rtapipe.web.site import Missing

Record = dict[str, Any]
T = TypeVar("T")

LARGEST_ID = 2**63 - 1
_TIMES = {"start_us": "tstart", "stop_us": "tstop", "time_us": "time", "at_us": "at"}
_FLAGS = ("partial", "unconfirmed", "enabled", "overdue")


@functools.cache
def _column(name: str) -> tuple[str, Callable[[Any], Any] | None]:
    if name.endswith("_us"):
        return _TIMES.get(name, f"{name[:-3]}_at"), times.iso
    return name, bool if name.startswith("is_") or name in _FLAGS else None


def record(row: Row) -> Record:
    """Instants become UTC text, and flags true or false."""
    return {
        name: convert(value) if convert and value is not None else value
        for (name, convert), value in zip(map(_column, row._fields), row, strict=True)
    }


def records(rows: Iterable[Row]) -> list[Record]:
    return list(map(record, rows))


def require(db: Database, table: str, row_id: int) -> Row:
    if row := db.one(f"SELECT * FROM {table} WHERE id = :id", id=row_id):
        return row
    raise Missing(f"there is no {table.removeprefix('known_')} {row_id}")


def paged(items: list[Record], limit: int) -> Record:
    """From up to one item more than a page holds, newest first."""
    return {"items": items[:limit], "before": items[limit - 1]["id"] if items[limit:] else None}


def value_of(name: str) -> str:
    """SQL for one of an analysis's values, as text. True is `1` or `true`, by dialect."""
    return f"CAST(JSON_EXTRACT(a.result_values, '$.{name}') AS CHAR)"


SIGNIFICANCE = f"NULLIF({value_of('significance')}, 'null') + 0e0"  # SQL, to sort by


def as_number(text: str | None) -> float | None:
    try:
        return float(text) if text and text[-1].isdigit() else None
    except ValueError:
        return None


class Memo:
    """Keeps the latest answers. A key must name all that its answer depends on."""

    def __init__(self, size: int) -> None:
        self._size, self._lock = size, threading.Lock()
        self._answers: dict[Hashable, Any] = {}

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            answer: T | None = self._answers.pop(key, None)
        if answer is None:
            answer = compute()
        with self._lock:
            self._answers[key] = answer
            if len(self._answers) > self._size:
                del self._answers[next(iter(self._answers))]
        return answer
