"""`rtapipe init` and `rtapipe sql`: setting a pipeline up."""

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
    config: Config = None,
    name: PipelineName = None,
    as_json: JsonOption = False,
) -> None:
    """Run SQL, as one transaction. With --json, print the rows of its last SELECT."""
    is_piped = file is None or str(file) == "-"
    where = "standard input" if is_piped else file
    with open_pipeline(config, name) as pipeline:
        try:
            content = sys.stdin.buffer.read() if file is None or is_piped else file.read_bytes()
            answers = pipeline.sql(content.decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise InputError(f"{where} is not UTF-8 text") from None
        except InputError as error:
            raise InputError(f"{where}: {error} (nothing was changed)") from None
    if as_json:
        print_json([dict(zip(a.columns, r, strict=True)) for a in answers[-1:] for r in a.rows])
        return
    for answer in answers:
        print_table(answer.columns, answer.rows)
