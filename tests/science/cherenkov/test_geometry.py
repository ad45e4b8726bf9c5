from itertools import combinations

import numpy as np
import pytest
from astropy.io import fits as astropy_fits
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from rtapipe import fits
from rtapipe.science.cherenkov.geometry import Circle, Plane, fit_acceptance, reflected_regions
from rtapipe.science.cherenkov.response import Band, Response
from rtapipe.science.cherenkov.simulate import Simulator
from rtapipe.sky import separation_deg
from tests.science.cherenkov.jobs import POINTING, T0, altered, at

planes = st.builds(Plane, st.floats(0, 360), st.floats(-90, 90))
steps = st.floats(-2, 2)


@given(planes, steps, steps)
def test_the_plane_keeps_the_distance_from_its_centre(plane, x, y):
    ra, dec = plane.to_sky(x, y)
    assert separation_deg(plane.ra_deg, plane.dec_deg, ra, dec) == approx(np.hypot(x, y), abs=1e-9)
    assert plane.to_plane(ra, dec) == approx((x, y), abs=1e-9)


@given(planes, steps, steps, st.floats(0.1, 0.5), st.lists(st.tuples(steps, steps), max_size=4))
def test_reflected_regions_touch_nothing(plane, x, y, radius, others):
    on = Circle(*plane.to_sky(x, y), radius)
    excluded = [Circle(*plane.to_sky(*other), 0.3) for other in others]
    centres = reflected_regions(plane, on, excluded)
    assert np.hypot(*centres) == approx(np.hypot(x, y))
    regions = [on, *(Circle(*plane.to_sky(*centre), radius) for centre in centres.T)]
    pairs = [*combinations(regions, 2), *((a, b) for a in regions[1:] for b in excluded)]
    for a, b in pairs:
        assert separation_deg(*a[:2], *b[:2]) > 0.999 * (a.radius_deg + b.radius_deg)


def test_as_many_regions_as_fit():
    regions = reflected_regions(Plane(10, 0), Circle(10, 1, np.sin(np.pi / 20.5)), [])
    assert regions.shape == (2, 19)


@pytest.mark.parametrize("fall", [0, 1, 6])
def test_the_acceptance_is_fitted_to_the_clear_pixels(fall):
    reach = np.linspace(0, 1.2, 40_000)
    true, clear = 30 * np.exp(-fall * reach), abs(reach - 0.2) > 0.05
    counts = np.random.default_rng(fall).poisson(np.where(clear, true, 1000))
    assert fit_acceptance(counts, reach, clear) == approx(true * (reach < 1), rel=0.1)


def test_each_point_spread_format_gives_its_containment(tmp_path):
    path = Simulator(*POINTING).write(tmp_path / "run.fits", T0, at(1))

    def share(**values):
        def change(units):
            table = units["POINT SPREAD FUNCTION"]
            like, zeros = table.columns["SIGMA_1"], 0 * table.data["SIGMA_1"]
            columns = [
                astropy_fits.Column(name, like.format, dim=like.dim, array=zeros + value)
                for name, value in values.items()
            ]
            columns = [*table.columns[:4], *columns]
            units[table.name] = astropy_fits.BinTableHDU.from_columns(columns, table.header)

        response = Response(fits.read(altered(path, tmp_path / f"{len(values)}.fits", change)))
        return response.area(0.5, 0.1, Band(), 2) / response.area(0.5, 100, Band(), 2)

    radius = np.linspace(0, 5, 500_001)

    def integrated(density):
        return (density * radius)[radius < 0.1].sum() / (density * radius).sum()

    king = (1 + radius**2 / (2 * 3 * 0.05**2)) ** -3
    assert share(GAMMA=3, SIGMA=0.05) == approx(integrated(king), rel=1e-3)
    gaussians = np.exp(-(radius**2) / (2 * 0.05**2)) + 0.1 * np.exp(-(radius**2) / (2 * 0.2**2))
    found = share(SIGMA_1=0.05, AMPL_2=0.1, SIGMA_2=0.2, AMPL_3=0, SIGMA_3=0)
    assert found == approx(integrated(gaussians), rel=1e-3)
