"""`rtapipe prune`: freeing the disk of old job folders."""

from typing import Annotated

import typer

from rtapipe.cli.options import Config, PipelineName, open_pipeline
from rtapipe.cli.output import JsonOption, print_json
from rtapipe.client.explanation import counted
from rtapipe.errors import UnavailableError

app = typer.Typer()


@app.command()
def prune(
    days: Annotated[
        float, typer.Option("--days", "--older-than", help="Keep analyses newer than this.")
    ] = 30,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    config: Config = None,
    name: PipelineName = None,
    as_json: JsonOption = False,
) -> None:
    """Remove old job folders, with the products in them. Results stay in the database."""
    from rtapipe.client import prune as pruning

    with open_pipeline(config, name) as pipeline:
        pruned = pruning.prune(pipeline, days, dry_run=dry_run)
    if as_json:
        print_json(pruned)
    else:
        verb = "Would remove" if dry_run else "Removed"
        folders = counted(pruned.folders, "job folder")
        print(f"{verb} {folders} older than {days:g} days ({pruned.bytes / 1e6:,.1f} MB).")
        if pruned.kept_for_post_analyses:
            print(f"Kept {pruned.kept_for_post_analyses:,} for post-analyses.")
    if pruned.problems:
        others = len(pruned.problems) - 1
        raise UnavailableError(pruned.problems[0] + (f" (and {others} more)" if others else ""))
