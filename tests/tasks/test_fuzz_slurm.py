"""Whatever `squeue` prints, and whatever lies where a batch job reports, can be read."""

import json
from unittest import mock

from hypothesis import example, given
from hypothesis import strategies as st

from rtapipe.tasks import batch, slurm
from rtapipe.tasks.single import REPORT
from tests.support import capped

WHOLE = {"state": "ended", "at": 1, "ending": "exited", "exit_status": 0, "slurm_id": "7"}
values = st.none() | st.integers() | st.floats() | st.text() | st.lists(st.integers())
changes = st.dictionaries(st.sampled_from([*WHOLE, "directory", "other"]), values, max_size=2)


@given(st.text(), st.text(st.characters(exclude_categories=("Cc", "Z", "Cs")) | st.just("|")))
def test_other_lines_and_strange_names_hide_no_job(noise, name):
    printed = f"{noise}\n8|RUNNING|None|{name}\n7|PENDING|Priority|ours\n"
    with capped(), mock.patch.object(slurm, "call", return_value=printed):
        jobs = slurm.our_jobs()
    assert jobs["ours"] == [("7", "PENDING", "Priority")]
    assert ("8", "RUNNING", "None") in jobs[name]


@given(st.binary() | changes)
@example({})
@example(b"[" * 50_000)
@example(b" " * 200_000)
def test_a_damaged_report_is_passed_over(tmp_path_factory, damage):
    folder = tmp_path_factory.mktemp("job")
    if isinstance(content := damage, dict):
        content = json.dumps([{"directory": str(folder)} | WHOLE | damage]).encode()
    (folder / REPORT).write_bytes(content)
    with capped():
        reports = batch.read_reports(str(folder))
    assert reports or damage != {}
    for report in reports:
        assert (report.directory, report.state, type(report.at)) == (str(folder), "ended", int)
