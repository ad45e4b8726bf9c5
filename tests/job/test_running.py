import json
import os
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtapipe import job as jobs
from rtapipe import times
from rtapipe.errors import ConfigurationError, InputError, UnavailableError
from rtapipe.job import (
    Detection,
    EventSpec,
    InputSpec,
    JobSpec,
    ObservationSpec,
    ParentSpec,
    Tool,
    prepare,
    read_result,
    render,
    run_folder,
    view,
)
from rtapipe.job.testing import run_wrapper

T0 = times.parse("2017-08-17T12:41:06.470001")
EXAMPLE = Tool("count", str(Path(__file__).parents[2] / "examples/wrappers/count_rows.py"))


def seen(**fields):
    spec = JobSpec(Tool("t", "w.py", clock="mjd", frame="galactic"), T0, T0 + 5, **fields)
    return view.parse(render(spec)["run.xml"].encode(), "/job")


def test_a_wrapper_sees_all_of_the_spec_exactly():
    job = seen(
        analysis_id=7,
        ra_deg=197.450374123456,
        dec_deg=-23.0,
        emin=0.1,
        partial=True,
        parameters={"bands": [[1, 2]], "name": None},
        inputs=[
            InputSpec("a", "file:///d/a%20b.fits", 1, 2, "o", 3),
            InputSpec("b", "s3://x", 1, 2),
        ],
        bad_time={"a": [(3, 4), (8, T0)]},
        parents=[ParentSpec(4, "p", "/p", {"values": 1.5}, 5, 6, emin=2.0)],
        event=EventSpec("S1", "LVK", T0, far_hz=1e-12),
        observation=ObservationSpec(2, "night", 1, ra_deg=3.5),
    )
    assert job.span == (T0, T0 + 5)
    assert job.tstart == datetime(2017, 8, 17, 12, 41, 6, 470001, UTC)
    assert (job.id, job.ra_deg, job.dec_deg, job.emin, job.emax) == (
        7,
        197.450374123456,
        -23,
        0.1,
        None,
    )
    assert job.partial is True
    assert job.parameters == {"bands": [[1, 2]], "name": None}
    first, remote = job.inputs
    assert (first.path, first.span, first.observation, first.version) == (
        Path("/d/a b.fits"),
        (1, 2),
        "o",
        3,
    )
    with pytest.raises(InputError, match="not a local file"):
        _ = remote.path
    assert job.bad_time == {"a": [(3, 4), (8, T0)], "b": []}
    (parent,) = job.parents
    assert (parent.values, parent.directory, parent.span) == ({"values": 1.5}, Path("/p"), (5, 6))
    assert (job.event.time, job.event.far_hz) == (job.tstart, 1e-12)
    assert (job.observation.name, job.observation.tstop, job.observation.ra_deg) == (
        "night",
        None,
        3.5,
    )


@given(st.text(), st.text(st.characters(exclude_categories=["Cc", "Cs", "Cn"])))
def test_any_text_survives_the_trip(anything, printable):
    job = seen(parameters={anything: anything}, event=EventSpec(printable + "\n\t", anything, T0))
    assert job.parameters == {anything: anything}
    assert job.event.trigger_id == printable + "\n\t"


def test_values_become_strict_json(tmp_path):
    from astropy import units
    from astropy.time import Time, TimeDelta

    cases = {
        "scalars": ([np.float32(0.5), np.int8(3), np.True_, np.longdouble(2)], [0.5, 3, True, 2]),
        "array": (np.array([[1, np.nan], [np.inf, 2]]), [[1, None], [None, 2]]),
        "masked": (np.ma.array([1, 2], mask=[0, 1]), [1, None]),
        "times": (
            [
                datetime(2020, 1, 1),
                np.datetime64("2020-01-01", "ns"),
                Time(1261872018, format="gps"),
            ],
            ["2020-01-01T00:00:00.000000Z"] * 3,
        ),
        "spans": (
            [timedelta(minutes=1), np.timedelta64(6 * 10**10, "ns"), TimeDelta(60 * units.s)],
            [60] * 3,
        ),
        "others": (
            (Path("/a"), Decimal("1.5"), 2 * units.deg, {1: "\udc80"}),
            ["/a", 1.5, 2, {"1": "?"}],
        ),
    }
    result = run_wrapper(lambda job: {key: case[0] for key, case in cases.items()}, tmp_path)
    assert result.values == {key: case[1] for key, case in cases.items()}
    assert read_result(str(tmp_path)) == result
    json.loads((tmp_path / "result.json").read_text(), parse_constant=pytest.fail)


