"""The GBM Data Tools' side of `rate_search`: read, bin, fit side bands, slide seven windows.

The photons are binned once, in the band alone, and the fit uses those bins summed.
"""
# mypy: ignore-errors

import json
import sys
import time
import warnings
from importlib.metadata import version

import numpy as np
from astropy.utils import iers
from gdt.core.background.binned import Polynomial
from gdt.core.background.fitter import BackgroundFitter
from gdt.core.binning.binned import combine_by_factor
from gdt.core.binning.unbinned import bin_by_time
from gdt.missions.fermi.gbm.tte import GbmTte

SIDE_BANDS_S = [(-130, -5), (10, 120)]


def search(path):
    fine = GbmTte.open(path).to_phaii(bin_by_time, 0.064, time_ref=0.0, energy_range=(50, 300))
    coarse = fine.rebin_time(combine_by_factor, 16)
    fitter = BackgroundFitter.from_phaii(coarse, Polynomial, time_ranges=SIDE_BANDS_S)
    fitter.fit(order=2)
    curve = fine.to_lightcurve()
    rate = fitter.interpolate_bins(curve.lo_edges, curve.hi_edges).rates.sum(axis=1)
    totals = np.cumsum([curve.counts, rate * curve.exposure], axis=1)[:, :-1]
    best = 0.0
    for width in 2 ** np.arange(7):
        seen, expected = totals[:, width:] - totals[:, :-width]
        seen, expected = seen[seen > expected], expected[seen > expected]
        best = max(best, (seen * np.log(seen / expected) - seen + expected).max())
    return float(np.sqrt(2 * best))


iers.conf.auto_download = False
warnings.simplefilter("ignore")
print("GBM Data Tools", version("astro-gdt"), flush=True)
for _ in sys.stdin:
    start = time.perf_counter()
    significance = search(sys.argv[1])
    print(json.dumps([time.perf_counter() - start, significance]), flush=True)
