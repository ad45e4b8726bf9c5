from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings

from rtapipe.errors import ConfigurationError, InputError
from rtapipe.series import Add, Amplify, Convert, MatMul, Shift, Signal, SumChannels, gather
from rtapipe.stream import Group
from tests.series.support import (
    assert_matches,
    cut,
    cuts,
    everywhere,
    holes,
    home,
    noise,
    run,
    series,
)
from tests.support import need_module

MATRIX = noise(2, 3, seed=1)


@everywhere
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: Amplify(np.float64(2.5)), lambda x: 2.5 * x),
        (lambda: MatMul(MATRIX), lambda x: MATRIX @ x),
        (lambda: SumChannels(), lambda x: x.sum(0)),
        (lambda: SumChannels([slice(2), (0, 2)]), lambda x: np.array([x[0] + x[1], x[0] + x[2]])),
    ],
)
def test_kernels_of_one_input_keep_dtype_and_gaps(place, dtype, make, expected):
    frame = series(noise(3, 100, dtype=dtype), holes=[(10, 30)])
    output = run(frame, [7, 0, 20], make(), place=place)
    assert_matches(output, expected(frame.filled()), dtype)


@everywhere
@pytest.mark.parametrize("policy", ["spread", "zero"])
@settings(max_examples=20)
@given(cuts, cuts, holes, holes)
def test_add_lines_up_inputs_of_other_starts_and_frames(place, policy, cut_a, cut_b, in_a, in_b):
    a, b = series(noise(2, 500), start=40, holes=in_a), series(noise(450, seed=1), holes=in_b)
    sources = [cut(a, cut_a, place), cut(b, cut_b, place)]
    output = home(gather(sources, Add(gaps=policy)), place)
    terms = np.full((2, 2, 540), np.nan)
    terms[0, :, 40:], terms[1, :, :450] = a.filled(), b.filled()
    zeroed = np.where(np.isnan(terms).all(0), np.nan, np.nansum(terms, 0))
    assert output.start == 0
    assert_matches(output, terms.sum(0) if policy == "spread" else zeroed)


def test_small_integers_do_not_overflow():
    frame = series(np.array([100], "int8"))
    assert run(frame, [1], Amplify(2)).data.tolist() == [200]
    assert gather([cut(frame, [1]), cut(frame, [1])], Add()).data.tolist() == [200]


def test_add_refuses_other_rates_before_the_run():
    with pytest.raises(ConfigurationError, match=r"Add.*'a'.*100 Hz.*'b'.*128 Hz"):
        gather([Signal(1, 100), Signal(1, 128)], Add())


def test_add_refuses_samples_that_fall_between_each_other():
    with pytest.raises(InputError, match="do not coincide"):
        gather([Signal(1, 100), Signal(1, 100, start_s=0.005)], Add())


def test_mixed_libraries_name_the_fix():
    frame = series(noise(9))
    with pytest.raises(InputError, match="'b' is torch on cpu; put a Convert"):
        gather([cut(frame, [9]), cut(frame, [9], "torch")], Add())


@everywhere
def test_convert_goes_there_and_back(place):
    need_module("torch")
    frame = series(noise(2, 50), holes=[(3, 4)])
    frame.data.flags.writeable = False
    there = gather(cut(frame, [9]), Convert(place, "float32"))
    assert_matches(home(there, place), frame.filled(), "float32")
    assert_matches(run(there, [11], Convert("numpy")), frame.filled(), "float32")


@everywhere
def test_nan_does_not_become_a_valid_integer(place):
    output = run(series([1.0, np.nan, 3.0]), [2], Convert(dtype="int32"), place=place)
    assert (output.gaps, output.filled(0).tolist()) == ([(1, 2)], [1, 0, 3])


@pytest.mark.parametrize(
    ("element", "message"),
    [
        (lambda: Convert("tpu"), "cannot convert to 'tpu'"),
        (lambda: Convert(dtype="flaot32"), "closest is 'float32'"),
        (lambda: Group(Amplify(1j), Convert(dtype="float32")), "is complex"),
        (lambda: MatMul(MATRIX), "does not fit"),
        (lambda: SumChannels(), "no channels"),
    ],
)
def test_misfits_name_their_cause(element, message):
    with pytest.raises((ConfigurationError, InputError), match=message):
        gather(Signal(1, 1, 1), element())


def test_shift_moves_samples_and_gaps_by_any_time():
    output = run(series(noise(50), holes=[(3, 4)]), [9], Shift(-1.004))
    assert output.start_s == Fraction("-1.004")
    assert output.gaps == [(output.start + 3, output.start + 7)]