def circular(job):
    values = {}
    values["self"] = values
    return values


@pytest.mark.parametrize(
    ("wrapper", "error"),
    [
        (lambda job: 3, "returns a dict or None, not a int"),
        (lambda job: {"fit": {"model": object()}}, "values.fit.model is a object"),
        (lambda job: {"z": 1j}, "values.z is a complex"),
        (lambda job: {"big": "x" * 2**23}, "write large products as files"),
        (circular, "nested more than 25 deep"),
        (lambda job: exit(2), "SystemExit: 2"),
        (lambda job: job.alert("soon"), "'soon' is not an ISO time"),
        (lambda job: job.alert(1187008882.4), "is not an ISO time"),
        (lambda job: job.alert(job.tstart, ra_deg=1, dec_deg=91), "dec_deg is 91"),
        (lambda job: job.alert(job.tstart, ra_deg=1), "both ra_deg and dec_deg"),
        (lambda job: job.alert(job.tstart, error=1), "the closest is 'error_deg'"),
    ],
)
def test_a_wrappers_mistake_is_named(tmp_path, wrapper, error):
    result = run_wrapper(wrapper, tmp_path, check=False)
    assert not result.succeeded
    assert error in result.error
    assert read_result(str(tmp_path)) == result


def test_a_failed_job_keeps_its_traceback_and_drops_its_alerts(tmp_path):
    def run(job):
        job.alert(job.tstart)
        os.write(1, b"from C\n")
        raise RuntimeError("two\nlines")

    with pytest.raises(AssertionError, match="RuntimeError: two lines"):
        run_wrapper(run, tmp_path)
    result = read_result(str(tmp_path))
    assert result.alerts == []
    assert "in run\n" in result.traceback
    assert "runner.py" not in result.traceback
    assert (tmp_path / "job.log").read_text() == "from C\n" + result.traceback


def test_alerts_come_back_and_a_failed_plot_spoils_nothing(tmp_path):
    def run(job):
        job.alert(
            event_time="2017-08-17 12:41:06.470001", ra_deg=np.float32(-10), dec_deg=2, name="x"
        )
        job.later(lambda: 1 / 0)
        job.later(lambda: print(read_result(".").succeeded))

    assert run_wrapper(run, tmp_path).alerts == [Detection(T0, 350, 2, name="x")]
    assert read_result(str(tmp_path)).alerts == [Detection(T0, 350, 2, name="x")]
    assert (tmp_path / "job.log").read_text().endswith("division by zero\nTrue\n")


def test_a_full_disk_gives_no_result(tmp_path):
    with pytest.raises(UnavailableError, match="disk is full"):
        run_wrapper(lambda job: Path("/dev/full").write_text("x"), tmp_path)
    assert read_result(str(tmp_path)) is None


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("", "not JSON"),
        ('{"format": 1, "succ', "not JSON"),
        ("[" * 100_000, "not JSON"),
        ("[]", "one JSON object"),
        (" " * (2**23 + 1), "more than 8 MiB"),
        ('{"format": 2, "succeeded": true}', "has format 2"),
        ('{"format": 1, "succeeded": true, "values": 3}', "must be a JSON object"),
        ('{"format": 1, "succeeded": true, "alerts": [{}]}', "needs an event_time"),
    ],
    ids=range(8),
)
def test_a_damaged_result_is_a_failure_with_its_cause(tmp_path, text, error):
    (tmp_path / "result.json").write_text(text)
    result = read_result(str(tmp_path))
    assert not result.succeeded
    assert error in result.error


def run_command(directory, command, **fields):
    prepare(
        JobSpec(Tool("t", command=command, version="2.1", **fields), T0, T0 + 1), str(directory)
    )
    result = run_folder(directory)
    assert result == read_result(str(directory))
    assert result.tool_version == "2.1"
    return result


