"""Making a new pipeline: its settings, its database and the rows that every pipeline has."""

import json
import os
import re
from importlib import resources
from pathlib import Path
from urllib.parse import unquote

from rtapipe.alerts import KNOWN_INSTRUMENTS
from rtapipe.client import scripts
from rtapipe.errors import ConfigurationError, choice
from rtapipe.job import builtin_tools
from rtapipe.model import Database, connect, schema
from rtapipe.model.vocabulary import INTERNAL_INSTRUMENT
from rtapipe.settings import MAIN_PIPELINE, PipelineSettings, Settings, database_url

# Without the data before its window, a search loses what lies on the edge.
_LOOKBACK_S = {"rate_search": 120, "matched_filter": 30}
_HEADER = "# Settings of rtapipe. Relative paths start from this file's folder.\n"


def init(config: Path, name: str | None = None, database: str | None = None) -> PipelineSettings:
    """Create or upgrade a pipeline's database, and add a new pipeline to the settings."""
    config = config.absolute()
    settings = Settings(config) if config.exists() else None
    if settings and settings.pipelines and (name is None or name.lower() in settings.pipelines):
        pipeline = settings.pipeline(name)
        if database and database_url(_split_password(database)[0], config.parent) != pipeline.url:
            raise ConfigurationError(
                f"{config.name} gives pipeline {pipeline.name!r} another database; "
                "edit it there, or add a pipeline with --pipeline NAME"
            )
        _create(pipeline.url, pipeline.password())
        return pipeline
    name = name or MAIN_PIPELINE
    if not name.replace("_", "").replace("-", "").isalnum():
        raise ConfigurationError(f"a pipeline's name has letters, digits, - and _, unlike {name!r}")
    default = "rtapipe.db" if name == MAIN_PIPELINE else f"{name}.db"
    address, password = _split_password(database or default)
    config.parent.mkdir(parents=True, exist_ok=True)
    planned = PipelineSettings(name, database_url(address, config.parent), config.parent, Path())
    if settings and any(each.url == planned.url for each in settings.pipelines.values()):
        raise ConfigurationError(f"{config.name} has a pipeline with that database already")
    _create(planned.url, password or planned.password())
    _add_to_settings(config, name, address, password)
    return Settings(config).pipeline(name)


def _split_password(database: str) -> tuple[str, str | None]:
    """People paste passwords with their / # ? and @ unescaped, which `urlsplit` would misread."""
    parts = re.fullmatch(r"(\s*[\w+]+://[^:/@]*):(.*)(@.*)", database, re.DOTALL)
    return (parts[1] + parts[3], unquote(parts[2])) if parts else (database, None)


def _add_to_settings(config: Path, name: str, database: str, password: str | None) -> None:
    values = {"database": database}
    if password:
        values["password_file"] = f"{name}.password"
        path = config.parent / values["password_file"]
        with open(
            path, "w", encoding="utf-8", opener=lambda p, flags: os.open(p, flags, 0o600)
        ) as file:
            file.write(password + "\n")
    is_new = not config.exists()
    lines = [_HEADER] if is_new else []
    if not (is_new and name == MAIN_PIPELINE):
        lines.append(f"\n[pipelines.{name if name.isascii() else _quoted(name)}]\n")
    lines += [f"{key} = {_quoted(value)}\n" for key, value in values.items()]
    with config.open("a", encoding="utf-8") as file:
        file.writelines(lines)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _create(url: str, password: str | None) -> None:
    with connect(url, password, create=True) as db:
        schema.upgrade(db)
        register_builtins(db)


def register_builtins(db: Database) -> None:
    with db.transaction():
        for tool in builtin_tools():
            lookback_s = _LOOKBACK_S.get(tool, 0)
            db.insert_new("science_tool", "name", name=tool, wrapper=tool, lookback_s=lookback_s)
        for name, group in {**KNOWN_INSTRUMENTS, INTERNAL_INSTRUMENT: None}.items():
            db.insert_new(
                "instrument", "name", name=name, trigger_group=None if group == name else group
            )


def preset(name: str) -> str:
    """The SQL that sets up a ready-made observatory."""
    files = (resources.files("rtapipe.templates") / "presets").iterdir()
    known = {file.name.removesuffix(".sql"): file for file in files if file.name.endswith(".sql")}
    return known[choice("preset", name, known)].read_text("utf-8")


def apply_preset(db: Database, script: str) -> None:
    if db.one("SELECT name FROM analysis_type LIMIT 1"):
        raise ConfigurationError(
            "a preset needs a pipeline with no analysis types; add one with --pipeline NAME"
        )
    scripts.run(db, script)
