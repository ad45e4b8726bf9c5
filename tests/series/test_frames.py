import pickle
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

from rtapipe.errors import InputError
from rtapipe.series import Series


def test_any_kind_of_masked_array_has_gaps():
    from astropy.table import MaskedColumn

    assert Series.of(MaskedColumn([1, 2, 3], mask=[0, 1, 0]), 1).gaps == [(1, 2)]


def test_masked_and_nowhere_finite_samples_are_gaps():
    data = np.ma.array([[1, np.nan, np.nan, 4], [1, 2, np.inf, 4]], mask=[[0] * 4, [0, 0, 0, 1]])
    frame = Series.of(data, rate=2, start_s=5)
    assert (frame.gaps, frame.good, frame.not_finite()) == ([(12, 14)], [(10, 12)], [(11, 13)])
    assert frame.masked().tolist() == [[1, None, None, None], [1, 2, None, None]]
    assert frame.times().tolist() == [5, 5.5, 6, 6.5]


@pytest.mark.parametrize(
    ("given", "rate"),
    [
        (44100.0, 44100),
        (0.1, Fraction(1, 10)),
        (1 / 3, Fraction(1, 3)),
        ("30000/1001", Fraction(30000, 1001)),
    ],
)
def test_rates_and_starts_are_exact_as_written(given, rate):
    frame = Series.of(np.zeros(7), given, start_s="1126259446.000000001")
    assert frame.rate == rate
    assert frame.stop_s == 1126259446 + Fraction(1, 10**9) + Fraction(7) / rate


def test_slices_join_up_again():
    frame = Series(np.arange(10.0), 1, 100, [(103, 107)])
    whole = Series.join([frame.slice(0, 105), frame.slice(105, 105), frame.slice(105, 999)])
    whole = pickle.loads(pickle.dumps(whole))
    assert (whole.start, whole.gaps, whole.data.tolist()) == (100, frame.gaps, list(range(10)))


def test_big_endian_samples_become_native():
    assert Series.of(np.ones(3, ">f4"), 1).data.dtype == np.dtype("=f4")


@pytest.mark.parametrize(
    ("data", "rate", "message"),
    [
        (["a"], 1, "must be numbers"),
        (3.0, 1, "last axis"),
        ([1], 0, "must be positive"),
        ([1], float("nan"), "not a finite number"),
    ],
)
def test_bad_input_names_its_cause(data, rate, message):
    with pytest.raises(InputError, match=message):
        Series.of(data, rate)


def test_neither_import_nor_a_numpy_graph_loads_a_heavy_library_or_opens_a_socket():
    code = """
import sys
sys.addaudithook(lambda event, _: event.startswith("socket.") and sys.exit(event))
from rtapipe.series import *
gather(Noise(256, 9), Resample(128), IIR([1, 0, 0, 1, -0.5, 0]), Whiten(1), Peaks(3, 1))
print(*{"scipy", "torch", "h5py", "matplotlib", "astropy", "erfa"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
