"""`rtapipe alert`: notices."""

from pathlib import Path
from typing import Annotated

import typer

from rtapipe.cli.output import JsonOption, print_json, print_table

app = typer.Typer()
alert = typer.Typer(help="Read and store notices.", no_args_is_help=True)
app.add_typer(alert, name="alert")


@alert.command()
def parse(
    file: Annotated[Path, typer.Argument(help="A notice in any format, or a HEALPix sky map.")],
    as_json: JsonOption = False,
) -> None:
    """Show what a notice or a sky map says. Nothing is stored or fetched."""
    from rtapipe.alerts.summary import summarise

    summary = summarise(file)
    if as_json:
        print_json(summary)
        return
    skymap, details = summary.pop("skymap") or {}, summary.pop("details") or {}
    rows = [*summary.items(), *skymap.items(), *details.items()]
    print_table(["", ""], [row for row in rows if row[1] is not None])
