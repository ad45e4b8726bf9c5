"""Lists of analyses. Most indexes hold only those that have ended, so a page merges a few."""

import json
from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel, Field, field_validator

from rtapipe.client.analyses import LARGEST_ID, event_scopes, observation_scopes
from rtapipe.errors import choice
from rtapipe.logic.agenda import event_scope, observation_scope
from rtapipe.model import Database
from rtapipe.model.hints import through
from rtapipe.model.vocabulary import STATES, UNFINISHED
from rtapipe.web.views.records import ENDED, Record, record, require

_BATCH, _LINES = 10_000, 1000
_KEYS = {"id": "id", "tstart": "start_us", "significance": "significance"}
_INDEXES = {
    "id": "analysis_by_type",
    "tstart": "analysis_by_start",
    "significance": "analysis_by_significance",
}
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
        return state and choice("state", state, STATES)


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
    key, scopes = _KEYS[filters.sort], _scopes(db, filters)
    way, past = ("ASC", ">") if filters.ascending else ("DESC", "<")
    tests = {
        "is_current IN (0, 1)" if filters.superseded else "is_current = 1": True,
        "scope IN :scopes": scopes is not None,
        "state = :state": filters.state,
        "analysis_type = :analysis_type": filters.analysis_type,
        "observation = :observation": filters.observation and _names_a_scope(filters),
        "significance IS NOT NULL": key == "significance",
        f"{key} {past}= :last": filters.after,
        f"({key} {past} :last OR ({key} = :last AND id {past} :after))": filters.after,
    }
    where = " AND ".join(sql for sql, applies in tests.items() if applies)
    order = ", ".join(f"{name} {way}" for name in dict.fromkeys((key, "id")))
    last = filters.after and getattr(require(db, "analysis", filters.after), key)
    shared = filters.model_dump() | {"scopes": scopes, "last": last, "unfinished": UNFINISHED}
    rows = {
        tuple(row)
        for index, test, value in _ways(db, filters, scopes)
        for row in db.all(
            f"""SELECT {key}, id FROM analysis {through(db, index)} WHERE {test} AND {where}
            ORDER BY {order} LIMIT {count}""",
            **shared,
            value=value,
        )
    }
    return [number for _, number in sorted(rows, reverse=not filters.ascending)[:count]]


def _ways(
    db: Database, filters: Filters, scopes: list[str] | None
) -> Iterator[tuple[str | None, str, str | None]]:
    """Indexes that together hold every match, each with a test and its value."""
    state, name = filters.state, filters.analysis_type
    is_common = state in (None, "", "succeeded")
    is_plain = filters.sort == "id" and is_common and not name
    if is_plain and scopes is None:
        yield None, "1 = 1", None
        return
    if filters.sort != "significance" and (not state or state in UNFINISHED):
        yield "analysis_by_turn", "state IN :unfinished", None
    if state in UNFINISHED:
        return
    if scopes is not None and is_plain:
        yield from (("analysis_by_scope", f"scope = :value AND {ENDED}", each) for each in scopes)
    elif scopes is not None:
        yield "analysis_by_outcome", ENDED, None
    elif not is_common:
        yield "analysis_by_mishap", f"state <> 'succeeded' AND {ENDED}", None
    else:
        for each in [name] if name else _types(db):
            yield _INDEXES[filters.sort], f"analysis_type = :value AND {ENDED}", each


def _types(db: Database) -> Iterator[str]:
    """Of the analyses that have ended: a type's history outlives it."""
    sql = f"""SELECT analysis_type FROM analysis {through(db, "analysis_by_type")}
        WHERE analysis_type > :name AND {ENDED} ORDER BY analysis_type LIMIT 1"""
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
        choices.append(event_scopes(db, filters.trigger_id))
    if filters.observation and not _names_a_scope(filters):
        choices.append(observation_scopes(db, filters.observation))
    return sorted(set.intersection(*choices)) if choices else None
