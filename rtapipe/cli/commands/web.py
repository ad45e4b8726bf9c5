"""`rtapipe web`."""

from typing import Annotated

import typer

from rtapipe.cli.options import Config, config_path

app = typer.Typer()


@app.command()
def web(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    config: Config = None,
) -> None:
    """Serve the dashboard and the HTTP API of every pipeline."""
    from rtapipe.feeds.settings import Feeds
    from rtapipe.settings import Settings
    from rtapipe.web import serve

    settings = Settings(config_path(config))
    serve(settings, host, port, Feeds(settings).of)
