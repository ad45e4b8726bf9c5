import re
from types import SimpleNamespace

import pytest

from rtapipe import times
from rtapipe.client import setup
from rtapipe.errors import InputError
from rtapipe.feeds import replay
from rtapipe.feeds.replay import Recording, Step, plan, play
from rtapipe.manager import Manager
from tests.presets.pages import ROOT, blocks, follow
from tests.support import rtapipe, rtapipe_json, running, wait_for

PHOTONS, NOTICE = "glg_tte_n5_bn170817529_v00.fit", "gw170817_lvc_initial.xml"
RUN = "hess_dl3_dr1_obs_id_023523.fits.gz"


@pytest.fixture
def folder(data, sqlite_pipeline):
    """The pipeline that follows alerts in a GBM detector, with the recorded files beside it."""
    home = sqlite_pipeline.own.home
    for path in (data / "grb" / PHOTONS, data / "alerts/voevent" / NOTICE, data / "iact" / RUN):
        (home / path.name).symlink_to(path)
    sqlite_pipeline.sql((ROOT / "examples" / "follow_up.sql").read_text())
    return home


def recording(folder, text):
    (path := folder / "night.yml").write_text(text, "utf-8")
    return Recording.read(path)


def test_the_manual_s_replay_finds_the_burst(folder, sqlite_pipeline):
    assert "1 succeeded" in follow("replay.md", folder)[0]
    (analysis,) = sqlite_pipeline.results()
    assert analysis.origin == "replay" and analysis.values["significance"] > 5
    assert abs(times.parse(analysis.values["time"]) - times.parse("2017-08-17T12:41:06.47")) < 1e6
    assert set(sqlite_pipeline.db.column("SELECT origin FROM science_alert")) == {"replay"}


def test_a_running_manager_gets_the_rows(folder, sqlite_pipeline):
    with running(folder):
        wait_for(lambda: sqlite_pipeline.status().manager)
        played = rtapipe_json("replay", f"gbm_n5={PHOTONS}", NOTICE, "--speed", "max", cwd=folder)
        wait_for(lambda: list(sqlite_pipeline.results(states=["succeeded"])))
    assert played["rows"] == 28


def test_nothing_is_known_before_its_time(folder, sqlite_pipeline):
    pipeline = sqlite_pipeline
    pipeline.sql(setup.preset("cherenkov"))
    steps = plan(pipeline, [recording(folder, blocks("replay.md", "yaml")[0])], chunk_s=100)
    for clock in play(steps):
        (tstart, tstop), *_ = pipeline.db.all("SELECT tstart, tstop FROM observation")
        known = [tstart, tstop, *pipeline.db.column("SELECT tstop FROM data_notification")]
        assert max(times.parse(each) for each in known if each) == clock
    assert tstop and len(steps) == 19


def test_a_job_is_blind_to_the_rest_of_its_file(folder, sqlite_pipeline):
    """The alert's window holds the burst, but the replay is stopped a second before it."""
    sqlite_pipeline.sql("UPDATE analysis_type SET partial = 1")
    text = f"""
    data: [{{data_type: gbm_n5, file: {PHOTONS}}}]
    alerts: [{{instrument: LVK, trigger_id: 1, event_time: 2017-08-17 12:41:00}}]"""
    steps = plan(sqlite_pipeline, [recording(folder, text)], chunk_s=1)
    now = times.parse("2017-08-17T12:41:05.5")
    with Manager(sqlite_pipeline.settings) as manager:
        for part, detected in ((lambda s: s.at <= now, False), (lambda s: s.at > now, True)):
            list(play(list(filter(part, steps))))
            wait_for(lambda: not sqlite_pipeline.status().inbox)
            manager.wait(until_idle=True)
            (analysis,) = sqlite_pipeline.results(states=["succeeded"])
            assert analysis.partial != detected
            assert (analysis.values["significance"] > 5) == detected


def test_steps_keep_their_pace(monkeypatch):
    clock, taken = SimpleNamespace(now=0.0), []

    def sleep(seconds):
        clock.now += seconds + 1e-9

    monkeypatch.setattr(replay, "time", SimpleNamespace(monotonic=lambda: clock.now, sleep=sleep))
    steps = [Step(s * times.SECOND, lambda: taken.append(clock.now)) for s in (50, 50, 60, 200)]
    shown = list(play(steps, speed=20))
    assert taken == pytest.approx([0, 0, 0.5, 7.5], abs=1e-6)
    assert shown == sorted(shown) and len(shown) > 75


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a recording"),
        ("data: [", "night.yml:1: while parsing"),
        ("data: []\nalerts:\ndata: []", "night.yml:3: 'data' is given twice"),
        ("data:\nalerts: ~", "nothing to replay"),
        ("{}", "nothing to replay"),
        ("date: []", "date: Extra"),
        (f"data: [{{data_type: gbm_n6, file: {PHOTONS}}}]", "the closest is 'gbm_n5'"),
        ("data: [{data_type: gbm_n5, file: lost.fit}]", "cannot read"),
        (f"data: [{{data_type: gbm_n5, file: {PHOTONS}, arrives: 2017-08-17}}]", "cannot arrive"),
        (f"data: [{{data_type: gbm_n5, file: {PHOTONS}, arrives: soon}}]", "data.1.arrives: 'so"),
        (f"data: [{{data_type: gbm_n5, file: {PHOTONS}, observation: x}}]", "unknown observation"),
        ("observations: [{name: x, tstart: 2020-01-02, tstop: 2020-01-01}]", "stops before"),
        ("alerts: [{instrument: a, trigger_id: 1, event_time: 2020-01-01, ra_deg: 1}]", "both"),
        ("alerts: [{instrument: a, trigger_id: 1, event_time: 2020-13-45}]", "not an ISO"),
    ],
)
def test_a_mistake_is_named_before_anything_is_played(folder, sqlite_pipeline, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        plan(sqlite_pipeline, [recording(folder, text)])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([NOTICE, "--speed", "0"], "above 0"),
        ([NOTICE, PHOTONS], "TYPE=FILE"),
    ],
)
def test_bad_arguments(folder, sqlite_pipeline, arguments, message):
    assert message in rtapipe("replay", *arguments, cwd=folder, ok=False).stderr
    assert not sqlite_pipeline.db.all("SELECT id FROM science_alert")
