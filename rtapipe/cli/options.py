"""Options that many commands share. They may stand before the command's name, or after it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from rtapipe.client import Pipeline

Config = Annotated[
    Path | None,
    typer.Option("--config", help="The settings file.", show_default="rtapipe.toml"),
]
PipelineName = Annotated[str | None, typer.Option("--pipeline", help="One of several pipelines.")]
Origin = Annotated[str, typer.Option(help="live, replay, injected, backfill or drill.")]
From = Annotated[str | None, typer.Option("--from", "--tstart", metavar="TIME", help="The start.")]
To = Annotated[str | None, typer.Option("--to", "--tstop", metavar="TIME", help="The stop.")]

_leading: dict[str, str] = {}


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("rtapipe", version("rtapipe"))
        raise typer.Exit


def remember(
    config: Config = None,
    name: PipelineName = None,
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    _leading.clear()
    _leading.update({key: str(v) for key, v in (("config", config), ("name", name)) if v})


def config_path(config: Path | None) -> Path:
    return config or Path(_leading.get("config", "rtapipe.toml"))


def pipeline_name(name: str | None) -> str | None:
    return name or _leading.get("name")


def open_pipeline(config: Path | None, name: str | None) -> "Pipeline":
    from rtapipe.client import Pipeline

    return Pipeline.open(config_path(config), pipeline_name(name))
