import json

import astropy_healpix as reference
import numpy as np
import pytest
from astropy import units as u
from astropy.table import Table

from rtapipe import sky


def places(jobs):
    return [(job.ra_deg, job.dec_deg) for job in jobs]


def pixels(positions, nside):
    ra, dec = np.transpose(positions) * u.deg
    return reference.lonlat_to_healpix(ra, dec, nside, order="nested").tolist()


def cone(ra_deg, dec_deg, radius_deg, nside):
    grid = reference.HEALPix(nside, order="nested")
    return set(grid.cone_search_lonlat(ra_deg * u.deg, dec_deg * u.deg, radius_deg * u.deg))


@pytest.mark.parametrize("starts_on", ["data", "alert"])
def test_none_target_and_pointing(rta, starts_on):
    for position in ("none", "target", "pointing"):
        rta.define(position, starts_on, inputs=["a"], windows=[(0, 5)], position=position)
    rta.alert("1", 0)
    rta.settle()
    target = {"target_name": "Crab", "target_ra_deg": 83.6, "target_dec_deg": 22.0}
    rta.observe("o", 0, ra_deg=83.6, dec_deg=22.5, **target)
    rta.notify("a", 0, 5, observation="o")
    assert {job.analysis_type: (job.source_name, job.dec_deg) for job in rta.run()} == {
        "none": (None, None),
        "target": ("Crab", 22.0),
        "pointing": (None, 22.5),
    }


def test_a_corrected_target_revises(rta):
    rta.define("x", inputs=["a"], position="target")
    rta.observe("o", 0, target_ra_deg=1, target_dec_deg=2)
    rta.notify("a", 0, 5, observation="o")
    rta.run()
    rta.db.execute("UPDATE observation SET target_ra_deg = 3")
    assert places(rta.run()) == [(3, 2)]
    assert len(rta.analyses()) == 1


def test_a_target_that_is_filled_in_later_gets_the_data_so_far(rta):
    rta.define("x", inputs=["a"], position="target")
    rta.observe("o", 0)
    rta.notify("a", 0, 5, observation="o")
    assert not rta.run()
    rta.db.execute("UPDATE observation SET target_ra_deg = 3, target_dec_deg = 2")
    assert places(rta.run()) == [(3, 2)]


def test_a_type_that_needs_a_position_waits_for_one(rta):
    rta.define("x", "alert", position="alert")
    rta.alert("1", 0, issued=1)
    assert not rta.run()
    rta.alert("1", 0, issued=2, ra_deg=10, dec_deg=20)
    assert places(rta.run()) == [(10, 20)]
    rta.alert("1", 0, issued=3)
    assert not rta.run()


def test_a_grid_covers_the_error_circle_from_its_centre(rta):
    rta.define("x", "alert", position="grid", grid_nside=32)
    rta.alert("1", 0, ra_deg=359, dec_deg=-40, error_deg=2, radius90_deg=6)
    found = places(rta.settle())
    assert len(set(found)) == len(found)
    assert set(pixels(found, 32)) >= cone(359, -40, 6, 32)
    distances = [round(sky.separation_deg(359, -40, *each), 6) for each in found]
    assert distances == sorted(distances)
    assert distances[-1] < 6 + 2


def test_a_better_circle_keeps_the_points_that_remain_and_stops_the_others(rta):
    rta.define("x", "alert", position="grid", grid_nside=16)
    rta.alert("1", 0, issued=1, ra_deg=10, dec_deg=20, error_deg=25)
    before = rta.settle()
    rta.alert("1", 0, issued=2, ra_deg=12, dec_deg=21, error_deg=3)
    assert not rta.settle()
    assert len(rta.stopped) == len(before) - len(rta.jobs)
    assert cone(12, 21, 3, 16) <= set(pixels(places(rta.jobs.values()), 16)) <= cone(12, 21, 4, 16)


def test_a_grid_of_a_data_started_type_covers_the_field_of_view(rta):
    rta.db.insert("instrument", name="camera", fov_radius_deg=3)
    rta.define("x", inputs=["a"], position="grid", grid_nside=64)
    rta.observe("o", 0, instrument="camera", ra_deg=80, dec_deg=20)
    rta.notify("a", 0, 5, observation="o")
    assert cone(80, 20, 3, 64) <= set(pixels(places(rta.settle()), 64)) <= cone(80, 20, 3.3, 64)


def probabilities(path, nside):
    """Of the nested pixels at a coarse resolution, by astropy alone."""
    table = Table.read(path)
    if "UNIQ" in table.colnames:
        level, pixel = reference.uniq_to_level_ipix(np.asarray(table["UNIQ"]))
        ra, dec = reference.healpix_to_lonlat(pixel, 2**level, order="nested")
        weights = np.asarray(table["PROBDENSITY"]) / 4.0**level
    else:
        weights = np.asarray(table.columns[0], float).ravel()
        fine, order = reference.npix_to_nside(len(weights)), table.meta["ORDERING"].lower()
        ra, dec = reference.healpix_to_lonlat(np.arange(len(weights)), fine, order=order)
    coarse = reference.lonlat_to_healpix(ra, dec, nside, order="nested")
    return np.bincount(coarse, weights / weights.sum(), 12 * nside**2)


@pytest.mark.parametrize("name", ["grb170817a_gbm.fit", "ms181101ab_gw170817_like.multiorder.fits"])
def test_a_real_sky_map_gives_its_peak_and_a_grid_most_probable_first(rta, data, name):
    path = data / "alerts" / "skymaps" / name
    expected = json.loads((data / "alerts" / "expected.json").read_text())[f"skymaps/{name}"]
    rta.define("peak", "alert", position="alert")
    rta.define("grid", "alert", position="grid", grid_nside=16)
    rta.alert("1", 0, instrument="LVK", skymap_uri=str(path))
    jobs = rta.settle()
    [peak] = places(job for job in jobs if job.analysis_type == "peak")
    assert peak == pytest.approx((expected["peak_ra_deg"], expected["peak_dec_deg"]), abs=0.01)
    grid = pixels(places(job for job in jobs if job.analysis_type == "grid"), 16)
    found = probabilities(path, 16)[grid]
    assert found.sum() >= 0.9
    assert np.all(np.diff(found) <= 1e-4)
    assert len(grid) * 41253 / (12 * 16**2) < 2 * expected["area90_deg2"] + 150


def test_a_map_that_cannot_be_read_leaves_the_circle(rta):
    rta.define("x", "alert", position="grid", grid_nside=1)
    rta.alert("1", 0, ra_deg=45, dec_deg=42, error_deg=1, skymap_uri="absent.fits")
    assert pixels(places(rta.run()), 1) == [0]
    assert "absent.fits is not a file" in rta.db.value("SELECT error FROM sky_map")
