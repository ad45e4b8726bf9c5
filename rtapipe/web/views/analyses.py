"""Lists of analyses. An index for each filter would slow every alert, so there are few to use."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field, field_validator

from rtapipe.errors import unknown
from rtapipe.logic.agenda import event_scope, observation_scope
from rtapipe.model import Database
from rtapipe.model.vocabulary import STATES
from rtapipe.web.formats import is_number
from rtapipe.web.views.records import LARGEST_ID, SIGNIFICANCE, Record, record

MOST_SORTED = 10_000
_RECENT = 3000
_ORDERS = {
    "id": "a.id",
    "analysis_type": "a.analysis_type",
    "state": "a.state",
    "tstart": "a.start_us",
    "significance": SIGNIFICANCE,
}
_SELECT = """SELECT a.id, a.analysis_type, a.state, a.is_current, a.event_id, a.trigger_id,
        a.observation, a.start_us, a.stop_us, a.source_name, a.ra_deg, a.dec_deg, a.emin, a.emax,
        a.partial, a.origin, e.is_test, e.is_retracted, a.attempts, a.reason, a.result_values
    FROM analysis a LEFT JOIN event e ON e.id = a.event_id WHERE a.id IN :ids"""


class Filters(BaseModel, extra="forbid"):  # a misspelt filter must not select everything
    analysis_type: str | None = None
    state: str | None = None
    trigger_id: str | None = None
    observation: str | None = None
    event_id: int | None = Field(default=None, ge=0, le=LARGEST_ID)
    superseded: bool = Field(default=False, description="Include superseded analyses.")
    sort: Literal["id", "analysis_type", "state", "tstart", "significance"] = Field(
        default="id",
        description=f"Any order but newest first takes the newest {MOST_SORTED} matches.",
    )
    ascending: bool = False
    before: int | None = Field(default=None, ge=1, le=LARGEST_ID, description="Only lower ids.")
    offset: int = Field(default=0, ge=0, le=MOST_SORTED, description="Pages through a sorted list.")
    limit: int = Field(default=50, ge=1, le=1000)
    pipeline: str | None = None

    @field_validator("analysis_type", "trigger_id", "observation")
    @classmethod
    def _trimmed(cls, text: str | None) -> str | None:
        return text and text.strip()

    @field_validator("state")
    @classmethod
    def _is_a_state(cls, state: str | None) -> str | None:
        if state and state.lower() not in STATES:
            raise ValueError(unknown("state", state, STATES))
        return state and state.lower()


def listing(db: Database, filters: Filters, scope: str | None = None) -> Record:
    """A page. `next` holds the parameters that change for the following one."""
    search, limit = _Search(db, filters, scope), filters.limit
    before = filters.before or db.next_id("analysis")
    if filters.sort == "id" and not filters.ascending:
        ids = search.newest(before, limit + 1)
        following = {"before": ids[limit - 1]} if ids[limit:] else None
        return {"items": summaries(db, ids[:limit]), "next": following, "is_cut": False}
    among = search.newest(before, MOST_SORTED + 1)
    order, way = _ORDERS[filters.sort], "ASC" if filters.ascending else "DESC"
    key = (
        f"COALESCE({order}, 1e300)"
        if filters.sort == "significance" and filters.ascending
        else order
    )
    ids = db.column(
        f"""SELECT a.id FROM analysis a WHERE a.id IN :ids ORDER BY {key} {way}, a.id DESC
        LIMIT {limit + 1} OFFSET {filters.offset}""",
        ids=among[:MOST_SORTED],
    )
    following = {"offset": filters.offset + limit, "before": before} if ids[limit:] else None
    is_cut = len(among) > MOST_SORTED
    return {"items": summaries(db, ids[:limit]), "next": following, "is_cut": is_cut}


def newest(db: Database, filters: Filters, count: int) -> list[int]:
    return _Search(db, filters, None).newest(db.next_id("analysis"), count)


def everything(db: Database, filters: Filters) -> Iterator[list[Record]]:
    """All that match, newest first, a batch at a time."""
    search, before = _Search(db, filters, None), filters.before or db.next_id("analysis")
    while ids := search.newest(before, MOST_SORTED):
        for first in range(0, len(ids), 1000):
            yield summaries(db, ids[first : first + 1000])
        before = ids[-1]


def summaries(db: Database, ids: Sequence[int]) -> list[Record]:
    """In the order given, with only the values that are no lists or tables."""
    found = {}
    for row in map(record, db.all(_SELECT, ids=ids)):
        values = json.loads(row.pop("result_values") or "{}")
        row["values"] = {k: v for k, v in values.items() if not isinstance(v, list | dict)}
        row["significance"] = value if is_number(value := values.get("significance")) else None
        found[row["id"]] = row
    return [found[each] for each in ids]


class _Search:
    def __init__(self, db: Database, filters: Filters, scope: str | None) -> None:
        self._db, self._filters = db, filters
        self._scopes = [scope] if scope else _scopes(db, filters)
        # COALESCE keeps the planner from an index: the methods below choose one.
        conditions = {
            "COALESCE(scope, '') IN :scopes": self._scopes is not None,
            "COALESCE(state, '') = :state": filters.state,
            "analysis_type = :analysis_type": filters.analysis_type,
            "observation = :observation": filters.observation,
            "is_current = 1": not filters.superseded,
        }
        self._where = "".join(f" AND {sql}" for sql, wanted in conditions.items() if wanted)
        self._parameters: dict[str, Any] = filters.model_dump() | {"scopes": self._scopes}

    def newest(self, before: int, count: int) -> list[int]:
        """What is common is found among the latest rows; what is rare, through an index."""
        index = self._index()
        after = max(before - max(_RECENT, count * 3 // 2), 0) if index else 0
        found = self._matching("id >= :low AND id < :high", count, low=after, high=before)
        batch = count
        while index and len(found) < count and after > 1:
            batch *= 4
            ids = self._db.column(
                f"SELECT id FROM analysis WHERE {index} AND id + 0 < :high "
                f"ORDER BY id + 0 DESC LIMIT {batch}",
                **self._parameters | {"scopes": self._every_scope(), "high": after},
            )
            found += self._matching("id IN :ids", count - len(found), ids=ids)
            after = ids[-1] if len(ids) == batch else 0
        return found

    def _matching(self, among: str, count: int, **parameters: Any) -> list[int]:
        sql = f"SELECT id FROM analysis WHERE {among}{self._where} ORDER BY id DESC LIMIT {count}"
        return self._db.column(sql, **self._parameters, **parameters)

    def _index(self) -> str | None:
        filters = self._filters
        if self._scopes is None and filters.state not in (None, "", "succeeded"):
            return "state = :state"
        if filters.analysis_type:
            return "scope IN :scopes AND analysis_type = :analysis_type"
        return None if self._scopes is None else "scope IN :scopes"

    def _every_scope(self) -> list[str]:
        """The only index that holds the type begins with the scope."""
        if self._scopes is not None or self._index() == "state = :state":
            return self._scopes or []
        observations = [0, *self._db.column("SELECT id FROM known_observation")]
        events = range(1, self._db.next_id("event"))
        return [*map(event_scope, events), *map(observation_scope, observations)]


def _scopes(db: Database, filters: Filters) -> list[str] | None:
    if filters.event_id is not None:
        return [event_scope(filters.event_id)]
    if filters.trigger_id:
        sql = "SELECT id FROM event WHERE trigger_id = :id"
        return list(map(event_scope, db.column(sql, id=filters.trigger_id)))
    if filters.observation:
        sql = "SELECT id FROM known_observation WHERE name = :name"
        return list(map(observation_scope, db.column(sql, name=filters.observation)))
    return None
