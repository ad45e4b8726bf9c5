"""`rtapipe run`: the pipeline manager, and the feeds."""

from typing import Annotated

import typer

from rtapipe.cli.options import Config, PipelineName, config_path, pipeline_name

app = typer.Typer()


@app.command()
def run(
    until_idle: Annotated[
        bool, typer.Option("--until-idle", help="Start no feeds; exit when nothing can run.")
    ] = False,
    slots: Annotated[
        int | None, typer.Option(min=1, help="Jobs at once in the default queue.")
    ] = None,
    verbose: Annotated[bool, typer.Option("--verbose", help="Log every job's end.")] = False,
    config: Config = None,
    name: PipelineName = None,
) -> None:
    """Run the manager and the feeds of every pipeline in the settings, until SIGINT or SIGTERM."""
    from rtapipe.cli.serving import serve
    from rtapipe.settings import Settings

    name = pipeline_name(name)
    names = [name] if name else []
    serve(Settings(config_path(config)), names, slots=slots, until_idle=until_idle, verbose=verbose)
