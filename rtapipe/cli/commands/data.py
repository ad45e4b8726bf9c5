"""`rtapipe data`: notifications."""

from pathlib import Path
from typing import Annotated

import typer

from rtapipe.cli.options import Config, Origin, PipelineName, open_pipeline
from rtapipe.cli.output import JsonOption, print_json, print_table

app = typer.Typer()
data = typer.Typer(help="Tell the pipeline about data.", no_args_is_help=True)
app.add_typer(data, name="data")


@data.command()
def add(
    data_type: Annotated[str, typer.Argument(metavar="TYPE", help="Their data type.")],
    files: Annotated[list[Path], typer.Argument(help="Files in a format that rtapipe reads.")],
    observation: Annotated[
        str | None, typer.Option(help="The observation that holds them.")
    ] = None,
    version: Annotated[int, typer.Option(help="Higher replaces what was delivered before.")] = 0,
    origin: Origin = "live",
    config: Config = None,
    name: PipelineName = None,
    as_json: JsonOption = False,
) -> None:
    """Notify files, reading their spans from them: all of them, or none."""
    with open_pipeline(config, name) as pipeline:
        spans = pipeline.add_files(
            data_type, *files, observation=observation, version=version, origin=origin
        )
    rows = [(file, *span) for file, span in zip(files, spans, strict=True)]
    if as_json:
        print_json([dict(zip(("file", "tstart", "tstop"), row, strict=True)) for row in rows])
    else:
        print_table(["file", "start (UTC)", "stop (UTC)"], rows)
