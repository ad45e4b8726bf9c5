"""`rtapipe why` and `rtapipe check`."""

from typing import TYPE_CHECKING, Annotated

import typer

from rtapipe.cli.options import Config, PipelineName, open_pipeline
from rtapipe.cli.output import JsonOption, print_json, print_paragraph
from rtapipe.errors import InputError

if TYPE_CHECKING:
    from rtapipe.client import Explanation

app = typer.Typer()


@app.command()
def why(
    subject: Annotated[
        str | None,
        typer.Argument(metavar="[ID]", help="An analysis's id or an event's trigger id."),
    ] = None,
    analysis: Annotated[int | None, typer.Option(help="Only the analysis with this id.")] = None,
    event: Annotated[str | None, typer.Option(help="Only events with this trigger id.")] = None,
    config: Config = None,
    name: PipelineName = None,
    as_json: JsonOption = False,
) -> None:
    """Say what an analysis waits for or what ended it, or what became of an event."""
    if [subject, analysis, event].count(None) != 2:
        raise InputError("give one analysis id or trigger id")
    with open_pipeline(config, name) as pipeline:
        if analysis is not None:
            found = [pipeline.why_analysis(analysis)]
        else:
            found = pipeline.why(subject or "") if event is None else pipeline.why_event(event)
    if as_json:
        print_json(found)
        return
    for count, explanation in enumerate(found):
        print(end="\n" if count else "")
        _print_explanation(explanation)


def _print_explanation(explanation: "Explanation", depth: int = 0) -> None:
    print_paragraph(explanation.headline, "  " * depth, style="bold")
    for reason in explanation.reasons:
        print_paragraph(reason.text, "  " * depth + "  - ")
    for part in explanation.parts:
        _print_explanation(part, depth + 1)
