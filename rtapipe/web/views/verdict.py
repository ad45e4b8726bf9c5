"""What became of an event, in one line. It claims no more than the tools have said."""

import json
import math
from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from rtapipe.logic.agenda import event_scope
from rtapipe.model import Database, Row
from rtapipe.model.vocabulary import UNFINISHED
from rtapipe.web import formats
from rtapipe.web.formats import counted, is_number, show, sigma
from rtapipe.web.views.records import SIGNIFICANCE, Memo, value_of

Code = Literal[
    "retracted", "detected", "unconfirmed", "waiting", "nothing_seen", "analysed", "failed",
    "not_observed", "cancelled", "not_followed",
]  # fmt: skip

_LEADING = f"""SELECT a.id FROM analysis a WHERE a.scope = :scope AND a.analysis_type = :name
    AND a.is_current = 1 AND a.result_values IS NOT NULL
    ORDER BY COALESCE({value_of("detected")}, '') IN ('1', 'true') DESC,
        COALESCE({value_of("observed")}, '') IN ('0', 'false'), {SIGNIFICANCE} DESC LIMIT 1"""

_NOT_REAL = ("replay", "injected", "drill")

_memo = Memo(2000)


@dataclass(frozen=True)
class Verdict:
    code: Code
    title: str
    text: str
    analysis_id: int | None = None  # the one that it rests on


class Best(NamedTuple):
    """A type's leading result. They sort by what matters most."""

    detected: bool
    observed: bool
    significance: float
    has_verdict: bool
    id: int
    analysis_type: str


@dataclass(frozen=True)
class Tally:
    states: Counter[str]  # of the current analyses
    best: list[Best]  # one for each type, the leading first
    version: str  # changes when the results do


def tally(db: Database, event_id: int) -> Tally:
    scope = event_scope(event_id)
    rows = db.all(
        """SELECT state, COUNT(*) AS size, MAX(ended_us) AS ended FROM analysis
        WHERE scope = :scope AND is_current = 1 GROUP BY state""",
        scope=scope,
    )
    states = Counter({row.state: row.size for row in rows})
    version = next((f"{row.size}-{row.ended}" for row in rows if row.state == "succeeded"), "")
    best = _memo.get((db.label, scope, version), lambda: _best(db, scope)) if version else []
    return Tally(states, best, version)


def _best(db: Database, scope: str) -> list[Best]:
    best = []
    sql = "SELECT DISTINCT analysis_type FROM analysis WHERE scope = :scope"
    for name in db.column(sql, scope=scope):
        if number := db.value(_LEADING, scope=scope, name=name):
            values, _ = _result(db, number)
            said, height = values.get("detected"), values.get("significance")
            height = height if is_number(height) else -math.inf
            has_data = values.get("observed") != 0
            best.append(Best(said == 1, has_data, height, said in (True, False), number, name))
    return sorted(best, reverse=True)


def of(db: Database, event: Row, found: Tally, waits_for: str | None = None) -> Verdict:
    states = found.states
    unfinished = sum(states[state] for state in UNFINISHED)
    others = [
        f" {counted(count, 'analysis', 'analyses')} {what}."
        for count, what in (
            (states["pending"], "waiting for inputs"),
            (unfinished - states["pending"], "under way"),
            (states["failed"], "failed"),
        )
        if count
    ]
    # A type that awaits a position has no analysis to count yet.
    rest = "".join(others) + (f" {waits_for}" if waits_for and not unfinished else "")
    if event.is_retracted:
        return Verdict("retracted", "Retracted", "Its sender withdrew it.")
    if event.unconfirmed:
        return Verdict("unconfirmed", "Unconfirmed", "A later analysis did not find it again.")
    best = next((each for each in found.best if each.observed or each.detected), None)
    if best and best.detected:
        return Verdict("detected", "Detected", _detected(db, event, best) + rest, best.id)
    if raised := _raised(db, event):
        height = "" if raised.significance is None else f" at {sigma(raised.significance)}"
        text = f"Found by {raised.detected_by}{height}{_basis(event, raised.origin)}.{rest}"
        return Verdict("detected", "Detected", text, raised.analysis_id)
    # One type's "no" does not speak for another that gave no answer.
    best = next((each for each in found.best if each.observed and not each.has_verdict), best)
    if unfinished:
        so_far = " Nothing seen so far." if best and best.has_verdict else ""
        only_one = waits_for and unfinished == 1 and not states["failed"]
        text = f"{waits_for or ''}{'' if only_one else rest}{so_far}"
        return Verdict("waiting", "Waiting", text.strip())
    if best:
        return _undetected(db, event, best, rest + _unseen(found))
    if states["failed"]:
        return Verdict("failed", "Failed", f"There is no result.{rest}")
    if waits_for:
        return Verdict("waiting", "Waiting", waits_for)
    if states["succeeded"] or states["no_data"]:
        return Verdict("not_observed", "Not observed", "We have no data of that time and place.")
    if states["cancelled"]:
        return Verdict("cancelled", "Cancelled", "Its analyses were cancelled.")
    return Verdict("not_followed", "No analyses", "Nothing has started on it.")


