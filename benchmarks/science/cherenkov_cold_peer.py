"""A gammapy job in a new interpreter, with no more imports than its on/off counts need."""

import sys

import numpy as np
from astropy import units
from astropy.coordinates import SkyCoord
from gammapy import data, makers, stats
from regions import CircleSkyRegion, PixCoord


def main(path: str, ra_deg: str, dec_deg: str) -> None:
    target = CircleSkyRegion(SkyCoord(float(ra_deg), float(dec_deg), unit="deg"), 0.11 * units.deg)
    events = data.EventList.read(path)
    finder = makers.ReflectedRegionsFinder(min_distance_input=0.4 * units.rad)
    regions, wcs = finder.run(target, events.pointing_radec)
    where = PixCoord.from_sky(events.radec, wcs)
    on, *off = (region.to_pixel(wcs).contains(where) for region in (target, *regions))
    print(stats.WStatCountsStatistic(on.sum(), np.sum(off), 1 / len(regions)).sqrt_ts)


if __name__ == "__main__":
    main(*sys.argv[1:])
