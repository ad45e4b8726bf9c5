"""From the real notice of GW170817 to the burst that followed it, through the commands."""

from pathlib import Path

import pytest
from lxml import etree

from rtapipe import times
from tests.support import rtapipe, rtapipe_json

FOLLOW_UP = Path(__file__).parents[2] / "examples" / "follow_up.sql"
NOTICE = "alerts/voevent/gw170817_lvc_initial.xml"
PHOTONS = "grb/glg_tte_n5_bn170817529_v00.fit"


def set_up(folder, database="rtapipe.db"):
    rtapipe("init", "--database", database, cwd=folder)
    rtapipe("sql", FOLLOW_UP, cwd=folder)


def assert_detection(folder):
    (analysis,) = rtapipe_json("results", "--all", cwd=folder)
    assert (analysis["state"], analysis["trigger_id"]) == ("succeeded", "G298048")
    assert (analysis["partial"], analysis["attempts"]) == (False, 1)
    values = analysis["values"]
    assert values["significance"] >= 5
    assert abs(times.parse(values["time"]) - times.parse("2017-08-17T12:41:06.47")) < times.SECOND
    run = etree.parse(Path(analysis["directory"], "run.xml")).getroot()
    assert run.find("parameter[@name='AlertInfo']").get("triggerid")


def test_the_alert_comes_first(tmp_path, data, database):
    set_up(tmp_path, database)
    rtapipe("alert", "add", data / NOTICE, cwd=tmp_path)
    rtapipe("run", "--until-idle", cwd=tmp_path)
    assert [each["state"] for each in rtapipe_json("results", cwd=tmp_path)] == ["pending"]
    rtapipe("data", "add", "gbm_n5", data / PHOTONS, cwd=tmp_path)
    rtapipe("run", "--until-idle", cwd=tmp_path)
    assert_detection(tmp_path)


@pytest.mark.parametrize("run_between", [False, True])
def test_the_data_come_first(tmp_path, data, run_between):
    set_up(tmp_path)
    rtapipe("data", "add", "gbm_n5", data / PHOTONS, cwd=tmp_path)
    if run_between:
        rtapipe("run", "--until-idle", cwd=tmp_path)
    rtapipe("alert", "add", data / NOTICE, cwd=tmp_path)
    rtapipe("run", "--until-idle", cwd=tmp_path)
    assert_detection(tmp_path)


def test_a_quiet_time_holds_nothing_significant(tmp_path, data):
    set_up(tmp_path)
    rtapipe("data", "add", "gbm_n5", data / PHOTONS, cwd=tmp_path)
    for time in ("12:39:40", "12:42:20"):
        rtapipe("alert", "inject", f"2017-08-17T{time}", cwd=tmp_path)
    rtapipe("run", "--until-idle", cwd=tmp_path)
    found = [each["values"] for each in rtapipe_json("results", cwd=tmp_path)]
    assert [(values["observed"], values["detected"]) for values in found] == [(True, False)] * 2
    assert max(values["post_trials_significance"] for values in found) < 3
