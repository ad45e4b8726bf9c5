import dataclasses

import numpy as np
import pytest

from rtapipe import times
from rtapipe.alerts.coincidence import LONGEST_WINDOW_S, Sighting, coincidence
from rtapipe.sky import separation_deg
from rtapipe.sky.maps import SkyMap


def sighting(notice, skymap=None):
    names = {field.name for field in dataclasses.fields(Sighting)} & set(notice.__slots__)
    stated = {name: getattr(notice, name) for name in names}
    return Sighting(**stated, skymap=skymap, is_unmodelled=notice.details.get("group") == "Burst")


def later(seen, seconds, **changes):
    moved = seen.event_time + times.micros(seconds)
    return dataclasses.replace(seen, event_time=moved, **changes)


@pytest.fixture
def wave(real):
    return sighting(real("gw170817_lvc_initial"))


@pytest.fixture
def burst(real):
    return sighting(real("grb170817a_gbm_gnd"))


def test_grb_170817a_links_by_time_before_the_map_arrives(wave, burst):
    found = coincidence(wave, burst)
    assert (round(found.delay_s, 2), found.window_s, found.sky_overlap) == (2.02, (-1, 5), None)
    assert found.chance_probability == pytest.approx(6 / 86_400, rel=0.01)
    assert found.joint_far_hz == pytest.approx(3.478e-12 * 6 / 86_400, rel=0.01, abs=0)


@pytest.mark.parametrize(
    "name", ["gw170817_bayestar_hl.fits.gz", "ms181101ab_gw170817_like.multiorder.fits"]
)
def test_grb_170817a_links_with_the_map(data, wave, burst, name):
    located = later(wave, 0, skymap=SkyMap.read(data / "alerts/skymaps" / name))
    found, mirrored = coincidence(located, burst), coincidence(burst, located)
    # The same integral by another route: GBM's density, averaged over points drawn from the map.
    apart = np.radians(
        [separation_deg(186.62, -48.84, *p) for p in np.transpose(located.skymap.sample(2000))]
    )
    kappa = (1.5096 / np.radians(np.hypot(17.45, [3.7, 14]))) ** 2
    density = 2 * kappa * np.exp(np.outer(np.cos(apart) - 1, kappa)) @ [0.8, 0.2]
    assert found.sky_overlap == pytest.approx(density.mean(), rel=0.03)
    assert found.joint_far_hz < coincidence(wave, burst).joint_far_hz
    assert (mirrored.delay_s, mirrored.window_s) == (-found.delay_s, (-5, 1))
    assert mirrored.chance_probability == pytest.approx(found.chance_probability)
    assert coincidence(located, later(burst, 0, ra_deg=100, dec_deg=40)) is None


def test_windows_depend_on_the_kind_of_wave(real, wave, burst):
    assert coincidence(wave, later(burst, 3.1)) is None
    assert coincidence(wave, later(burst, -3.1)) is None
    assert coincidence(wave, later(burst, 8, notice_type="subthreshold"))
    unmodelled = sighting(real("s230528ay_preliminary"))
    partner = Sighting(instrument="Swift-BAT", event_time=unmodelled.event_time)
    assert coincidence(unmodelled, later(partner, LONGEST_WINDOW_S))
    assert coincidence(unmodelled, later(partner, LONGEST_WINDOW_S + 1)) is None


def test_a_test_never_links_to_a_real_event(wave, burst):
    assert coincidence(later(wave, 0, role="test"), burst) is None


@pytest.mark.parametrize(
    "other", ["gbm_flt", "gbm_gnd", "gbm_fin", "agile_mcal", "integral_spiacs"]
)
def test_all_that_saw_grb_190530a_link(real, other):
    lat = sighting(real("grb190530a_lat_offline"))
    assert coincidence(lat, sighting(real(f"grb190530a_{other}"))).chance_probability < 0.002
    assert coincidence(lat, sighting(real("integral_weak_8289"))) is None


def test_our_own_detection_links_within_the_tail_of_gbms_error(real):
    final = sighting(real("grb190530a_gbm_fin"))
    ours = Sighting(instrument="ours", event_time=final.event_time, ra_deg=116.92, error_deg=0.1)
    assert coincidence(final, later(ours, 1, dec_deg=33.95 + 15)).sky_overlap > 1
    assert coincidence(final, later(ours, 1, dec_deg=33.95 + 30)) is None
