"""PyCBC's side of `matched_filter`, in double and in single precision; the faster one counts."""
# mypy: ignore-errors

import json
import sys
import time

import h5py
import numpy as np
import pycbc
from pycbc.filter import highpass, matched_filter
from pycbc.psd import interpolate, inverse_spectrum_truncation
from pycbc.types import TimeSeries
from scipy.signal.windows import tukey


def search(strain_file, template_file, precision):
    with h5py.File(strain_file) as file:
        stored = file["strain/Strain"]
        period = stored.attrs["Xspacing"]
        strain = TimeSeries(stored[()] * pycbc.DYN_RANGE_FAC, delta_t=period)
    strain = highpass(strain, 15.0).astype(precision)
    with h5py.File(template_file) as file:
        waves = file["template"][()] * np.float32(pycbc.DYN_RANGE_FAC)
    merger = (waves**2).sum(axis=0).argmax()
    wave = np.roll(waves[0] * tukey(len(strain), 0.125), -merger).astype(precision)
    noise = interpolate(strain.psd(4), strain.delta_f)
    noise = inverse_spectrum_truncation(noise, round(4 / period), low_frequency_cutoff=15.0)
    snr = matched_filter(TimeSeries(wave, period), strain, noise, low_frequency_cutoff=20.0)
    return float(snr.crop(6, 6).abs_max_loc()[0])


def timed(precision):
    start = time.perf_counter()
    snr = search(*sys.argv[1:], precision)
    return time.perf_counter() - start, snr


print("PyCBC", pycbc.__version__, flush=True)
for _ in sys.stdin:
    print(json.dumps(min(map(timed, [np.float64, np.float32] * 3))), flush=True)
