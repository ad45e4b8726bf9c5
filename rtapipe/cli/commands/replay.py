"""`rtapipe replay` and `rtapipe simulate`: recorded or made-up nights."""

import math
from pathlib import Path
from typing import Annotated

import typer

from rtapipe import times
from rtapipe.cli.options import Config, PipelineName, open_pipeline
from rtapipe.cli.output import JsonOption, cell, print_json
from rtapipe.errors import InputError

app = typer.Typer()


@app.command()
def replay(
    items: Annotated[
        list[str],
        typer.Argument(metavar="ITEM...", help="TYPE=FILE, a notice, or a recording's YAML."),
    ],
    speed: Annotated[str, typer.Option(help="Times real speed, or max.")] = "1",
    chunk_s: Annotated[float, typer.Option(help="Seconds of data in each notification.")] = 10,
    config: Config = None,
    name: PipelineName = None,
    as_json: JsonOption = False,
) -> None:
    """Play recorded data and notices through the pipeline, in the order in which they came."""
    from rtapipe.cli import replaying
    from rtapipe.client.status import count_by_state
    from rtapipe.feeds.replay import Recording, plan

    factor = _factor(speed)
    with open_pipeline(config, name) as pipeline:
        steps = plan(pipeline, [Recording.of(item) for item in items], chunk_s)
        is_analysed = replaying.replay(pipeline, steps, factor)
        counts = {state: count for state, count in count_by_state(pipeline.db).items() if count}
    start, stop = (times.to_datetime(step.at) for step in (steps[0], steps[-1]))
    if as_json:
        print_json({"rows": len(steps), "tstart": start, "tstop": stop, "analyses": counts})
        return
    print(f"Played {len(steps):,} rows, from {cell(start)} to {cell(stop)} UTC.")
    tally = ", ".join(f"{count:,} {state}" for state, count in counts.items())
    print(f"Analyses: {tally or 'none'}." if is_analysed else "The running manager has them.")


def _factor(speed: str) -> float:
    try:
        factor = math.inf if speed.lower() == "max" else float(speed.lower().removesuffix("x"))
    except ValueError:
        factor = math.nan
    if not factor > 0:
        raise InputError(f"--speed is {speed!r}; it must be a number above 0, or max")
    return factor


@app.command()
def simulate(
    observatory: Annotated[str, typer.Argument(metavar="NAME", help="satellite or cherenkov.")],
    folder: Annotated[Path, typer.Option(help="A new or empty folder.")] = Path("simulated"),
) -> None:
    """Write simulated data for the preset of that name, and their recording for `replay`."""
    from rtapipe.science import observatories

    path = observatories.simulate(observatory, folder)
    print(f"Wrote simulated data. Play them with: rtapipe replay {path} --speed max")
