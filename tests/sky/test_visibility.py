import numpy as np
import pytest
from astropy import units as u
from astropy.coordinates import AltAz, EarthLocation, SkyCoord, get_body
from astropy.time import Time
from astropy.utils import iers

from rtapipe import times
from rtapipe.errors import InputError
from rtapipe.sky.maps import SkyMap
from rtapipe.sky.visibility import Site, conditions, windows

LAS_CAMPANAS = Site(-29.0146, -70.6926, 2380)
NGC_4993 = 197.4504, -23.3815
MERGER = times.parse("2017-08-17T12:41:04")
MINUTE = 60 * times.SECOND


def test_conditions_agree_with_astropy():
    instants = MERGER + np.arange(12) * 3500 * MINUTE
    found = conditions(LAS_CAMPANAS, *NGC_4993, instants)
    with iers.conf.set_temp("auto_download", False), iers.conf.set_temp("auto_max_age", None):
        time = Time(instants / 1e6, format="unix")
        place = EarthLocation(lat=-29.0146 * u.deg, lon=-70.6926 * u.deg, height=2380 * u.m)
        bodies = [
            SkyCoord(*NGC_4993, unit="deg"),
            *(get_body(b, time, place) for b in ("sun", "moon")),
        ]
        target, sun, moon = (b.transform_to(AltAz(obstime=time, location=place)) for b in bodies)
    expected = [target.alt.deg, sun.alt.deg, moon.alt.deg, moon.separation(target).deg]
    assert np.allclose(found[:4], expected, rtol=0, atol=0.02)


def test_the_moon_was_new_at_the_eclipse_of_2017():
    eclipse = times.parse("2017-08-21T18:26")
    lit = conditions(LAS_CAMPANAS, 0, 0, [eclipse - 14 * times.DAY, eclipse]).moon_illumination
    assert lit == pytest.approx([1, 0], abs=0.001)


def test_the_kilonova_came_into_reach_at_dusk_in_chile():
    (window,) = windows(LAS_CAMPANAS, SkyMap.from_circle(*NGC_4993, 0), MERGER, MERGER + times.DAY)
    assert (window.best_time, window.probability) == (window.start, 1)
    assert abs(window.start - times.parse("2017-08-17T23:33")) < 15 * MINUTE
    edges = conditions(LAS_CAMPANAS, *NGC_4993, [window.start, window.stop])
    assert edges.sun_altitude_deg[0] == pytest.approx(-18, abs=0.25)
    assert edges.altitude_deg[1] == pytest.approx(20, abs=0.25)


def test_a_region_that_never_rises_has_no_window():
    assert windows(LAS_CAMPANAS, SkyMap.from_circle(0, 80, 3), MERGER, MERGER + times.DAY) == []


def test_the_moon_hides_its_neighbours():
    full_moon, beside_it = times.parse("2017-08-07T18:00"), SkyMap.from_circle(320, -20, 1)
    span = full_moon, full_moon + times.DAY
    assert windows(LAS_CAMPANAS, beside_it, *span) == []
    assert windows(Site(-29.0146, -70.6926, min_moon_separation_deg=0), beside_it, *span)


def test_a_pole_sees_its_half_of_the_sky():
    site = Site(-90, 0, min_altitude_deg=0, min_moon_separation_deg=0)
    midwinter = times.parse("2017-06-21")
    (window,) = windows(site, SkyMap.from_circle(0, 0, 180), midwinter, midwinter + times.DAY)
    assert window.stop - window.start == times.DAY
    assert window.probability == pytest.approx(0.5, abs=0.03)


def test_bad_input():
    with pytest.raises(InputError, match="not on Earth"):
        Site(-170.7, 29)
    with pytest.raises(InputError, match="10 days"):
        windows(LAS_CAMPANAS, SkyMap.from_circle(0, 0, 1), 0, MERGER)
