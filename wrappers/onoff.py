"""Significance, excess and flux at one position, from reflected background regions."""

from typing import Any

from rtapipe.job import Job
from rtapipe.science.cherenkov.counts import Total
from rtapipe.science.cherenkov.parameters import OnOffParameters
from rtapipe.science.cherenkov.reader import ReadEvents, Stack
from rtapipe.science.cherenkov.regions import CountRegions
from rtapipe.science.cherenkov.reports import alert_at_position, report
from rtapipe.stream import Graph


class Parameters(OnOffParameters):
    pass


def run(job: Job) -> dict[str, Any]:
    parameters = Parameters.of(job)
    counts = Graph(
        ReadEvents(job, parameters.response), Stack(), CountRegions(parameters, job.span), Total()
    ).collect()
    values = report(parameters, *counts)
    if values["detected"]:
        alert_at_position(job, parameters, counts[0].span, values["significance"])
    return values
