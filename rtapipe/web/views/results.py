"""The results of an event or an observation, drawn against time."""

from rtapipe import times
from rtapipe.client import Pipeline
from rtapipe.logic.agenda import event_scope
from rtapipe.model import Database, Row
from rtapipe.model.hints import through
from rtapipe.web.views import analysis, charts, verdict
from rtapipe.web.views.records import Record, require

MOST_WINDOWS = 1000  # of each type
_MOST_CHARTS = 6


def of_event(pipeline: Pipeline, event_id: int) -> list[Record]:
    """The types that have several windows, then the light curves of the leading results."""
    db = pipeline.db
    event, found = require(db, "event", event_id), verdict.tallies(db, [event_id])[event_id]
    names = [each.analysis_type for each in found.best_of_types]
    rows = [row for name in names for row in latest(db, event_scope(event_id), name)]
    return _charts(pipeline, verdict.leading(db, event, found), rows, event.time_us)


def of_scope(pipeline: Pipeline, scope: str) -> list[Record]:
    rows = latest_of_all(pipeline.db, scope)
    return _charts(pipeline, newest_ids(rows), rows, None)


def latest(db: Database, scope: str, analysis_type: str, most: int = MOST_WINDOWS) -> list[Row]:
    """One type's results, the last window first."""
    return db.all(
        f"""SELECT a.id, a.analysis_type, a.start_us, a.stop_us, a.source_name, a.emin, a.emax,
            a.significance
        FROM analysis a {through(db, "analysis_by_slot")}
        WHERE a.scope = :scope AND a.analysis_type = :name AND a.is_current = 1
        AND a.outcome IS NOT NULL ORDER BY a.anchor DESC, a.part DESC LIMIT {most}""",
        scope=scope,
        name=analysis_type,
    )


def latest_of_all(db: Database, scope: str, most: int = MOST_WINDOWS) -> list[Row]:
    names = db.column("SELECT name FROM analysis_type ORDER BY name")
    return [row for name in names for row in latest(db, scope, name, most)]


def newest_ids(rows: list[Row]) -> list[int]:
    return list({row.analysis_type: row.id for row in reversed(rows)}.values())


def _charts(pipeline: Pipeline, ids: list[int], rows: list[Row], zero: int | None) -> list[Record]:
    found: list[Record] = []
    for analysis_id in ids:
        if len(found) < _MOST_CHARTS:
            own = analysis.charts_of(pipeline, analysis_id, zero)
            found += [chart for chart in own if "zero" in chart]
    return [*filter(None, [_significances(rows, zero)]), *found]


def _significances(rows: list[Row], zero: int | None) -> Record | None:
    """Each at its window's end, so that a cumulative type rises. A grid shows its highest."""
    highest: dict[tuple[object, ...], tuple[float, Row]] = {}
    for row in rows:
        if (height := row.significance) is not None:
            key = row.analysis_type, row.source_name, row.emin, row.stop_us
            if key not in highest or height > highest[key][0]:
                highest[key] = height, row
    if len({key[:3] for key in highest}) == len(highest):  # no curve would have two points
        return None
    table = [
        {"time": times.iso(row.stop_us), "significance": height, "analysis_id": row.id}
        | {name: getattr(row, name) for name in ("analysis_type", "source_name", "emin", "emax")}
        for height, row in highest.values()
    ]
    return charts.of_table("Significance, at the end of each window", table, zero)
