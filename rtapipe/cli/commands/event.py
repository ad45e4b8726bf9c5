"""`rtapipe event`, `rtapipe circular` and `rtapipe drill`."""

from typing import TYPE_CHECKING, Annotated

import typer

from rtapipe.cli.options import Config, PipelineName, open_pipeline
from rtapipe.cli.output import JsonOption, cell, print_json, print_table
from rtapipe.errors import InputError, RtapipeError

if TYPE_CHECKING:
    from rtapipe.client.events import Report

app = typer.Typer()

Instrument = Annotated[str | None, typer.Option(help="The sender, if several use this id.")]


@app.command()
def event(
    trigger_id: str,
    instrument: Instrument = None,
    config: Config = None,
    name: PipelineName = None,
    as_json: JsonOption = False,
) -> None:
    """Show an event: its links, when it can be observed, and how much of it was."""
    from rtapipe.client import events

    with open_pipeline(config, name) as pipeline:
        report = events.report(pipeline.db, events.find(pipeline.db, trigger_id, instrument))
    (print_json if as_json else _print_report)(report)


def _print_report(report: "Report") -> None:
    from rtapipe.messages.templates import marking

    ending = ", RETRACTED" * report.is_retracted + ", NOT CONFIRMED" * report.unconfirmed
    title = f"{marking(report.role, report.origin)}{report.instrument} {report.trigger_id}{ending}"
    print(cell(title))
    place = None if report.ra_deg is None else f"{report.ra_deg:.4f}, {report.dec_deg:.4f}"
    facts = {
        "time (UTC)": report.time,
        "RA, Dec (deg)": place,
        "90% region (deg2)": report.area90_deg2,
        "false alarms (Hz)": report.far_hz,
        "notices": report.notices,
        "analyses": ", ".join(f"{n:,} {state}" for state, n in report.analyses.items()) or None,
        "detections": ", ".join(report.detections) or None,
    }
    print_table(("", ""), facts.items())
    print()
    if report.links:
        print_table(
            ("linked to", "origin", "delay (s)", "sky overlap", "chance", "joint FAR (Hz)"),
            (
                (
                    *(f"{link.instrument} {link.trigger_id}", link.origin, link.delay_s),
                    *(link.sky_overlap, link.chance_probability, link.joint_far_hz),
                )
                for link in report.links
            ),
        )
    else:
        print("No other event is linked to it.")
    for site in report.observability:
        if not site.windows:
            until = f"{site.searched_until:%Y-%m-%d %H:%M}"
            print(f"Not observable from {cell(site.observatory)} until at least {until} UTC.")
        for w in site.windows:
            print(
                f"Observable from {cell(site.observatory)}: {w.start:%Y-%m-%d %H:%M} to "
                f"{w.stop:%H:%M} UTC, {w.probability:.0%} of the probability; best at "
                f"{w.best_time:%H:%M}, with the peak {w.altitude_deg:.0f} deg high and "
                f"{w.moon_separation_deg:.0f} deg from the Moon ({w.moon_illumination:.0%} lit)."
            )
    for each in report.observed:
        print(f"{cell(each.instrument)} observed {each.probability:.0%} of it within a day.")


@app.command()
def circular(
    trigger_id: str,
    instrument: Instrument = None,
    config: Config = None,
    name: PipelineName = None,
    as_json: JsonOption = False,
) -> None:
    """Print an event's two drafts of a GCN circular. Nothing is sent."""
    from rtapipe.client import circulars, events

    with open_pipeline(config, name) as pipeline:
        drafts = circulars.drafts(pipeline.db, events.find(pipeline.db, trigger_id, instrument))
    if not drafts:
        raise InputError(f"no analysis followed {trigger_id}, so it has no drafts")
    if as_json:
        print_json(drafts)
        return
    for draft in drafts:
        remarks = draft.caution, draft.is_outdated and "the results have changed since its edit"
        print(f"--- {draft.kind}", *(f"({remark})" for remark in remarks if remark))
        print(cell(f"SUBJECT: {draft.subject}\n\n{draft.body}\n"))


@app.command()
def drill(
    instrument: Annotated[str | None, typer.Option(help="The sender to pose as.")] = None,
    time: Annotated[
        str | None, typer.Option(help="The event time.", show_default="the latest with data")
    ] = None,
    timeout: Annotated[float, typer.Option(help="Seconds to wait.", min=0)] = 60,
    config: Config = None,
    name: PipelineName = None,
    as_json: JsonOption = False,
) -> None:
    """Send a rehearsal alert through the running pipeline, and time each stage."""
    from rtapipe.client.drill import run

    with open_pipeline(config, name) as pipeline:
        result = run(pipeline, instrument, time, timeout)
    if as_json:
        print_json(result)
    else:
        print(cell(f"{result.trigger_id}, posing as {result.instrument}"))
        print_table(
            ("stage", "after"),
            (
                (s.name, "not reached" if s.seconds is None else f"{s.seconds * 1000:9,.1f} ms")
                for s in result.stages
            ),
        )
    if result.problems:
        raise RtapipeError(f"the drill failed: {'; '.join(result.problems)}")
