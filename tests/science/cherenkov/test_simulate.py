import numpy as np
from astropy.io import fits
from pytest import approx

from rtapipe.science import span_of
from rtapipe.science.cherenkov.simulate import CRAB_FLUX, PointSource, Simulator
from tests.science.cherenkov.jobs import AT_SOURCE, POINTING, SOURCE, T0, analyse, at


def test_the_seed_decides_the_events_and_the_cuts_do_not():
    simulator = Simulator(*POINTING, [PointSource(*SOURCE)], seed=3)
    whole = np.array(simulator.events(at(1), at(47)))
    parts = [simulator.events(at(start), at(stop)) for start, stop in ((1, 12.3), (12.3, 47))]
    assert np.array_equal(np.hstack(parts), whole)
    for other in (Simulator(*POINTING, seed=4), Simulator(*POINTING, seed=3, obs_id=2)):
        assert not np.isin(other.events(at(1), at(47))[0], whole[0]).any()


def test_a_flare_shines_only_in_its_span():
    flare = PointSource(*SOURCE, 50 * CRAB_FLUX, start=at(13), stop=at(24))
    time = Simulator(*POINTING, [flare], background_hz=0).events(T0, at(60))[0]
    assert at(13) <= time[0] < at(13.5) and at(23.5) < time[-1] < at(24)


def test_files_are_valid_and_marked_as_simulated(tmp_path):
    path = Simulator(*POINTING).write(tmp_path / "new" / "run.fits", at(5), at(105))
    assert span_of(path) == (at(5), at(105))
    with fits.open(path) as units:
        units.verify("exception")
        assert all(unit.header["SIMULATE"] for unit in units)
        assert len(units["EVENTS"].data) == approx(20 * 95, rel=0.1)
    assert list(path.parent.iterdir()) == [path]


def test_the_response_describes_the_events(tmp_path):
    source = PointSource(*SOURCE, 100 * CRAB_FLUX, index=2.2)
    path = Simulator(*POINTING, [source]).write(tmp_path / "run.fits", T0, at(1800))
    values = analyse(
        "onoff", tmp_path, [path], AT_SOURCE | {"index": 2.2, "radius_deg": 0.06}
    ).values
    assert values["flux"] == approx(source.flux, rel=0.04, abs=0)
