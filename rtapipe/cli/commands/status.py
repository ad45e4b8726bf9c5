"""`rtapipe status`."""

import typer

from rtapipe.cli.options import Config, PipelineName, config_path, pipeline_name
from rtapipe.cli.output import JsonOption, print_json
from rtapipe.cli.reports import print_status
from rtapipe.errors import UnavailableError

app = typer.Typer()


@app.command()
def status(config: Config = None, name: PipelineName = None, as_json: JsonOption = False) -> None:
    """Show the manager, the feeds, the analyses, the latest events and what was set aside."""
    from rtapipe.client import Pipeline, Status
    from rtapipe.feeds.settings import Feeds
    from rtapipe.settings import Settings

    settings, name = Settings(config_path(config)), pipeline_name(name)
    feeds = Feeds(settings)

    def read(pipeline: Pipeline) -> Status:
        return pipeline.status().expecting(feeds.of(pipeline.own.name))

    if as_json or name or len(settings.pipelines) < 2:
        with Pipeline(settings, name) as pipeline:
            if as_json:
                print_json(read(pipeline))
            else:
                print_status(pipeline.own.name, read(pipeline))
        return
    away = None
    for each in settings.pipelines:
        try:
            with Pipeline(settings, each) as pipeline:
                print_status(each, read(pipeline))
                print()
        except UnavailableError as error:
            away = error
    if away:
        raise away
