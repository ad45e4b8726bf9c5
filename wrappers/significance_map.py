"""A blind search of the field of view, on a significance map with a ring background."""

from functools import partial
from typing import Any

from pydantic import Field

from rtapipe.job import Job
from rtapipe.science.cherenkov.parameters import MapParameters
from rtapipe.science.cherenkov.products import write_map
from rtapipe.science.cherenkov.reader import ReadEvents, Stack
from rtapipe.science.cherenkov.reports import NOT_OBSERVED
from rtapipe.science.cherenkov.skymap import RingMaps, candidates
from rtapipe.science.plots import Plotting, plot_map
from rtapipe.stream import Graph

_ALERT_FIELDS = ("name", "duration_s", "ra_deg", "dec_deg", "error_deg")


class Parameters(Plotting, MapParameters):
    alert_on_known: bool = Field(True, description="Whether catalogued sources raise alerts too.")


def run(job: Job) -> dict[str, Any]:
    parameters = Parameters.of(job)
    rings = RingMaps(parameters)
    maps = Graph(ReadEvents(job, parameters.response), Stack(), rings).collect()
    if not maps:
        unknown = ("peak_ra_deg", "peak_dec_deg", "post_trials_significance", "trials")
        return NOT_OBSERVED | dict.fromkeys(unknown) | {"sources": [], "maps": []}

    peaks = candidates(maps, rings.catalogue)
    sources = [
        peak for peak in peaks if peak["post_trials_significance"] >= parameters.threshold_sigma
    ]
    for source in sources:
        if parameters.alert_on_known or not source["known"]:
            facts = {key: source[key] for key in _ALERT_FIELDS}
            job.alert(source["tstart"], **facts, significance=source["post_trials_significance"])
    names = ["map.fits", *(f"map_{number + 1}.fits" for number in range(1, len(maps)))]
    for sky_map, name in zip(maps, names, strict=True):
        write_map(sky_map, job.directory / name)
        if parameters.plots(bool(sources)):
            job.later(partial(plot_map, sky_map, sources, job.directory / f"{name[:-5]}.png"))
    return {
        "observed": True,
        "detected": bool(sources),
        "significance": peaks[0]["significance"],
        "peak_ra_deg": peaks[0]["ra_deg"],
        "peak_dec_deg": peaks[0]["dec_deg"],
        "post_trials_significance": peaks[0]["post_trials_significance"],
        "trials": peaks[0]["trials"],
        "sources": sources,
        "maps": names,
    }
