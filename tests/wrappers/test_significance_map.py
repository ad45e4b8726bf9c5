import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from pytest import approx

from rtapipe.science.cherenkov.simulate import CRAB_FLUX, PointSource, Simulator
from rtapipe.sky import separation_deg
from tests.science.cherenkov.jobs import POINTING, RUNS, SOURCE, T0, analyse, at, reference

TOOL = "significance_map"


def distance(found, ra, dec):
    return separation_deg(found["ra_deg"], found["dec_deg"], ra, dec)


@pytest.mark.parametrize("run", RUNS)
def test_a_blind_search_agrees_with_gammapy(data, tmp_path, run):
    expected, path = reference(data, run)
    result = analyse(TOOL, tmp_path, [path])
    values, ring = result.values, expected["ring"]
    assert values["significance"] == approx(ring["peak_significance"], abs=0.7, rel=0.07)
    peak = values["peak_ra_deg"], values["peak_dec_deg"]
    if run == "020561":
        assert values["post_trials_significance"] < 1
        assert not (values["detected"] or values["sources"] or result.alerts)
    else:
        assert distance(expected, *peak) < 0.07
        assert values["detected"] and values["sources"][0]["known"]
        assert len(result.alerts) == 1 or run == "110380"  # a field of many sources

    image, header = fits.getdata(next(tmp_path.glob("job*/map.fits")), header=True)
    ra, dec = WCS(header).pixel_to_world_values(*np.indices(image.shape)[::-1])
    highest = np.nanargmax(image)
    assert image.flat[highest] == approx(values["significance"], rel=1e-6)
    assert separation_deg(ra.flat[highest], dec.flat[highest], *peak) < 0.07
    east = (ra - expected["ra_deg"]) * np.cos(np.radians(dec))
    north = dec - expected["dec_deg"]
    in_gammapys_map = (abs(east) < 2) & (abs(north) < 2)
    elsewhere = image[in_gammapys_map & (np.hypot(east, north) > 0.5)]
    assert np.nanstd(elsewhere) == approx(ring["std_elsewhere"], rel=0.1)


def test_known_sources_are_told_from_new_ones(tmp_path):
    new = POINTING[0] + 1.2, POINTING[1] - 0.4
    sources = [PointSource(*SOURCE, 20 * CRAB_FLUX), PointSource(*new, 0.3 * CRAB_FLUX)]
    path = Simulator(*POINTING, sources).write(tmp_path / "run.fits", T0, at(600))
    catalogue = tmp_path / "known.csv"
    catalogue.write_text("Name;RA (deg);Dec (deg)\n$old$;150,0;-39,3\n")
    parameters = {"catalogue": str(catalogue)}
    result = analyse(TOOL, tmp_path, [path], parameters | {"plot": "detections"})
    bright, faint = result.values["sources"]
    assert [(s["name"], s["known"]) for s in (bright, faint)] == [("$old$", True), (None, False)]
    assert distance(faint, *new) < faint["error_deg"] < 0.05
    assert [(a.name, a.time, a.duration_s) for a in result.alerts] == [
        ("$old$", T0, 600),
        (None, T0, 600),
    ]
    assert next(tmp_path.glob("job*/map.png")).read_bytes().startswith(b"\x89PNG")
    quiet = analyse(TOOL, tmp_path, [path], parameters | {"alert_on_known": False})
    assert quiet.alerts == result.alerts[1:]


def test_a_bright_new_source_is_kept_out_of_the_background(tmp_path):
    source = PointSource(*SOURCE, 10 * CRAB_FLUX)
    path = Simulator(*POINTING, [source]).write(tmp_path / "run.fits", T0, at(1800))
    assert len(analyse(TOOL, tmp_path, [path]).alerts) == 1
    assert np.nanmin(fits.getdata(next(tmp_path.glob("job*/map.fits")))) > -5


def test_an_extended_source_raises_one_alert(tmp_path):
    steps = np.arange(-0.4, 0.41, 0.1)
    patch = [PointSource(SOURCE[0] + step, SOURCE[1], 0.2 * CRAB_FLUX) for step in steps]
    path = Simulator(*POINTING, patch).write(tmp_path / "run.fits", T0, at(900))
    assert len(analyse(TOOL, tmp_path, [path]).alerts) == 1


def test_wobble_runs_are_stacked_and_other_fields_get_their_own_map(data, tmp_path):
    files = [reference(data, run)[1] for run in ("023523", "023526", "033787")]
    values = analyse(TOOL, tmp_path, files).values
    assert [source["name"] for source in values["sources"]] == ["Crab Nebula", "PKS 2155-304"]
    assert values["significance"] == approx(np.hypot(22.38, 23.28), rel=0.07)
    assert values["maps"] == ["map.fits", "map_2.fits"]


@pytest.mark.parametrize(("pointing", "where"), [((0.2, 5), (359.6, 5)), ((10, 89.7), (190, 89.5))])
def test_it_works_across_zero_hours_and_the_pole(tmp_path, pointing, where):
    path = Simulator(*pointing, [PointSource(*where)]).write(tmp_path / "run.fits", T0, at(120))
    (source,) = analyse(TOOL, tmp_path, [path]).values["sources"]
    assert distance(source, *where) < 0.03
    there = {"ra_deg": where[0], "dec_deg": where[1]}
    assert analyse("onoff", tmp_path, [path], there).values["significance"] > 10


@pytest.mark.parametrize("tool", [TOOL, "onoff", "light_curve"])
@pytest.mark.parametrize("where", [SOURCE, POINTING])
def test_good_time_with_no_events_is_observed_and_empty(tmp_path, tool, where):
    path = Simulator(*POINTING, background_hz=0).write(tmp_path / "run.fits", T0, at(300))
    values = analyse(tool, tmp_path, [path], ra_deg=where[0], dec_deg=where[1]).values
    assert (values["observed"], values["detected"], values["significance"]) == (True, False, 0)


def test_a_map_that_cannot_be_made_is_refused(data, tmp_path):
    path = reference(data, "023523")[1]
    for parameters, message in (
        ({"radius_deg": 0.6}, "below ring_inner_deg"),
        ({"max_offset_deg": 0.2}, "no background ring"),
    ):
        assert message in analyse(TOOL, tmp_path, [path], parameters, check=False).error
