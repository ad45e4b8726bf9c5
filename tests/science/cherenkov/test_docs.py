import json
import os
import re
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from pytest import approx

from rtapipe.client import scripts
from rtapipe.job import JobSpec, Tool, prepare, run_folder
from rtapipe.model import connect, schema
from rtapipe.science.cherenkov.catalogue import read_catalogue
from tests.science.cherenkov.jobs import AT_SOURCE, CRAB, analyse, at, delivered, reference
from tests.support import rtapipe

ROOT = Path(__file__).parents[3]


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)[
        1
    ]


def test_the_commands(data, tmp_path):
    for line in example("tools-cherenkov.md", "sh").splitlines():
        words = shlex.split(line)[1:]
        words[2:3] = sorted((data / "iact").glob(words[2]))
        assert re.search(r"detected\W+(true|yes)", rtapipe(*words, cwd=tmp_path).stdout, re.I)
    assert {"map.fits", "map.png"} <= {path.name for path in (tmp_path / "crab_map").iterdir()}


def test_the_catalogue(tmp_path):
    (path := tmp_path / "sources.csv").write_text(example("tools-cherenkov.md", "csv"))
    assert read_catalogue(path).circles[1] == approx((258.39, -39.76, 0.6), abs=0.01)


def test_the_simulation(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(example("tools-cherenkov.md", "python"), {})
    chunks = sorted(tmp_path.glob("chunk_*.fits"))
    result = analyse("light_curve", tmp_path, chunks, AT_SOURCE | {"bin_s": 10})
    assert [alert.time for alert in result.alerts] == [at(10)]


def configured(folder, script):
    """A new pipeline's database, after a script."""
    database = connect(f"sqlite:///{folder}/rtapipe.db", create=True)
    schema.upgrade(database)
    for name in ("onoff", "merge_light_curve"):
        database.insert("science_tool", name=name, wrapper=name)
    scripts.run(database, script)
    return database


def test_the_post_analysis(tmp_path):
    with configured(tmp_path, example("tools-post-analyses.md", "sql")) as database:
        assert database.column("SELECT parent FROM analysis_type_parent") == ["crab_bins"]


def test_the_command_tool(data, tmp_path, monkeypatch):
    folder = ROOT / "examples" / "command_tool"
    shutil.copy(folder / "ctcount.py", tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    with configured(tmp_path, (folder / "setup.sql").read_text()) as database:
        row = database.one(
            "SELECT name, command, template, clock, frame FROM science_tool WHERE command > ''"
        )
        parameters = json.loads(database.value("SELECT parameters FROM analysis_type"))
    tool = Tool(**row._asdict(), home=str(tmp_path))
    expected, path = reference(data, "023523")
    whole = delivered(path)

    def run(name, each):
        window = whole.start, whole.start + 500_000_000
        spec = JobSpec(tool, *window, analysis_id=7, parameters=parameters, inputs=[each], **CRAB)
        prepare(spec, tmp_path / name)
        return run_folder(tmp_path / name)

    counts = sum(expected["light_curve"]["n_on"][1:5])
    assert run("good", replace(whole, start=whole.start + 100_000_000)).values == {"counts": counts}
    (product,) = tmp_path.glob("results/**/*_results.xml")
    assert ElementTree.parse(product).find("source").attrib == {"runid": "7", "counts": str(counts)}
    unsuitable = replace(whole, uri=str(path.with_name("irf_file.fits")))
    assert "is not a whole event list" in run("bad", unsuitable).error
