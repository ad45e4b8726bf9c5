"""Analyses, as people read them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rtapipe.cli.output import cell, print_table

if TYPE_CHECKING:
    from rtapipe.client import Analysis

_SHOWN_VALUES = 4
_LEADING_VALUES = ("significance", "snr", "post_trials_significance", "time")


def print_analyses(analyses: Sequence["Analysis"]) -> None:
    if not analyses:
        print("No analyses.")
        return
    columns: dict[str, Sequence[object]] = {
        "id": [each.id for each in analyses],
        "type": [each.analysis_type for each in analyses],
        "of": [each.trigger_id or each.observation for each in analyses],
        "start (UTC)": [each.tstart for each in analyses],
        "s": [(each.tstop - each.tstart).total_seconds() for each in analyses],
        "position": list(map(_position, analyses)),
        "energy": [None if a.emin is None else f"{a.emin:g}-{a.emax:g}" for a in analyses],
        "state": list(map(_state, analyses)),
        "values": list(map(_outcome, analyses)),
    }
    used = {name: cells for name, cells in columns.items() if any(c is not None for c in cells)}
    print_table(list(used), zip(*used.values(), strict=True))


def _position(analysis: "Analysis") -> str | None:
    if analysis.ra_deg is None:
        return None
    return analysis.source_name or f"{analysis.ra_deg:.3f} {analysis.dec_deg:+.3f}"


def _state(analysis: "Analysis") -> str:
    marks = {
        "partial": analysis.partial,
        "superseded": not analysis.current,
        "RETRACTED": analysis.retracted,
        "TEST": analysis.test,
        analysis.origin: analysis.origin != "live",
    }
    return ", ".join([analysis.state, *(mark for mark, applies in marks.items() if applies)])


def _outcome(analysis: "Analysis") -> str | None:
    values = analysis.values or {}
    if values.get("observed") is False:
        return "not observed"
    keys = dict.fromkeys([*(key for key in _LEADING_VALUES if key in values), *values])
    scalars = [(key, values[key]) for key in keys if _is_short(values[key])]
    shown = [f"{key}={cell(value)}" for key, value in scalars[:_SHOWN_VALUES]]
    return " ".join(shown + ["..."] * (len(shown) < len(values))) or analysis.reason


def _is_short(value: Any) -> bool:
    return isinstance(value, int | float) or (isinstance(value, str) and len(value) <= 40)
