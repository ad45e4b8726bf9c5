"""The parameters that the Cherenkov tools share."""

import math
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from rtapipe.errors import ConfigurationError
from rtapipe.job import Job
from rtapipe.science.cherenkov.geometry import Circle
from rtapipe.science.cherenkov.response import Band


class SearchParameters(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    ra_deg: float | None = Field(
        None, ge=-360, le=360, description="Right ascension, ICRS (deg); by default the job's."
    )
    dec_deg: float | None = Field(
        None, ge=-90, le=90, description="Declination, ICRS (deg); by default the job's."
    )
    radius_deg: float = Field(0.11, ge=0.01, le=2, description="Radius of the on region (deg).")
    emin_tev: float | None = Field(None, ge=0, description="Lowest energy counted (TeV).")
    emax_tev: float | None = Field(None, gt=0, description="Highest energy counted (TeV).")
    exclusion_deg: float = Field(
        0.3, ge=0, le=3, description="Distance that the background keeps from a source (deg)."
    )
    threshold_sigma: float = Field(
        5.0, gt=0, description="Significance of a detection, after trials (sigma)."
    )
    catalogue: Path | None = Field(
        None, description="CSV of known sources, in place of the built-in one."
    )
    response: Path | None = Field(None, description="Response file, for events that carry none.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.ra_deg is None) != (self.dec_deg is None):
            raise ValueError("give both ra_deg and dec_deg, or neither")
        if self.band.low >= self.band.high:
            raise ValueError(f"emin_tev is {self.emin_tev}; it must be below emax_tev")
        return self

    @classmethod
    def of(cls, job: Job) -> Self:
        """The job's parameters, completed with its position and its energy bin."""
        given = dict(job.parameters)
        if given.get("ra_deg") is None and given.get("dec_deg") is None:
            given |= {"ra_deg": job.ra_deg, "dec_deg": job.dec_deg}
        if job.emin is not None or job.emax is not None:
            given |= {"emin_tev": job.emin, "emax_tev": job.emax}
        parameters = cls.model_validate(given)
        if parameters.catalogue:
            parameters.catalogue = job.home / parameters.catalogue
        if parameters.response and (job.home / parameters.response).exists():
            parameters.response = job.home / parameters.response
        return parameters

    @property
    def position(self) -> tuple[float, float] | None:
        if self.ra_deg is None or self.dec_deg is None:
            return None
        return self.ra_deg % 360, self.dec_deg

    @property
    def band(self) -> Band:
        return Band(self.emin_tev or 0.0, self.emax_tev or math.inf)


class OnOffParameters(SearchParameters):
    index: float = Field(2.6, gt=1, le=10, description="Photon index assumed for the flux.")
    flux_emin_tev: float | None = Field(
        None,
        gt=0,
        description="The flux is above this energy (TeV); by default emin_tev, or else 1.",
    )

    @property
    def region(self) -> Circle:
        if self.position is None:
            raise ConfigurationError(
                "this tool needs a position: set the parameters ra_deg and dec_deg, "
                "or the analysis type's position"
            )
        return Circle(*self.position, self.radius_deg)

    @property
    def flux_band(self) -> Band:
        return Band(self.flux_emin_tev or self.emin_tev or 1.0, self.band.high)


class MapParameters(SearchParameters):
    radius_deg: float = Field(
        0.1, ge=0.01, le=2, description="Radius of the disc at each pixel (deg)."
    )
    emin_tev: float | None = Field(0.1, ge=0, description="Lowest energy counted (TeV).")
    ring_inner_deg: float = Field(
        0.5, gt=0, le=5, description="Inner radius of the background ring (deg)."
    )
    ring_width_deg: float = Field(
        0.3, gt=0, le=5, description="Width of the background ring (deg)."
    )
    pixel_deg: float = Field(0.02, ge=0.005, le=0.5, description="Side of a pixel (deg).")
    max_offset_deg: float = Field(
        2.0, gt=0, le=10, description="How far from the pointing to search, at most (deg)."
    )

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if not self.pixel_deg <= self.radius_deg < self.ring_inner_deg:
            raise ValueError("radius_deg must be at least pixel_deg, and below ring_inner_deg")
        return self
