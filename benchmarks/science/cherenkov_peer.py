"""gammapy's side, in its own environment: a workload's name in, its seconds and sigmas out.

It is tuned in gammapy's favour. Geometries and masks are made once, outside the timing; each
workload reads only the tables that it needs; `onoff` computes no flux; and the light curve finds
its regions and response once, not for each bin.
"""

import json
import logging
import sys
import time
import warnings
from typing import Any

import numpy as np
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.utils import iers
from gammapy import data, datasets, estimators, irf, makers, maps, stats
from gammapy.modeling import models
from regions import CircleSkyRegion, PixCoord

DEG = units.deg


class Workloads:
    def __init__(self, path: str, ra_deg: float, dec_deg: float) -> None:
        self.path, self.target = path, SkyCoord(ra_deg, dec_deg, unit="deg")
        self.on = CircleSkyRegion(self.target, 0.11 * DEG)
        # One bin is quickest. It starts at the run's threshold, where the background model does.
        band = maps.MapAxis.from_energy_bounds(0.5, 100, 1, unit="TeV")
        cube = maps.WcsGeom.create(skydir=self.target, width=4, binsz=0.02, proj="TAN", axes=[band])
        self.clear = ~cube.to_image().region_mask([CircleSkyRegion(self.target, 0.3 * DEG)])
        self.empty_map = datasets.MapDataset.create(cube)
        self.empty_map.psf = self.empty_map.edisp = self.empty_map.exposure = None
        self.hard = maps.MapAxis.from_energy_bounds(1, 100, 1, unit="TeV")
        true = maps.MapAxis.from_energy_bounds(0.3, 100, 20, unit="TeV", name="energy_true")
        region = maps.RegionGeom.create(self.on, axes=[self.hard])
        self.empty_spectrum = datasets.SpectrumDataset.create(region, true)

    def onoff(self) -> Any:
        on, off, alpha = self._split(data.EventList.read(self.path))
        return stats.WStatCountsStatistic(on.sum(), off.sum(), alpha).sqrt_ts

    def significance_map(self) -> Any:
        events = data.EventList.read(self.path)
        run = data.Observation(
            obs_id=events.table.meta["OBS_ID"],
            events=events,
            gti=data.GTI.read(self.path),
            aeff=irf.EffectiveAreaTable2D.read(self.path, hdu="AEFF"),
            bkg=irf.Background3D.read(self.path, hdu="BKG"),
            pointing=data.FixedPointingInfo(fixed_icrs=events.pointing_radec),
            meta=data.ObservationMetaData.from_header(events.table.meta),
        )
        dataset = makers.MapDatasetMaker(["counts", "background"]).run(self.empty_map, run)
        dataset = makers.SafeMaskMaker(["offset-max"], offset_max=2 * DEG).run(dataset, run)
        clear = self.clear.to_cube(dataset.counts.geom.axes)
        dataset = makers.RingBackgroundMaker(0.5 * DEG, 0.3 * DEG, clear).run(dataset)
        estimator = estimators.ExcessMapEstimator(0.1 * DEG, correlate_off=False)
        return np.nanmax(estimator.run(dataset)["sqrt_ts"].data[dataset.mask_safe.data])

    def light_curve(self) -> Any:
        run = data.Observation.read(self.path)
        events, seconds = run.events, run.gti.time_sum.to_value("s")
        on, off, alpha = self._split(events)
        maker = makers.SpectrumDatasetMaker(["exposure", "edisp"], containment_correction=True)
        whole = maker.run(self.empty_spectrum, run)
        number = (events.time - run.tstart).sec // 100
        hard, geometry = events.energy >= 1 * units.TeV, whole.counts.geom
        bins = datasets.Datasets()
        for index in range(int(seconds // 100)):
            n_on, n_off = (float((each & hard & (number == index)).sum()) for each in (on, off))
            edges = run.tstart + [100 * index, 100 * index + 100] * units.s
            dataset = datasets.SpectrumDatasetOnOff(
                counts=maps.Map.from_geom(geometry, data=n_on),
                counts_off=maps.Map.from_geom(geometry, data=n_off),
                acceptance=maps.Map.from_geom(geometry, data=1.0),
                acceptance_off=maps.Map.from_geom(geometry, data=1 / alpha),
                exposure=whole.exposure * (100 / seconds),
                edisp=whole.edisp,
                mask_safe=whole.mask_safe,
                gti=run.gti.select_time(edges),
            )
            bins.append(dataset)
        spectrum = models.PowerLawSpectralModel(index=2.6, amplitude="3e-11 cm-2 s-1 TeV-1")
        bins.models = [models.SkyModel(spectral_model=spectrum)]
        curve = estimators.LightCurveEstimator(
            energy_edges=self.hard.edges, selection_optional=["ul"], n_sigma_ul=2
        ).run(bins)
        assert np.isfinite(curve.flux_ul.data).sum() == len(bins)
        return stats.WStatCountsStatistic(on.sum(), off.sum(), alpha).sqrt_ts

    def _split(self, events: Any) -> tuple[Any, Any, float]:
        finder = makers.ReflectedRegionsFinder()
        regions, wcs = finder.run(self.on, events.pointing_radec, self.clear)
        where = PixCoord.from_sky(events.radec, wcs)
        on, *off = (region.to_pixel(wcs).contains(where) for region in (self.on, *regions))
        return on, np.any(off, axis=0), 1 / len(regions)


def main() -> None:
    iers.conf.auto_download, iers.conf.auto_max_age = False, None
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    workloads = Workloads(sys.argv[1], *map(float, sys.argv[2:]))
    for line in sys.stdin:
        start = time.perf_counter()
        significance = float(getattr(workloads, line.strip())())
        print(json.dumps([time.perf_counter() - start, significance]), flush=True)


if __name__ == "__main__":
    main()
