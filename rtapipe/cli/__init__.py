"""The `rtapipe` command. Each module of `commands` adds one group of commands."""

import importlib
import pkgutil
import sys

import typer

from rtapipe.cli import commands, options
from rtapipe.errors import RtapipeError


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Real-time analysis for observatories: alerts and data in, detections out.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    app.callback()(options.remember)
    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)
    return app


def main() -> None:
    try:
        build_app()(prog_name="rtapipe")
    except (RtapipeError, OSError) as error:
        sys.exit(f"rtapipe: {error}")
