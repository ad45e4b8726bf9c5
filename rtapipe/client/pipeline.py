"""`Pipeline`: every action on one pipeline, behind one object."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from rtapipe import alerts, times
from rtapipe.client import analyses, details, inputs, scripts, status
from rtapipe.client.analyses import Analysis, Selection
from rtapipe.client.explain import Explainer
from rtapipe.client.explanation import Explanation
from rtapipe.client.findings import Finding
from rtapipe.client.inputs import Time, text
from rtapipe.errors import InputError, unknown
from rtapipe.logic import requests
from rtapipe.model import open_pipeline
from rtapipe.model.vocabulary import ORIGINS, STATES
from rtapipe.settings import FILE_NAME, Settings

if TYPE_CHECKING:
    from rtapipe.model.copy import Copied


class Pipeline:
    """One connection, for one thread at a time. Each action is one transaction."""

    def __init__(self, settings: Settings, name: str | None = None) -> None:
        self.settings = settings
        self.own = settings.pipeline(name)
        self.db = open_pipeline(self.own)

    @classmethod
    def open(cls, config: str | Path = FILE_NAME, name: str | None = None) -> Self:
        return cls(Settings(config), name)

    @classmethod
    def init(
        cls, config: str | Path = FILE_NAME, name: str | None = None, database: str | None = None
    ) -> Self:
        """Write the settings file and create or upgrade the database."""
        from rtapipe.client import setup

        return cls.open(config, setup.init(Path(config), name, database).name)

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def sql(self, script: str) -> list[scripts.Answer]:
        """Run statements, and return the rows of each SELECT."""
        return scripts.run(self.db, script)

    def add_notices(
        self, *notices: alerts.Notice | str | Path, origin: str = "live"
    ) -> list[int | None]:
        """Store notices, or files of them. A copy of a stored notice gets None for its id."""
        read = [each if isinstance(each, alerts.Notice) else alerts.read(each) for each in notices]
        maps, ids = self.own.home / "skymaps", []
        with self.db.transaction():
            for given, notice in zip(notices, read, strict=True):
                try:
                    ids.append(inputs.add_notice(self.db, notice, maps, _origin(origin)))
                except InputError as error:
                    raise error if given is notice else InputError(f"{given}: {error}") from None
        return ids

    def add_alert(
        self,
        instrument: str,
        trigger_id: str,
        event_time: Time,
        *,
        ra_deg: float | None = None,
        dec_deg: float | None = None,
        error_deg: float | None = None,
        skymap_uri: str | None = None,
        notice_type: str | None = None,
        role: str | None = None,
        origin: str = "live",
    ) -> int:
        """With `origin="injected"` it analyses the archive, and waits for no data."""
        _require_finite(ra_deg=ra_deg, dec_deg=dec_deg, error_deg=error_deg)
        with self.db.transaction():
            return inputs.add_row(
                self.db,
                "science_alert",
                instrument=instrument,
                trigger_id=trigger_id,
                event_time=text(event_time),
                issued_at=times.iso(times.now()),
                ra_deg=ra_deg,
                dec_deg=dec_deg,
                error_deg=error_deg,
                skymap_uri=skymap_uri,
                notice_type=notice_type,
                role=role,
                origin=_origin(origin),
            )

    def notify(
        self,
        data_type: str,
        tstart: Time,
        tstop: Time,
        uri: str | None = None,
        *,
        observation: str | None = None,
        version: int = 0,
        is_gap: bool = False,
        origin: str = "live",
    ) -> int:
        """Say that a span of data has been delivered, or never will be."""
        row = {"uri": uri, "observation": observation, "version": version, "is_gap": is_gap}
        with self.db.transaction():
            return self._notify(data_type, tstart, tstop, origin, row)

    def add_files(
        self,
        data_type: str,
        *files: str | Path,
        observation: str | None = None,
        version: int = 0,
        origin: str = "live",
    ) -> list[tuple[Time, Time]]:
        """Notify files, and return the spans that were read from them."""
        from rtapipe.science import span_of

        inputs.canonical(self.db, "data_type", data_type)
        paths = [Path(file).absolute() for file in files]
        spans: list[tuple[Time, Time]] = [
            (times.to_datetime(start), times.to_datetime(stop))
            for start, stop in map(span_of, paths)
        ]
        with self.db.transaction():
            for path, span in zip(paths, spans, strict=True):
                row = {"uri": str(path.resolve()), "observation": observation, "version": version}
                self._notify(data_type, *span, origin, row)
        return spans

    def _notify(
        self, data_type: str, tstart: Time, tstop: Time, origin: str, row: Mapping[str, object]
    ) -> int:
        name = inputs.canonical(self.db, "data_type", data_type)
        span = {"tstart": text(tstart), "tstop": text(tstop)}
        return inputs.add_row(
            self.db, "data_notification", data_type=name, origin=_origin(origin), **span, **row
        )

    def begin_observation(
        self,
        name: str,
        tstart: Time,
        *,
        produces: str | Sequence[str] = (),
        **columns: str | float | None,
    ) -> None:
        """`columns` are any others of the `observation` table."""
        if strange := [key for key in columns if not key.isidentifier()]:
            raise InputError(f"an observation has no column {strange[0]!r}")
        _require_finite(**columns)
        with self.db.transaction():
            if self.db.one("SELECT id FROM observation WHERE name = :name", name=name):
                raise InputError(f"observation {name!r} has begun already")
            if instrument := columns.get("instrument"):
                columns["instrument"] = inputs.canonical(self.db, "instrument", str(instrument))
            inputs.add_row(self.db, "observation", name=name, tstart=text(tstart), **columns)
            for each in _words(produces):
                data_type = inputs.canonical(self.db, "data_type", each)
                self.db.insert("observation_data_type", observation=name, data_type=data_type)

    def end_observation(self, name: str, tstop: Time) -> None:
        with self.db.transaction():
            name = inputs.canonical(self.db, "observation", name)
            row_id = self.db.value("SELECT id FROM observation WHERE name = :name", name=name)
            self.db.update("observation", [row_id], tstop=text(tstop))
            inputs.check_row(self.db, "observation", row_id)

    def declare_bad_time(
        self,
        tstart: Time,
        tstop: Time,
        *,
        data_type: str | None = None,
        observation: str | None = None,
        reason: str | None = None,
    ) -> int:
        with self.db.transaction():
            return inputs.add_row(
                self.db,
                "bad_time",
                tstart=text(tstart),
                tstop=text(tstop),
                data_type=data_type and inputs.canonical(self.db, "data_type", data_type),
                observation=observation,
                reason=reason,
            )

    def set_enabled(self, analysis_type: str, enabled: bool) -> None:
        with self.db.transaction():
            name = inputs.canonical(self.db, "analysis_type", analysis_type)
            sql = "UPDATE analysis_type SET enabled = :enabled WHERE name = :name"
            self.db.execute(sql, enabled=enabled, name=name)

    def backfill(
        self,
        analysis_type: str,
        tstart: Time | None = None,
        tstop: Time | None = None,
        *,
        rerun: bool = False,
    ) -> int:
        """Have the manager apply a type to the data or events of a past span."""
        with self.db.transaction():
            name = inputs.canonical(self.db, "analysis_type", analysis_type)
            if not self.db.value("SELECT enabled FROM analysis_type WHERE name = :name", name=name):
                raise InputError(f"analysis type {name!r} is disabled")
            span = {"tstart": text(tstart), "tstop": text(tstop)}
            return inputs.add_row(self.db, "backfill", analysis_type=name, rerun=rerun, **span)

    def results(
        self,
        *ids: int,
        analysis_type: str | None = None,
        trigger_id: str | None = None,
        observation: str | None = None,
        states: str | Sequence[str] = (),
        superseded: bool = False,
        last: int | None = None,
    ) -> Iterator[Analysis]:
        """The current analyses, or the `last` so many of them, oldest first."""
        states = [_choice("state", state, STATES) for state in _words(states)]
        selection = Selection(ids, analysis_type, trigger_id, observation, states, superseded)
        return analyses.listing(self.db, self.own.jobs, selection, last)

    def details(self, analysis_id: int) -> details.Details:
        """An analysis with its inputs, and each job's tool, templates, parameters and ending."""
        return details.read(self.db, self.own, analysis_id)

    def retry(
        self,
        *ids: int,
        analysis_type: str | None = None,
        trigger_id: str | None = None,
        observation: str | None = None,
    ) -> list[int]:
        """Run these failed or cancelled analyses again; with no ids, all failed ones that match."""
        with self.db.transaction(exclusive=True):
            rows = analyses.to_retry(
                self.db, Selection(ids, analysis_type, trigger_id, observation)
            )
            requests.retry(self.db, rows)
        return [row.id for row in rows]

    def cancel(
        self,
        *ids: int,
        analysis_type: str | None = None,
        trigger_id: str | None = None,
        observation: str | None = None,
    ) -> list[int]:
        """Cancel these analyses; with no ids, all unfinished ones that match."""
        with self.db.transaction(exclusive=True):
            rows = analyses.to_cancel(
                self.db, Selection(ids, analysis_type, trigger_id, observation)
            )
            requests.cancel(self.db, rows)
        return [row.id for row in rows]

    def why(self, subject: int | str) -> list[Explanation]:
        """Explain the events with this trigger id, and the analysis with this id."""
        return Explainer(self.db, self.own.home).anything(subject)

    def why_analysis(self, analysis_id: int) -> Explanation:
        return Explainer(self.db, self.own.home).analysis(analysis_id)

    def why_event(self, trigger_id: str) -> list[Explanation]:
        """Several senders, or a test and a real event, can share a trigger id."""
        return Explainer(self.db, self.own.home).events(trigger_id)

    def check(self) -> list[Finding]:
        """Mistakes in the configuration, then warnings. It imports the wrappers that are used."""
        from rtapipe.client.check import check

        return check(self.db, self.settings, self.own)

    def copy_to(self, database: str, password: str | None = None) -> "Copied":
        """Copy everything to an empty database. Its password defaults to RTAPIPE_DB_PASSWORD."""
        from rtapipe.client.moving import copy_to

        return copy_to(self.own, database, password)

    def status(self) -> status.Status:
        return status.read(self.db)


def _require_finite(**values: object) -> None:
    """SQLite would store NaN as null."""
    for name, value in values.items():
        if isinstance(value, float) and not math.isfinite(value):
            raise InputError(f"{name} is {value}; it must be a number")


def _words(given: str | Sequence[str]) -> Sequence[str]:
    return [given] if isinstance(given, str) else given


def _origin(origin: str) -> str:
    return _choice("origin", origin, ORIGINS)


def _choice(kind: str, word: str, choices: Sequence[str]) -> str:
    if word.lower() not in choices:
        raise InputError(unknown(kind, word, choices))
    return word.lower()
