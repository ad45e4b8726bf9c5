"""`rtapipe status`."""

import typer

from rtapipe.cli.options import Config, PipelineName, config_path, pipeline_name
from rtapipe.cli.output import JsonOption, print_json
from rtapipe.cli.reports import print_status
from rtapipe.errors import UnavailableError

app = typer.Typer()


@app.command()
def status(config: Config = None, name: PipelineName = None, as_json: JsonOption = False) -> None:
    """Show the manager, the analyses by state, the latest events and the rows set aside."""
    from rtapipe.client import Pipeline
    from rtapipe.settings import Settings

    settings, name = Settings(config_path(config)), pipeline_name(name)
    if as_json or name or len(settings.pipelines) < 2:
        with Pipeline(settings, name) as pipeline:
            if as_json:
                print_json(pipeline.status())
            else:
                print_status(pipeline.own.name, pipeline.status())
        return
    away = None
    for each in settings.pipelines:
        try:
            with Pipeline(settings, each) as pipeline:
                print_status(each, pipeline.status())
                print()
        except UnavailableError as error:
            away = error
    if away:
        raise away
