"""`rtapipe node`: run chains from a YAML file."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def node(
    file: Annotated[Path, typer.Argument(help="A YAML file of nodes.")],
    name: Annotated[
        str | None,
        typer.Option("--node", "-n", help="Which node; by default the only one, or 'node'."),
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Build the node, but do not run it.")
    ] = False,
    control: Annotated[
        Path | None,
        typer.Option(help="Serve status and settings, and write their URL and token to this file."),
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Serve them on this loopback port.")
    ] = None,
    drain_s: Annotated[float, typer.Option(help="How long a stop may take, in seconds.")] = 30.0,
    log_level: Annotated[
        str, typer.Option(help="At debug, a failure shows its traceback.")
    ] = "info",
) -> None:
    """Run a node of chains until its sources end, or until SIGINT or SIGTERM."""
    import logging

    from rtapipe import chains, stream
    from rtapipe.chains.steps import log_level as level_named
    from rtapipe.chains.support import positive

    logging.basicConfig(
        level=level_named(log_level), format="%(asctime)s %(levelname)s %(message)s"
    )
    try:
        built = chains.load(file, name)
        built.drain_s = positive("--drain-s", drain_s)
        if check:
            print(f"{file}: ready to run {', '.join(built.chains)}")
        else:
            served = control or port is not None
            built.run(control=stream.Control(port or 0, file=control) if served else None)
    except Exception:
        logging.getLogger(__name__).debug("the node failed", exc_info=True)
        raise
