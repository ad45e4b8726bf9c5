"""What the Cherenkov tools tell the pipeline: their values and alerts."""

import math
from typing import Any

from rtapipe import times
from rtapipe.intervals import Span
from rtapipe.job import Job
from rtapipe.science.cherenkov.catalogue import read_catalogue
from rtapipe.science.cherenkov.counts import VALUES, Counts
from rtapipe.science.cherenkov.parameters import OnOffParameters

NOT_OBSERVED: dict[str, Any] = {"observed": False, "detected": False, "significance": None}


def report(parameters: OnOffParameters, counts: Counts | None = None) -> dict[str, Any]:
    """The totals at a position. With no exposure they are null, where zero would mislead."""
    region, band = parameters.region, parameters.flux_band
    values: dict[str, Any] = NOT_OBSERVED | dict.fromkeys(VALUES)
    if counts:
        values |= {"observed": True} | counts.total()
        values["detected"] = values["significance"] >= parameters.threshold_sigma
    return values | {
        "flux_emin_tev": band.low,
        "flux_emax_tev": band.high if math.isfinite(band.high) else None,
        "ra_deg": region.ra_deg,
        "dec_deg": region.dec_deg,
        "notes": list(counts.notes) if counts else [],
    }


def alert_at_position(
    job: Job, parameters: OnOffParameters, span: Span, significance: float
) -> None:
    """The position was assumed, not measured, so its error is the on region's radius."""
    ra, dec, radius = parameters.region
    name = read_catalogue(parameters.catalogue).name_at(ra, dec, radius)
    if (job.ra_deg, job.dec_deg) == (parameters.ra_deg, parameters.dec_deg):
        name = job.source_name or name
    where = {"ra_deg": ra, "dec_deg": dec, "error_deg": radius}
    duration_s = (span[1] - span[0]) / times.SECOND
    job.alert(
        times.iso(span[0]), duration_s=duration_s, name=name, significance=significance, **where
    )
