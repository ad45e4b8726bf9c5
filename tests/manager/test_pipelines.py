"""Several pipelines under one manager, and several managers on one database."""

from contextlib import closing

import psutil
import pytest

from rtapipe.client import Pipeline
from rtapipe.manager import Manager
from tests.manager.scene import HOLDS, RETURNS, T0, add_type, held_process, states, until_idle
from tests.servers import PASSWORD, Server
from tests.support import rtapipe, running, wait_for

DETECTS = "def run(job):\n    job.alert(event_time=job.tstart, ra_deg=83.6, dec_deg=22.0)\n"


@pytest.fixture
def config(tmp_path):
    return tmp_path / "rtapipe.toml"


def test_a_detection_starts_an_analysis_in_another_pipeline(database, config):
    Pipeline.init(config, "archive").close()
    with (
        Pipeline.init(config, "alerts", database) as alerts,
        Pipeline.open(config, "archive") as archive,
    ):
        add_type(archive, "search", DETECTS)
        archive.db.insert("analysis_type_forward", analysis_type="search", pipeline="alerts")
        add_type(alerts, "follow", RETURNS, position="alert")
        alerts.db.insert("analysis_type_filter", analysis_type="follow", detected_by="search")
        archive.add_alert("LVK", "1", T0, origin="replay")
        (analysis,) = until_idle(alerts)
        assert (analysis.state, analysis.origin, analysis.ra_deg) == ("succeeded", "replay", 83.6)
        # As after a crash between the delivery and its record:
        archive.db.execute("UPDATE outbox SET due_us = 0")
        assert len(until_idle(alerts)) == 1
        assert alerts.db.value("SELECT COUNT(*) FROM science_alert") == 1
        assert archive.status().undelivered == 0


def test_pipelines_share_the_slots_by_priority(config, tmp_path):
    Pipeline.init(config, "routine").close()
    with Pipeline.init(config, "urgent") as urgent, Pipeline.open(config, "routine") as routine:
        add_type(routine, "holds", HOLDS)
        add_type(urgent, "quick", RETURNS, priority=5)
        for name in "ab":
            routine.add_alert("LVK", name, T0)
        with Manager(urgent.settings, slots=1):
            held_process(routine)
            urgent.add_alert("LVK", "1", T0)
            wait_for(lambda: states(urgent) == ["succeeded"])
            wait_for(lambda: states(routine) == ["running", "queued"])
            (tmp_path / "go").touch()
            wait_for(lambda: states(routine) == ["succeeded"] * 2)


def test_a_second_manager_says_so_and_waits(pipeline, tmp_path):
    add_type(pipeline, "quick", RETURNS)
    with running(tmp_path) as first:
        wait_for(lambda: pipeline.status().manager)
        with running(tmp_path) as second:
            wait_for(lambda: "another manager serves" in (tmp_path / "manager.log").read_text())
            assert pipeline.status().manager.detail["pid"] == first.pid
            first.kill()
            pipeline.add_alert("LVK", "1", T0)
            wait_for(lambda: states(pipeline) == ["succeeded"])
            assert pipeline.status().manager.detail["pid"] == second.pid


def test_a_database_that_is_down_delays_only_its_own_pipeline(config, tmp_path):
    with Server("mariadb") as server, Pipeline.init(config, "near") as near:
        with Pipeline.init(config, "far", server.new_database_with_password()) as far:
            add_type(near, "search", DETECTS)
            near.db.insert("analysis_type_forward", analysis_type="search", pipeline="far")
            add_type(far, "follow", RETURNS)
            far.db.insert("analysis_type_filter", analysis_type="follow", detected_by="search")
        server.kill()
        with running(tmp_path):
            near.add_alert("LVK", "1", T0)
            wait_for(lambda: states(near) == ["succeeded"])
            wait_for(lambda: "Can't connect" in (tmp_path / "manager.log").read_text())
            server.start()
            with Pipeline.open(config, "far") as far:
                wait_for(lambda: states(far) == ["succeeded"])
    assert PASSWORD not in config.read_text() + (tmp_path / "manager.log").read_text()
    assert (tmp_path / "far.password").stat().st_mode & 0o077 == 0


def test_no_job_or_log_sees_the_password(mariadb, config, tmp_path, monkeypatch):
    monkeypatch.setenv("RTAPIPE_DB_PASSWORD", PASSWORD)
    with closing(Pipeline.init(config, database=mariadb.new_database())) as pipeline:
        add_type(pipeline, "holds", HOLDS)
        pipeline.add_alert("LVK", "1", T0)
        with running(tmp_path, "--verbose") as manager:
            job = held_process(pipeline)
            family = [job, *psutil.Process(manager.pid).children()]
            assert all(PASSWORD not in process.environ().values() for process in family)
            (tmp_path / "go").touch()
            wait_for(lambda: states(pipeline) == ["succeeded"])
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not [path for path in files if PASSWORD.encode() in path.read_bytes()]


def test_a_wrong_password_is_one_message(mariadb, config, tmp_path, monkeypatch):
    config.write_text(f'database = "{mariadb.new_database()}"')
    monkeypatch.setenv("RTAPIPE_DB_PASSWORD", "not-this-one")
    (message,) = rtapipe("run", cwd=tmp_path, ok=False).stderr.splitlines()
    assert "Access denied" in message
    assert "not-this-one" not in message
