"""Each preset observatory, by the steps of its tutorial."""

import json
import re
from pathlib import Path

import pytest

from rtapipe import times
from rtapipe.client import Pipeline, setup
from rtapipe.manager import Manager
from rtapipe.science.observatories import cherenkov, satellite
from rtapipe.science.simulate import Burst, write_tte
from rtapipe.sky import separation_deg
from tests.presets.pages import ROOT, blocks, events, follow
from tests.science.jobs import at
from tests.support import rtapipe

PRESETS = ["satellite", "cherenkov"]


def assert_a_clean_drill(pipeline):
    assert {(each.state, each.origin) for each in pipeline.results()} == {("succeeded", "drill")}
    assert set(pipeline.db.column("SELECT origin FROM event")) == {"drill"}


def test_the_satellite(tmp_path):
    *_, merged = follow("tutorial-satellite.md", tmp_path)
    with Pipeline.open(tmp_path / "rtapipe.toml") as pipeline:
        assert_a_clean_drill(pipeline)
        truths = satellite.UNANNOUNCED, satellite.ANNOUNCED
        for detections, (time, *where) in zip(events(pipeline), truths, strict=True):
            for kind in ("archive_calorimeter", "archive_ratemeters"):
                (found,) = (row for row in detections if row.detected_by == kind)
                assert abs(found.start_us - time) < 1.1 * times.SECOND
            maps = list(pipeline.results(trigger_id=found.trigger_id, analysis_type="imager_map"))
            assert len(maps) == 3
            for peak in (each.values for each in maps):
                assert separation_deg(peak["peak_ra_deg"], peak["peak_dec_deg"], *where) < 0.3
        followers = list(pipeline.results(trigger_id="simulated-1"))
    assert len(followers) > 200 and len({(a.ra_deg, a.dec_deg) for a in followers}) > 40
    (grid,) = json.loads(merged)
    peak = grid["values"]["peak_ra_deg"], grid["values"]["peak_dec_deg"]
    assert separation_deg(*peak, *satellite.ANNOUNCED[1:]) < 0.92  # the grid's spacing
    assert {"map.png", "map.fits"} <= {path.name for path in Path(grid["directory"]).iterdir()}


def test_the_satellite_as_two_pipelines(tmp_path):
    page, config = "tutorial-satellite.md", tmp_path / "rtapipe.toml"
    for line in blocks(page, "console")[0].splitlines():
        rtapipe(*line.split()[2:], cwd=tmp_path)
    burst = Burst(at(50), 1, 2000)
    with Pipeline.open(config, "archive") as archive, Pipeline.open(config, "alerts") as alerts:
        for pipeline, script in zip((archive, alerts), blocks(page, "sql"), strict=True):
            pipeline.sql(script)
        assert "No mistakes" in rtapipe("check", cwd=tmp_path).stdout
        archive.add_files("calorimeter", write_tte(tmp_path / "tte", at(0), at(100), 300, [burst]))
        with Manager(alerts.settings) as manager:
            manager.wait(until_idle=True)
        assert [each.analysis_type for each in archive.results()] == ["archive_calorimeter"]
        waiting = alerts.results(states=["pending"])
        assert [each.analysis_type for each in waiting] == ["imager_map"] * 3


def test_the_cherenkov_observatory(tmp_path):
    *_, merged = follow("tutorial-cherenkov.md", tmp_path)
    with Pipeline.open(tmp_path / "rtapipe.toml") as pipeline:
        assert_a_clean_drill(pipeline)
        assert len(list(pipeline.results(analysis_type="search_10s"))) == 8 * 20
        crab, flare = sorted(events(pipeline), key=lambda rows: rows[0].ra_deg)
    assert {(row.name, row.observation) for row in crab} == {
        ("Crab Nebula", "simulated-1"),
        ("Crab Nebula", "simulated-2"),
    }
    assert {row.detected_by for row in flare} == {
        f"search_{timescale}" for timescale in ("10s", "100s", "10min", "30min")
    }
    truth = cherenkov.FLARE
    for row in flare:
        assert row.name is None and row.start_us < truth.stop and truth.start < row.stop_us
        assert separation_deg(row.ra_deg, row.dec_deg, truth.ra_deg, truth.dec_deg) < 0.05
    (curve,) = json.loads(merged)
    for each in curve["values"]["bins"]:
        assert abs(each["flux"] - cherenkov.CRAB.flux) < 3 * each["flux_error"]
    assert Path(curve["directory"], "light_curve.png").exists()


def test_the_control_system_s_statements_on_a_real_run(data, sqlite_pipeline):
    pipeline, name = sqlite_pipeline, "hess_dl3_dr1_obs_id_023523.fits.gz"
    (pipeline.own.home / name).symlink_to(data / "iact" / name)
    pipeline.sql(setup.preset("cherenkov") + blocks("tutorial-cherenkov.md", "sql")[0])
    with Manager(pipeline.settings) as manager:
        manager.wait(until_idle=True)
    assert {each.state for each in pipeline.results()} == {"succeeded"}
    (flux,) = pipeline.results(analysis_type="target_flux")
    assert flux.values["significance"] > 2 and flux.values["flux_upper_limit"] > 2e-11


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_passes_check_on_every_database(database, tmp_path, name):
    rtapipe("init", "--preset", name.title(), "--database", database, cwd=tmp_path)
    assert "No mistakes" in rtapipe("check", cwd=tmp_path).stdout


@pytest.mark.parametrize("name", PRESETS)
def test_the_tutorial_lists_the_preset_s_types(sqlite_pipeline, name):
    sqlite_pipeline.sql(setup.preset(name))
    text = (ROOT / "docs" / f"tutorial-{name}.md").read_text("utf-8")
    listed = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`.*?) \|", text, re.MULTILINE)))
    assert sorted(listed) == sorted(sqlite_pipeline.db.column("SELECT name FROM analysis_type"))


def test_any_located_alert_starts_over_100_analyses_on_the_satellite(sqlite_pipeline):
    sqlite_pipeline.sql(setup.preset("satellite"))
    sqlite_pipeline.add_alert("Swift-BAT", "1", "2026-03-01", ra_deg=1, dec_deg=2, error_deg=0.05)
    with Manager(sqlite_pipeline.settings) as manager:
        manager.wait(until_idle=True)
    assert len(list(sqlite_pipeline.results(states=["pending"]))) > 100


def test_a_preset_is_refused_before_it_can_do_harm(tmp_path):
    assert "'satellite'" in rtapipe("init", "--preset", "satelite", cwd=tmp_path, ok=False).stderr
    assert not any(tmp_path.iterdir())
    rtapipe("init", "--preset", "satellite", cwd=tmp_path)
    refusal = rtapipe("init", "--preset", "cherenkov", cwd=tmp_path, ok=False).stderr
    assert "--pipeline NAME" in refusal
    rtapipe("init", "--preset", "cherenkov", "--pipeline", "ground", cwd=tmp_path)
    assert "not empty" in rtapipe("simulate", "cherenkov", "--folder", tmp_path, ok=False).stderr
