import re
from pathlib import Path

import pytest

from rtapipe.client import Pipeline
from tests.support import rtapipe


def test_the_demo_finds_its_burst_and_leaves_the_current_pipeline_alone(
    sqlite_pipeline, tmp_path_factory, monkeypatch
):
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("elsewhere")))
    here = sqlite_pipeline.own.home
    before = {path: path.read_bytes() for path in here.iterdir()}
    shown = rtapipe("demo", cwd=here).stdout
    assert {path: path.read_bytes() for path in here.iterdir()} == before
    assert "Burst detected" in shown and "SIMULATED DATA" in shown
    assert float(re.search(r"(\S+) s from the alert", shown)[1]) == pytest.approx(1.7, abs=0.1)
    with Pipeline.open(Path(re.search(r"Folder +(.+)", shown)[1], "rtapipe.toml")) as pipeline:
        (analysis,) = pipeline.results()
        assert f"{analysis.values['significance']:.1f} sigma" in shown
        assert {analysis.origin, *pipeline.db.column("SELECT origin FROM event")} == {"drill"}


def test_an_observatory_s_demo_on_a_plain_terminal(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    shown = rtapipe("demo", "satellite", "--folder", tmp_path / "new").stdout
    assert shown.count("New source detected") == shown.count("SIMULATED DATA") == 2
    assert int(re.search(r"(\d+) of them follow the alert", shown)[1]) > 100


def test_a_used_folder_and_an_unknown_name_are_refused(sqlite_pipeline):
    assert "not empty" in rtapipe("demo", "--folder", sqlite_pipeline.own.home, ok=False).stderr
    assert "choose from cherenkov, satellite" in rtapipe("demo", "radio", ok=False).stderr