def leading(db: Database, event: Row, found: Tally) -> list[int]:
    """The analyses worth a look: each type's best, and the one that raised the event."""
    raised = _raised(db, event) if event.detected_by else None
    first = [raised.analysis_id] if raised and raised.analysis_id else []
    return list(dict.fromkeys([*first, *(each.id for each in found.best)]))


def _raised(db: Database, event: Row) -> Row | None:
    """The strongest detection that made this event, or that one of its analyses made."""
    rows = db.all(
        """SELECT d.detected_by, d.significance, d.analysis_id, a.origin FROM analysis a
        JOIN detection d ON d.analysis_id = a.id WHERE a.scope = :scope AND d.unconfirmed = 0
        UNION ALL SELECT detected_by, significance, analysis_id, NULL FROM detection
        WHERE unconfirmed = 0 AND trigger_id = :own""",
        scope=event_scope(event.id),
        own=event.trigger_id if event.detected_by else None,
    )
    if rows:
        return max(rows, key=lambda row: row.significance or 0)
    # Another pipeline's detection leaves only its alert here.
    sql = """SELECT detected_by, NULL AS significance, NULL AS analysis_id, origin
        FROM event WHERE id = :id"""
    return db.one(sql, id=event.id) if event.detected_by else None


def _result(db: Database, analysis_id: int) -> tuple[dict[str, Any], Row]:
    row = db.one(
        "SELECT result_values, partial, origin FROM analysis WHERE id = :id", id=analysis_id
    )
    assert row
    return json.loads(row.result_values), row


def _basis(event: Row, origin: str | None, partial: bool = False) -> str:
    """What is amiss with the data. An origin that is the event's own is marked on the event."""
    kinds = ["partial"] if partial else []
    if origin in _NOT_REAL and origin != event.origin:
        kinds.append(str(origin))
    return f" on {' '.join(kinds)} data" if kinds else ""


def _unseen(found: Tally) -> str:
    """What a result without a detection does not cover."""
    blind = sum(not each.observed for each in found.best)
    return "".join(
        f" {counted(count, *names)} {what}."
        for count, names, what in (
            (found.states["no_data"], ("analysis", "analyses"), "had no data"),
            (found.states["cancelled"], ("analysis", "analyses"), "cancelled"),
            (blind, ("analysis type", "analysis types"), "had no exposure"),
        )
        if count
    )


def _height(values: dict[str, Any]) -> str | None:
    if not is_number(values.get("significance")):
        return f"SNR {values['snr']:.1f}" if is_number(values.get("snr")) else None
    after = values.get("post_trials_significance")
    trials = f" ({sigma(after)} after trials)" if is_number(after) else ""
    return sigma(values["significance"]) + trials


def _detected(db: Database, event: Row, best: Best) -> str:
    values, row = _result(db, best.id)
    basis = _basis(event, row.origin, row.partial)
    return f"{_height(values) or 'Seen'} in {best.analysis_type}{basis}."


def _undetected(db: Database, event: Row, best: Best, rest: str) -> Verdict:
    values, row = _result(db, best.id)
    height = _height(values)
    where = f"in {best.analysis_type}{_basis(event, row.origin, row.partial)}"
    if not best.has_verdict:
        most = f"At most {height} {where}. " if height else ""
        text = f"{most}The tool does not say whether it detected anything.{rest}"
        return Verdict("analysed", "Analysed", text, best.id)
    limit = f", where {limit}" if (limit := _limit(values)) else ""
    text = f"At most {height} {where}" if height else f"No detection {where}"
    return Verdict("nothing_seen", "Nothing seen", f"{text}{limit}.{rest}", best.id)


def _limit(values: dict[str, Any]) -> str:
    """The built-in tools' limits, or any value that calls itself one."""
    listed = values.get("upper_limits")
    usable = [
        each
        for each in (listed if isinstance(listed, list) else ())
        if isinstance(each, dict) and all(is_number(each.get(k)) for k in ("counts", "duration_s"))
    ]
    if usable:
        limit = min(usable, key=lambda each: (abs(each["duration_s"] - 1), each["counts"]))
        where = f" ({limit['detector']})" if "detector" in limit else ""
        return f"the limit is {limit['counts']:.0f} counts in {show(limit['duration_s'])} s{where}"
    for name, value in values.items():
        if "upper_limit" in name and is_number(value):
            low = values.get("flux_emin_tev")
            words, unit = formats.label(name, is_photon_flux=low is not None)
            high = values.get("flux_emax_tev")
            band = f" from {show(low)} to {show(high)} TeV" if high else f" above {show(low)} TeV"
            return f"the {words} is {value:.3g} {unit}".strip() + (band if low else "")
    return ""
