import numpy as np
import pytest
from pytest import approx

from rtapipe import times
from rtapipe.science.cherenkov.simulate import CRAB_FLUX, PointSource, Simulator
from tests.science.cherenkov.jobs import (
    AT_SOURCE,
    CRAB,
    POINTING,
    RUNS,
    SOURCE,
    T0,
    analyse,
    at,
    position,
    reference,
)


@pytest.mark.parametrize("run", RUNS)
def test_its_bins_agree_with_gammapy(data, tmp_path, run):
    expected, path = reference(data, run)
    values = analyse("light_curve", tmp_path, [path], position(expected) | {"bin_s": 100}).values
    curve, bins = expected["light_curve"], values["bins"]
    whole = bins[: len(curve["n_on"])]
    assert len(bins) - len(whole) <= 1  # the reference drops the short last bin
    assert [each["n_on"] for each in whole] == approx(curve["n_on"], abs=1)
    sigmas = [each["significance"] for each in whole]
    assert sigmas == approx(curve["significance"], abs=0.5, rel=0.05)
    for name in ("n_on", "n_off", "livetime_s", "exposure_cm2_s"):
        assert sum(each[name] for each in bins) == approx(values[name])
    exposures = [each["exposure_cm2_s"] for each in bins]
    mean = np.average([each["flux"] for each in bins], weights=exposures)
    assert mean == approx(values["flux"], rel=1e-9, abs=0)
    assert all(each["flux_upper_limit"] > max(each["flux"], 0) for each in bins)


def test_pks_2155_flares_and_the_crab_does_not(data, tmp_path):
    runs = [reference(data, run) for run in ("033787", "033788", "033789")]
    parameters = position(runs[0][0]) | {"index": 3.4, "plot": "detections"}
    result = analyse("light_curve", tmp_path, [path for _, path in runs], parameters)
    assert result.values["flaring"] and result.values["flare"]["tstart"] > "2006-07-29T20:55"
    assert [alert.name for alert in result.alerts] == ["PKS 2155-304"]
    assert next(tmp_path.glob("job*/light_curve.png")).read_bytes().startswith(b"\x89PNG")

    crab = [reference(data, run)[1] for run in ("023523", "023526")]
    values = analyse("light_curve", tmp_path, crab, CRAB).values
    assert values["detected"] and not values["flaring"]


def test_a_short_flare_is_found_where_the_total_shows_nothing(tmp_path):
    flare = PointSource(*SOURCE, 2.5 * CRAB_FLUX, start=at(600), stop=at(610))
    path = Simulator(*POINTING, [flare]).write(tmp_path / "run.fits", T0, at(1800))
    result = analyse("light_curve", tmp_path, [path], AT_SOURCE | {"bin_s": 10})
    assert result.values["significance"] < 5 and result.values["flaring"]
    assert [(alert.time, alert.duration_s) for alert in result.alerts] == [(at(600), 10)]


def test_a_rise_of_the_background_is_no_flare(tmp_path):
    chunks = [
        Simulator(*POINTING, background_hz=rate).write(tmp_path / f"{n}.fits", at(n), at(n + 200))
        for n, rate in ((0, 20), (200, 200), (400, 20))
    ]
    values = analyse("light_curve", tmp_path, chunks, AT_SOURCE | {"bin_s": 50}).values
    assert values["bins"][5]["n_on"] > 5 * values["bins"][0]["n_on"]
    assert values["flare"]["post_trials_significance"] < 2


def test_bins_with_no_exposure_are_left_out_however_long_the_gap(tmp_path):
    year = 365 * 86_400
    simulator = Simulator(*POINTING)
    files = [simulator.write(tmp_path / f"{s}.fits", at(s), at(s + 25)) for s in (0, year)]
    bad_time = {"dl3": [(at(5), at(20))]}
    parameters = AT_SOURCE | {"bin_s": 10}
    bins = analyse("light_curve", tmp_path, files, parameters, bad_time=bad_time).values["bins"]
    starts = [0, 20, year, year + 10, year + 20]
    assert [times.parse(each["tstart"]) for each in bins] == list(map(at, starts))
    assert [each["livetime_s"] / 0.95 for each in bins] == approx([5, 5, 10, 10, 5])
    assert times.parse(bins[-1]["tstop"]) == at(year + 25)


def test_too_many_bins_are_refused(data, tmp_path):
    path = reference(data, "023523")[1]
    result = analyse("light_curve", tmp_path, [path], CRAB | {"bin_s": 0.001}, check=False)
    assert "raise bin_s" in result.error
