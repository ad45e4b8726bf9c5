import csv

import numpy as np
import pytest
from astropy import units
from astropy.table import Table
from astropy_healpix import HEALPix
from pytest import approx

from rtapipe import times
from rtapipe.job import ParentSpec
from rtapipe.job.testing import run_wrapper
from rtapipe.science.cherenkov.simulate import PointSource, Simulator
from rtapipe.science.statistics import post_trials
from tests.science.cherenkov.jobs import AT_SOURCE, POINTING, SOURCE, T0, analyse, at

UNSEEN = {"observed": False, "detected": False, "significance": None}


def parent(number, values, start=0, stop=100, name="search", **fields):
    return ParentSpec(number, name, "/parent", values, at(start), at(stop), **fields)


def read(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def is_picture(path):
    return path.read_bytes().startswith(b"\x89PNG")


def test_bins_and_light_curves_merge_into_the_same_curve(tmp_path):
    path = Simulator(*POINTING, [PointSource(*SOURCE)]).write(tmp_path / "a.fits", T0, at(400))

    def merged(tool, width, parameters):
        parents = []
        for start in reversed(range(0, 400, width)):
            result = analyse(tool, tmp_path, [path], parameters, (at(start), at(start + width)))
            parents.append(parent(start, result.values, start, start + width))
        return run_wrapper("merge_light_curve", tmp_path / tool, parents=parents).values

    of_bins = merged("onoff", 100, AT_SOURCE)
    of_curves = merged("light_curve", 200, AT_SOURCE | {"bin_s": 100})
    for values in (of_bins, of_curves):
        assert [times.parse(b["tstart"]) for b in values["bins"]] == [*map(at, range(0, 400, 100))]
        assert values["curves"] == ["search at 150.000 -39.300"]
        assert values["detected"] and values["value"] == "flux"
    fluxes = [each["flux"] for each in of_bins["bins"]]
    assert [each["flux"] for each in of_curves["bins"]] == approx(fluxes, abs=0)
    assert [float(row["flux"]) for row in read(tmp_path / "onoff/light_curve.csv")] == fluxes
    assert is_picture(tmp_path / "onoff/light_curve.png")


def test_any_tools_values_make_curves_and_unobserved_bins_stay_so(tmp_path):
    parents = [
        parent(1, {"rate": 3, "rate_error": 1}, emin=1, emax=2),
        parent(2, {"rate": 5, "bins": 12}, emin=2, emax=4),
        parent(3, UNSEEN, 100, 200, emin=1, emax=2),
    ]
    result = run_wrapper("merge_light_curve", tmp_path, parents=parents)
    assert result.values["value"] == "rate"
    assert result.values["curves"] == ["search energy 1.0 to 2.0", "search energy 2.0 to 4.0"]
    rows = read(tmp_path / "light_curve.csv")
    assert [(row["rate"], row["observed"]) for row in rows] == [("3", ""), ("5", ""), ("", "False")]
    assert is_picture(tmp_path / "light_curve.png")


def test_the_best_bin_of_a_curve_pays_for_the_others(tmp_path):
    parents = [parent(n, {"significance": n / 10}, n, n + 1) for n in range(31)]
    merged = run_wrapper("merge_light_curve", tmp_path, parents=[*parents, parent(99, UNSEEN)])
    assert merged.values["significance"] == 3
    assert merged.values["post_trials_significance"] == approx(post_trials(3, 31))


def test_a_grid_merges_into_a_healpix_map(tmp_path):
    grid = HEALPix(64, "nested")
    pixels = grid.cone_search_lonlat(0.1 * units.deg, 10 * units.deg, 2 * units.deg)
    ra, dec = (angle.deg.tolist() for angle in grid.healpix_to_lonlat(pixels))
    values = [UNSEEN, *({"significance": n / 4} for n in range(1, len(pixels)))]
    parents = [parent(n, each, ra_deg=ra[n], dec_deg=dec[n]) for n, each in enumerate(values)]
    parents.append(parent(99, {"significance": 0.1}, 100, 200, ra_deg=ra[-1], dec_deg=dec[-1]))
    merged = run_wrapper("merge_map", tmp_path, parents=parents).values

    best = values[-1]["significance"]
    assert (merged["peak_ra_deg"], merged["peak_dec_deg"], merged["peak"]) == (
        ra[-1],
        dec[-1],
        best,
    )
    assert (merged["points"], merged["points_observed"]) == (len(pixels), len(pixels) - 1)
    assert merged["post_trials_significance"] == approx(post_trials(best, len(pixels)))
    table = Table.read(tmp_path / "map.fits", mask_invalid=False)
    assert (table.meta["NSIDE"], table.meta["ORDERING"]) == (64, "NESTED")
    assert table["PIXEL"].tolist() == pixels.tolist()
    assert np.isnan(table["VALUE"][0]) and table["VALUE"][-1] == best
    assert len(read(tmp_path / "map.csv")) == len(parents) and is_picture(tmp_path / "map.png")


def test_a_map_counts_the_parents_own_trials_too(tmp_path):
    values = {"significance": 6, "post_trials_significance": 4}
    parents = [parent(n, values, ra_deg=n, dec_deg=1) for n in range(10)]
    merged = run_wrapper("merge_map", tmp_path, parents=parents).values
    assert merged["post_trials_significance"] == approx(post_trials(4, 10))
    assert Table.read(tmp_path / "map.fits").colnames == ["VALUE", "RA", "DEC"]


@pytest.mark.parametrize("tool", ["merge_light_curve", "merge_map", "export_table"])
def test_parents_that_observed_nothing_merge_into_not_observed(tmp_path, tool):
    values = run_wrapper(tool, tmp_path, parents=[parent(1, UNSEEN, ra_deg=1, dec_deg=2)]).values
    assert not values["observed"] and values.get("significance") is None
    assert "Traceback" not in (tmp_path / "job.log").read_text()


@pytest.mark.parametrize(
    ("results", "detected"),
    [
        ([{"significance": 9}], "unstated"),
        ([{"significance": 9}, UNSEEN], "unstated"),
        ([{"detected": False}, {"observed": False}], False),
        ([{"significance": 9}, {"detected": True}], True),
    ],
)
def test_merging_invents_no_verdict(tmp_path, results, detected):
    parents = [parent(number, values) for number, values in enumerate(results, 1)]
    values = run_wrapper("export_table", tmp_path, parents=parents).values
    assert values.get("detected", "unstated") == detected


def test_the_table_holds_every_value_and_hides_none(tmp_path):
    parents = [
        parent(7, {"id": "x", "flare": {"sigma": -1.5}, "ra_deg": 3.5}, 100, 200),
        parent(8, {"sources": [{"name": "é"}], "ra_deg": 3.5}, ra_deg=1.0, dec_deg=2.0),
    ]
    assert run_wrapper("export_table", tmp_path, parents=parents).values["rows"] == 2
    first, second = read(tmp_path / "results.csv")
    assert (first["id"], first["tstart"], first["sources"]) == (
        "8",
        times.iso(T0),
        '[{"name": "é"}]',
    )
    assert (first["ra_deg"], first["values.ra_deg"], second["ra_deg"]) == ("1.0", "3.5", "3.5")
    assert (second["id"], second["values.id"], second["flare.sigma"]) == ("7", "x", "-1.5")


def test_text_stays_text(tmp_path):
    values = {"a": "=1+1", "b": " @SUM(A1)", "c": 'x,"y"\nz', "d": "007", "e": -2, "=f": "-1"}
    parameters = {"columns": list(values)}
    run_wrapper("export_table", tmp_path, parents=[values], parameters=parameters)
    with (tmp_path / "results.csv").open(newline="") as file:
        header, row = csv.reader(file, quoting=csv.QUOTE_NONNUMERIC)
    assert header[-1] == "'=f"
    assert row == ["'=1+1", "' @SUM(A1)", 'x,"y"\nz', "007", -2, "'-1"]


@pytest.mark.parametrize(
    ("tool", "parents", "parameters", "message"),
    [
        ("export_table", [], {}, "starts_on = 'analyses'"),
        ("export_table", [{"flux": 1}], {"columns": ["flx"]}, "the closest is 'flux'"),
        ("merge_light_curve", [{"flux": 1}], {"value": "flx"}, "the closest is 'flux'"),
        ("merge_map", [{"significance": 1}], {}, "no parent has a position"),
    ],
)
def test_what_cannot_be_merged_is_named(tmp_path, tool, parents, parameters, message):
    result = run_wrapper(tool, tmp_path, parents=parents, parameters=parameters, check=False)
    assert message in result.error
