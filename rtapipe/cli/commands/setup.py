"""`rtapipe init` and `rtapipe sql`: setting a pipeline up."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from rtapipe.cli.options import Config, PipelineName, config_path, open_pipeline, pipeline_name
from rtapipe.cli.output import JsonOption, print_json, print_table
from rtapipe.errors import InputError

app = typer.Typer()


@app.command()
def init(
    database: Annotated[
        str | None,
        typer.Option(help="A file, or mariadb://USER@HOST/NAME.", show_default="rtapipe.db"),
    ] = None,
    preset: Annotated[
        str | None, typer.Option(help="Start as a ready-made observatory: satellite or cherenkov.")
    ] = None,
    config: Config = None,
    name: PipelineName = None,
    as_json: JsonOption = False,
) -> None:
    """Write the settings file, and create or upgrade the database."""
    from rtapipe.client import Pipeline, setup

    script = None if preset is None else setup.preset(preset)
    with Pipeline.init(config_path(config), pipeline_name(name), database) as pipeline:
        if script:
            setup.apply_preset(pipeline.db, script)
        if as_json:
            print_json({"pipeline": pipeline.own.name, "database": pipeline.db.label})
        else:
            print(f"Pipeline {pipeline.own.name} is ready in {pipeline.db.label}.")


@app.command()
def sql(
    file: Annotated[Path | None, typer.Argument(help="Default: standard input.")] = None,
    command: Annotated[
        str | None, typer.Option("-c", "--command", metavar="SQL", help="Run this text instead.")
    ] = None,
    config: Config = None,
    name: PipelineName = None,
    as_json: JsonOption = False,
) -> None:
    """Run SQL, as one transaction. With --json, print the rows of its last SELECT."""
    with open_pipeline(config, name) as pipeline:
        where, script = _script(file, command)
        try:
            answers = pipeline.sql(script)
        except InputError as error:
            raise InputError(f"{where}: {error} (nothing was changed)") from None
    if not as_json:
        for answer in answers:
            print_table(answer.columns, answer.rows)
        return
    columns, rows = (answers[-1].columns, answers[-1].rows) if answers else ([], [])
    # A join can give two columns one name, and an object would keep only the last.
    keys = [f"{key}:{n}" if (n := columns[:i].count(key)) else key for i, key in enumerate(columns)]
    print_json(dict(zip(keys, row, strict=True)) for row in rows)


def _script(file: Path | None, command: str | None) -> tuple[str, str]:
    """Where the SQL comes from, and its text."""
    if command is not None:
        if file:
            raise InputError("give a file or -c, but not both")
        return "-c", command
    if file and str(file) != "-":
        if " " in str(file) and not (file.suffix.lower() == ".sql" or os.path.lexists(file)):
            raise InputError(f"there is no file {str(file)!r}; to run text, write -c before it")
        where, content = str(file), file.read_bytes()
    else:
        if sys.stdin.isatty():
            print("Type SQL, and end it with Ctrl-D.", file=sys.stderr)
        where, content = "standard input", sys.stdin.buffer.read()
    try:
        return where, content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{where} is not UTF-8 text") from None
