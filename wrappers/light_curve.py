"""Flux or upper limit in each time bin at one position, and a test for a flare."""

from typing import Any

from pydantic import Field

from rtapipe import times
from rtapipe.job import Job
from rtapipe.science.cherenkov.counts import Total
from rtapipe.science.cherenkov.flares import brightest_stretch
from rtapipe.science.cherenkov.parameters import OnOffParameters
from rtapipe.science.cherenkov.reader import ReadEvents, Stack
from rtapipe.science.cherenkov.regions import CountRegions
from rtapipe.science.cherenkov.reports import alert_at_position, report
from rtapipe.science.plots import Plotting, plot_curves
from rtapipe.stream import Graph


class Parameters(Plotting, OnOffParameters):
    bin_s: float = Field(100.0, ge=0.001, le=1e9, description="Width of a bin (s).")


def run(job: Job) -> dict[str, Any]:
    parameters = Parameters.of(job)
    regions = CountRegions(parameters, job.span, parameters.bin_s)
    found = Graph(ReadEvents(job, parameters.response), Stack(), regions, Total()).collect()
    values = report(parameters, *found)
    values |= {"flaring": False, "flare": None, "bins": []}
    if not found:
        return values

    (counts,) = found
    spans = [regions.span_of(number) for number in counts.bins.tolist()]
    bins = [
        {"tstart": times.iso(start), "tstop": times.iso(stop), **numbers}
        for (start, stop), numbers in zip(spans, counts.by_bin(), strict=True)
    ]
    span, significance = counts.span, values["significance"]
    if flare := brightest_stretch(counts):
        start, stop = spans[flare.pop("first")][0], spans[flare.pop("last")][1]
        values["flare"] = {"tstart": times.iso(start), "tstop": times.iso(stop), **flare}
        if flare["post_trials_significance"] >= parameters.threshold_sigma:
            values |= {"flaring": True, "detected": True}
            span, significance = (start, stop), flare["post_trials_significance"]
    if values["detected"]:
        alert_at_position(job, parameters, span, significance)
    if parameters.plots(values["detected"]):
        shown = "flux" if values["flux"] is not None else "excess"
        job.later(lambda: plot_curves({"": bins}, shown, job.directory / "light_curve.png"))
    return values | {"bins": bins}
