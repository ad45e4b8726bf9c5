"""What the tools of an existing site count on: GCN's numbers, contours and relative paths."""

from itertools import pairwise

import numpy as np
import pytest
from astropy.coordinates import SkyCoord

from rtapipe.job import EventSpec, JobSpec, Tool, render
from rtapipe.sky.maps import SkyMap
from tests.support import rtapipe


def contour(home, uri):
    event = EventSpec("a", "LVK", 0, ra_deg=10, dec_deg=20, error_deg=2, skymap_uri=uri)
    tool = Tool("t", command="true", template="#@contour@#", home=str(home))
    text = render(JobSpec(tool, 0, 1, event=event))["run.xml"]
    return np.loadtxt(text.splitlines())


@pytest.mark.parametrize(
    "name",
    [
        "gw150914_lalinference.fits.gz",
        "ms181101ab_gw170817_like.multiorder.fits",
        "grb170817a_gbm.fit",
        "grb220617a_ipn_ring.fits.gz",
    ],
)
def test_the_contour_of_a_map_encloses_its_90_percent_region(data, name):
    sky_map = SkyMap.read(data / "alerts/skymaps" / name)
    points = SkyCoord(contour(data, f"alerts/skymaps/{name}"), unit="deg", frame="galactic").icrs
    assert np.median(sky_map.credible_level_at(points.ra.deg, points.dec.deg)) == pytest.approx(
        0.9, abs=0.04
    )
    # The area inside closed loops is the sum of the triangles that their sides make with any point.
    corners, apex = points.cartesian.xyz.value.T, SkyCoord(*sky_map.peak, unit="deg")
    apex, area, first = apex.cartesian.xyz.value, 0, 0
    for index, (a, b) in enumerate(pairwise(corners)):
        if index > first and (a == corners[first]).all():
            first = index + 1
        else:
            area += 2 * np.arctan2(apex @ np.cross(a, b), 1 + a @ b + a @ apex + b @ apex)
    assert (corners[first] == corners[-1]).all()
    area_deg2 = abs((area + 2 * np.pi) % (4 * np.pi) - 2 * np.pi) * np.degrees(1) ** 2
    assert 0.999 < area_deg2 / sky_map.area_deg2(0.9) < 1.1


@pytest.mark.parametrize("uri", ["https://example.org/a.fits", "gone.fits", "text.fits", "."])
def test_with_no_readable_map_the_contour_is_the_error_circle(tmp_path, uri):
    (tmp_path / "text.fits").write_text("not a map")
    assert (contour(tmp_path, uri) == contour(tmp_path, None)).all()
    assert len(contour(tmp_path, uri)) == 72


def test_the_notice_type_is_gcns_number(sqlite_pipeline, tmp_path):
    sqlite_pipeline.sql("""
        INSERT INTO science_tool (name, command, template)
          VALUES ('t', 'true', '#@notice_type@# {{ event.notice_type }}');
        INSERT INTO analysis_type (name, science_tool, starts_on) VALUES ('t', 't', 'alert');
        INSERT INTO science_alert (instrument, trigger_id, event_time, notice_type, issued_at)
          VALUES ('Fermi-GBM', '1', '2030-01-01', 'ground_position', NULL),
            ('Swift-BAT', '2', '2030-01-01', 'grb_position', '2030-01-02'),
            ('Swift-XRT', '2', '2030-01-01', 'position', '2030-01-03'),
            ('CHIME', '3', '2030-01-01', 'burst', NULL);
    """)
    rtapipe("run", "--until-idle", cwd=tmp_path)
    found = {a.trigger_id: (a.directory / "run.xml").read_text() for a in sqlite_pipeline.results()}
    assert found == {"1": "112 ground_position", "2": "67 position", "3": "burst burst"}


def test_relative_inputs_and_programs_start_from_the_pipelines_folder(sqlite_pipeline, tmp_path):
    script = """#!/bin/sh\necho "{\\"text\\": \\"$(cat "$1")\\"}" > result.json\n"""
    wrapper = "def run(job): return {'text': job.inputs[0].path.read_text()}"
    contents = {"data/a b": "photons", "bin/a": script, "b.sh": script, "c.py": wrapper}
    for name, text in contents.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    sqlite_pipeline.sql("""
        INSERT INTO data_type (name) VALUES ('events');
        INSERT INTO science_tool (name, command, wrapper) VALUES
          ('t1', 'bin/a {{ files }}', NULL), ('t2', 'b.sh {{ files }}', NULL),
          ('t3', 'sh b.sh {{ inputs[0].path }}', NULL), ('t4', NULL, 'c.py'),
          ('t_own', './b.sh', NULL);
        INSERT INTO science_tool_file (science_tool, name, template)
          VALUES ('t_own', 'b.sh', '#!/bin/sh\necho ''{"text": "its own"}'' > result.json');
        INSERT INTO analysis_type (name, science_tool, starts_on)
          SELECT name, name, 'data' FROM science_tool WHERE name LIKE 't%';
        INSERT INTO analysis_type_input SELECT name, 'events' FROM analysis_type;
    """)
    sqlite_pipeline.notify("events", "2030-01-01", "2030-01-02", "data/a b")
    rtapipe("run", "--until-idle", cwd=tmp_path)
    found = {a.analysis_type: a.reason or a.values["text"] for a in sqlite_pipeline.results()}
    assert found == dict.fromkeys(("t1", "t2", "t3", "t4"), "photons") | {"t_own": "its own"}
