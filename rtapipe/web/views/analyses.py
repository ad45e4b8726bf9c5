"""Lists of analyses.

Most indexes hold only the analyses that have ended, so a page is merged from several queries, each
of which reads one index. `+ 0`, a leading `+` and COALESCE keep a planner from the others.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field, field_validator

from rtapipe.errors import unknown
from rtapipe.logic.agenda import event_scope, observation_scope
from rtapipe.model import Database, Row
from rtapipe.model.vocabulary import STATES, UNFINISHED
from rtapipe.web.views.records import ENDED, LARGEST_ID, Record, record, require

_RECENT = 3000
_BATCH, _LINES = 10_000, 1000
_KEYS = {"id": "id", "tstart": "start_us", "significance": "significance"}
_SELECT = """SELECT a.id, a.analysis_type, a.state, a.is_current, a.event_id, a.trigger_id,
        a.observation, a.start_us, a.stop_us, a.source_name, a.ra_deg, a.dec_deg, a.emin, a.emax,
        a.partial, a.origin, e.is_test, e.is_retracted, a.attempts, a.reason, a.outcome,
        a.significance, a.result_values
    FROM analysis a LEFT JOIN event e ON e.id = a.event_id WHERE a.id IN :ids"""


class Filters(BaseModel, extra="forbid"):  # a misspelt filter must not select everything
    analysis_type: str | None = None
    state: str | None = None
    trigger_id: str | None = None
    observation: str | None = None
    event_id: int | None = Field(default=None, ge=0, le=LARGEST_ID)
    observation_id: int | None = Field(default=None, ge=0, le=LARGEST_ID)
    superseded: bool = Field(default=False, description="Include superseded analyses.")
    sort: Literal["id", "tstart", "significance"] = Field(
        default="id", description="`significance` lists only the results that have one."
    )
    ascending: bool = False
    after: int | None = Field(default=None, ge=1, le=LARGEST_ID, description="From `next`.")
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


def listing(db: Database, filters: Filters) -> Record:
    """A page. `next` holds the parameters that change for the following one."""
    limit = filters.limit
    ids = first(db, filters, limit + 1)
    following = {"after": ids[limit - 1]} if ids[limit:] else None
    return {"items": summaries(db, ids[:limit]), "next": following}


def everything(db: Database, filters: Filters) -> Iterator[list[Record]]:
    """All that match, a batch at a time."""
    while ids := first(db, filters, _BATCH):
        for start in range(0, len(ids), _LINES):
            yield summaries(db, ids[start : start + _LINES])
        filters = filters.model_copy(update={"after": ids[-1]})


def summaries(db: Database, ids: Sequence[int]) -> list[Record]:
    """In the order given, with only the values that are no lists or tables."""
    found = {}
    for row in map(record, db.all(_SELECT, ids=ids)):
        values = json.loads(row.pop("result_values") or "{}")
        row["values"] = {k: v for k, v in values.items() if not isinstance(v, list | dict)}
        found[row["id"]] = row
    return [found[each] for each in ids]


def first(db: Database, filters: Filters, count: int) -> list[int]:
    """The ids that come first, of all that match."""
    search = _Search(db, filters, count)
    scopes, state, name = search.scopes, filters.state, filters.analysis_type
    is_rare_state = state not in (None, "", "succeeded")
    if filters.sort == "id" and scopes is None and not (name or is_rare_state):
        return search.merged(search.walk("1 = 1"))
    if filters.sort == "id" and not filters.ascending:  # what is common is among the latest rows
        low = (filters.after or db.next_id("analysis")) - _RECENT
        if len(found := search.walk("id >= :low", low=low)) == count:
            return search.merged(found)
    if scopes is None and is_rare_state:
        return search.merged(search.sift("state = :state"))
    found = search.sift("state IN :states", states=UNFINISHED)
    if scopes is not None:
        current = [0, 1] if filters.superseded else [1]
        found += search.sift(f"scope IN :scopes AND is_current IN :ages AND {ENDED}", ages=current)
        return search.merged(found)
    ended = "" if filters.sort == "significance" else f" AND {ENDED}"
    for each in [name] if name else _types(db):
        found += search.walk(f"analysis_type = :name{ended}", name=each)
    return search.merged(found)


class _Search:
    def __init__(self, db: Database, filters: Filters, count: int) -> None:
        self._db, self._filters, self._count = db, filters, count
        self._key = key = _KEYS[filters.sort]
        self.scopes = _scopes(db, filters)
        self._parameters = filters.model_dump() | {"scopes": self.scopes}
        beyond, past = ">" if filters.ascending else "<", "id {0} :after"
        if filters.after and key != "id":
            self._parameters["key"] = getattr(require(db, "analysis", filters.after), key)
            past = f"{key} {{0}}= :key AND ({key} {{0}} :key OR {past})"
        self._past = f" AND {past.format(beyond)}" if filters.after else ""

    def walk(self, index: str, **more: Any) -> list[Row]:
        """Along an index that is in the order wanted, until there are enough."""
        return self._ask(index + self._past, "", "COALESCE({}, '')", more)

    def sift(self, index: str, **more: Any) -> list[Row]:
        """Through all that an index finds."""
        return self._ask(index + self._past.replace(" id ", " id + 0 "), " + 0", "+{}", more)

    def merged(self, rows: list[Row]) -> list[int]:
        rows = sorted(set(map(tuple, rows)), reverse=not self._filters.ascending)
        return [number for _, number in rows[: self._count]]

    def _ask(self, where: str, unindexed: str, plain: str, more: dict[str, Any]) -> list[Row]:
        filters = self._filters
        tests = {
            f"{plain.format('scope')} IN :scopes": self.scopes is not None,
            f"{plain.format('state')} = :state": filters.state,
            "+analysis_type = :analysis_type": filters.analysis_type,
            "observation = :observation": filters.observation and _names_a_scope(filters),
            "+is_current = 1": not filters.superseded,
            "significance IS NOT NULL": self._key == "significance",
        }
        where += "".join(f" AND {sql}" for sql, wanted in tests.items() if wanted)
        way = "ASC" if filters.ascending else "DESC"
        order = ", ".join(f"{name}{unindexed} {way}" for name in dict.fromkeys((self._key, "id")))
        sql = f"SELECT {self._key}, id FROM analysis WHERE {where} ORDER BY {order}"
        return self._db.all(f"{sql} LIMIT {self._count}", **self._parameters | more)


def _types(db: Database) -> Iterator[str]:
    """Of the analyses that have ended: a type's history outlives it."""
    sql = f"""SELECT analysis_type FROM analysis WHERE analysis_type > :name AND {ENDED}
        ORDER BY analysis_type LIMIT 1"""
    name = ""
    while name := db.value(sql, name=name):
        yield name


def _names_a_scope(filters: Filters) -> bool:
    return bool(filters.trigger_id) or (filters.event_id, filters.observation_id) != (None, None)


def _scopes(db: Database, filters: Filters) -> list[str] | None:
    """Those that meet every filter."""
    choices = []
    if filters.event_id is not None:
        choices.append({event_scope(filters.event_id)})
    if filters.observation_id is not None:
        choices.append({observation_scope(filters.observation_id)})
    if filters.trigger_id:
        sql = "SELECT id FROM event WHERE trigger_id = :id"
        choices.append(set(map(event_scope, db.column(sql, id=filters.trigger_id))))
    if filters.observation and not _names_a_scope(filters):
        sql = "SELECT id FROM known_observation WHERE name = :name"
        choices.append(set(map(observation_scope, db.column(sql, name=filters.observation))))
    return sorted(set.intersection(*choices)) if choices else None
