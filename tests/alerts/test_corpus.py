"""Every real notice and map against its recorded values."""

import json
import subprocess
import sys

import pytest

from rtapipe import alerts, times
from rtapipe.alerts.missions import squashed
from rtapipe.alerts.summary import summarise
from tests.support import rtapipe, rtapipe_json


@pytest.mark.parametrize("folder", ["voevent", "gcn_json", "lvk", "text", "skymaps"])
def test_expected_values(data, folder):
    corpus = json.loads((data / "alerts/expected.json").read_text())
    names = [name for name in corpus if name.startswith(folder + "/")]
    assert names
    for name in names:
        check(data / "alerts" / name, corpus[name])


def check(path, expected):
    if expected["format"] in ("vtp_transport", "gcn_circular") or path.stem == "heartbeat":
        with pytest.raises(alerts.NotAnAlert):
            summarise(path)
        return
    found = summarise(path)
    json.dumps(found, allow_nan=False)
    if expected["format"] != "healpix_fits":
        sender = squashed(found["instrument"]).replace("epwxt", "einsteinprobewxt")
        assert sender.startswith(squashed(expected["mission"] + expected.get("instrument", "")))
    found |= found["skymap"] or {}
    found["error_radius_deg"] = found["error_deg"]
    found["has_skymap"] = bool(found["skymap"] or found["skymap_uri"])
    for key in expected.keys() - {"format", "mission", "instrument"}:
        value, where = expected[key], f"{path.name}: {key}"
        if key == "event_time_utc":
            assert bool(value) == bool(found["event_time"]), where
            assert not value or times.parse(value) == times.parse(found["event_time"]), where
        elif key.startswith("area"):
            assert found[key] == pytest.approx(value, rel=0.002), where
        else:
            assert found[key] == pytest.approx(value, abs=1e-4), where


def test_command_prints_the_contract(data):
    found = rtapipe_json("alert", "parse", data / "alerts/lvk/s230518h_initial.json")
    assert (found["instrument"], found["notice_type"]) == ("LVK", "initial")
    assert found["event_time"] == "2023-05-18T12:59:08.167000Z"
    assert found["skymap"]["area90_deg2"] == pytest.approx(665.97, abs=0.01)
    shown = rtapipe("alert", "parse", data / "alerts/skymaps/grb170817a_gbm.fit").stdout
    assert "area90_deg2" in shown


def test_command_names_a_missing_file(tmp_path):
    error = rtapipe("alert", "parse", tmp_path / "lost.xml", ok=False).stderr
    assert "lost.xml: No such file" in error


def test_parsing_loads_nothing_heavy(data):
    script = (
        "import sys, rtapipe.sky, rtapipe.alerts\n"
        "[rtapipe.alerts.read(path) for path in sys.argv[1:]]\n"
        "print({'numpy', 'astropy'} & set(sys.modules))"
    )
    names = ["voevent/grb170817a_gbm_gnd.xml", "text/swift_bat_310613.txt"]
    names += ["lvk/s230518h_initial.json", "lvk/ms181101ab_preliminary.avro"]
    paths = [data / "alerts" / name for name in names]
    assert subprocess.check_output([sys.executable, "-c", script, *paths]).strip() == b"set()"