@pytest.mark.parametrize(
    ("own", "values", "alerts"),
    [
        ('{"snr": 7, "rate": NaN}', {"snr": 7, "rate": None}, 0),
        ('\ufeff{"snr": 7}\r\n', {"snr": 7}, 0),
        ('{"values": {"snr": 7}, "alerts": [{"event_time": "2020-01-01"}]}', {"snr": 7}, 1),
    ],
)
def test_a_command_may_write_its_own_result(tmp_path, own, values, alerts):
    (tmp_path / "own").write_text(own)
    result = run_command(tmp_path, "cp own result.json")
    assert (result.values, len(result.alerts)) == (values, alerts)


@pytest.mark.parametrize(
    ("command", "error"),
    [
        ("true", None),
        ("no-such-program", "cannot run no-such-program: No such file or directory"),
        ("sh -c 'echo {} > result.json; echo why >&2; exit 2'", "sh exited with status 2: why"),
        ("sh -c 'echo 3 > result.json'", "result.json must hold one JSON object"),
        ("sh -c 'kill -SEGV $$'", "sh was killed by SIGSEGV"),
    ],
)
def test_a_commands_outcome(tmp_path, command, error):
    assert run_command(tmp_path, command).error == error


def test_the_version_follows_the_wrapper(tmp_path):
    path, versions = tmp_path / "mine.py", []
    for source in ("", "# edited\n", "__version__ = '3.1'\n"):
        path.write_text(source + "def run(job): pass")
        versions.append(run_wrapper(path, tmp_path).tool_version)
    assert len(set(versions)) == 3
    assert versions[-1] == "3.1"


@pytest.mark.parametrize(
    ("tool", "parameters", "error"),
    [
        (Tool("t", "rate_serch"), {}, "the closest is 'rate_search'"),
        (Tool("t", "/nowhere/w.py"), {}, "cannot read wrapper /nowhere/w.py"),
        (Tool("t", "no.such:run"), {}, "no.such is neither installed nor in"),
        (Tool("t", "json:run"), {}, "has no function run"),
        (EXAMPLE, {"treshold": 1}, "unknown parameter 'treshold'; the closest is 'threshold'"),
        (EXAMPLE, {"threshold": 0}, "parameter threshold is 0: input should be greater"),
    ],
)
def test_checking_names_what_is_wrong(tool, parameters, error):
    with pytest.raises(ConfigurationError, match=error):
        jobs.check_parameters(tool, parameters)


def test_declared_parameters_are_found():
    assert list(jobs.parameter_model(EXAMPLE).model_fields) == ["threshold"]
    assert jobs.parameter_model(Tool("t", command="true")) is None


def test_an_import_runs_in_the_wrappers_folder_wherever_we_started(tmp_path, monkeypatch):
    (tools := tmp_path / "tools").mkdir()
    (tools / "gain.txt").write_text("2")
    (path := tools / "gained.py").write_text(
        "import pathlib\nGAIN = pathlib.Path('gain.txt').read_text()\n"
        "def run(job): return {'gain': GAIN, 'in': pathlib.Path.cwd().name}"
    )
    monkeypatch.chdir(tmp_path)
    jobs.check_parameters(Tool("t", "tools/gained.py"), {})
    assert Path.cwd() == tmp_path
    assert run_wrapper(path, tmp_path / "job").values == {"gain": "2", "in": "job"}


@pytest.mark.parametrize("read", [os.stat, np.loadtxt])
def test_a_missing_relative_file_points_to_the_pipelines_folder(tmp_path, read):
    def error(name):
        return run_wrapper(lambda job: read(name), tmp_path, check=False).error

    assert "job.home" in error("gain.txt")
    assert "job.home" not in error(tmp_path / "gain.txt")


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        (b"#!/bin/sh\r\n", "CRLF"),
        (b"#!/usr/bin/env sh\r\n", "CRLF"),
        (b"\xef\xbb\xbf#!/bin/sh\n", "byte-order mark"),
    ],
)
def test_a_script_saved_on_windows_is_named_as_such(tmp_path, start, cause):
    (script := tmp_path / "search.sh").write_bytes(start + b"true\n")
    script.chmod(0o755)
    prepare(JobSpec(Tool("t", command=str(script)), T0, T0 + 5), tmp_path / "job")
    assert cause in run_folder(tmp_path / "job").error
