"""Configuration, the order of work, and what operators ask for."""

import json

import pytest

from tests.logic.driver import DAY, Driver, at, seconds, span


def test_a_row_meets_the_configuration_in_force_when_it_is_consumed(rta):
    rta.alert("before", 0)
    rta.settle()
    rta.alert("unread", 0)
    rta.define("x", "alert")
    assert [job.event.trigger_id for job in rta.run()] == ["unread"]


def test_disabling_cancels_what_has_not_started(everywhere):
    rta = everywhere
    rta.define("x", inputs=["a"], window_s=10)
    rta.notify("a", 0, 25)
    running, queued = rta.settle()
    rta.begin(running)
    rta.pipeline.set_enabled("X", False)
    rta.notify("a", 25, 50)
    assert not rta.run()
    assert rta.stopped == [queued]
    assert rta.table() == [(0, 10, "succeeded"), (10, 20, "cancelled"), (20, 30, "cancelled")]
    rta.pipeline.set_enabled("x", True)
    assert not rta.run()
    rta.pipeline.backfill("x")
    assert list(map(span, rta.run())) == [(n, n + 10) for n in range(10, 50, 10)]


def test_an_edit_reruns_nothing_and_a_backfill_applies_it_to_a_span(everywhere):
    rta = everywhere
    rta.define("x", inputs=["a"], window_s=10, parameters='{"cut": 1}')
    rta.notify("a", 0, 40)
    rta.run()
    rta.pipeline.backfill("x")
    assert not rta.run()
    rta.db.execute("""UPDATE analysis_type SET parameters = '{"cut": 2}'""")
    rta.notify("a", 0, 40)
    assert not rta.run()
    rta.pipeline.backfill("x", at(10), at(30))
    found = [(span(job), job.parameters, job.origin) for job in rta.run()]
    assert found == [((n, n + 10), {"cut": 2}, "backfill") for n in (10, 20)]
    rta.pipeline.backfill("x", at(10), at(20), rerun=True)
    assert list(map(span, rta.run())) == [(10, 20)]
    assert len(rta.analyses()) == 4


def test_a_backfill_applies_a_new_type_of_each_kind_and_waits_for_nothing(rta):
    rta.db.insert("data_type", name="a")
    rta.notify("a", 0, 15)
    for time in (5, 500):
        rta.alert(str(time), time)
    rta.wait(100 * DAY)
    rta.define("x", inputs=["a"], window_s=10)
    rta.define("y", "alert", inputs=["a"], windows=[(0, 1)])
    assert not rta.run()
    rta.pipeline.backfill("x")
    rta.pipeline.backfill("y", at(0), at(100))
    rta.run()
    assert rta.table("x") == [(0, 10, "succeeded"), (10, 20, "succeeded", "partial")]
    assert rta.table("y") == [(5, 6, "succeeded")]
    rta.define("post", "analyses", parents=["x", "y"])
    rta.pipeline.backfill("post")
    assert sorted(map(span, rta.run())) == [(0, 10), (5, 6), (10, 20)]


def test_an_analysis_keeps_what_it_takes_to_reproduce_it(rta):
    rta.db.execute("UPDATE science_tool SET version = '1.2' WHERE name = 'tool'")
    rta.define("x", inputs=["a"], parameters='{"cut": 1}', template="<old/>")
    rta.notify("a", 0, 10, "run1.fits")
    rta.run()
    rta.db.execute("UPDATE analysis_type SET parameters = '{}', template = '<new/>'")
    rta.notify("a", 0, 10, "run1b.fits", version=1)
    rta.run()
    recipe, inputs = map(
        json.loads,
        rta.db.one(
            """SELECT r.content, i.content FROM analysis a JOIN recipe r ON r.digest = a.recipe
            JOIN input_set i ON i.id = a.input_set_id WHERE NOT a.is_current"""
        ),
    )
    tool = recipe["tool"]
    assert (recipe["parameters"], tool["template"], tool["version"]) == (
        {"cut": 1},
        "<old/>",
        "1.2",
    )
    assert [uri for _, uri, *_ in inputs["data"]] == ["run1.fits"]


def test_cancelled_analyses_stay_so_until_they_are_retried(everywhere):
    rta = everywhere
    rta.define("x", inputs=["a"], window_s=10)
    rta.notify("a", 0, 15)
    [job] = rta.settle()
    ids = rta.pipeline.cancel(analysis_type="x")
    rta.notify("a", 15, 20)
    assert not rta.wait(2 * DAY)
    assert rta.stopped == [job]
    rta.pipeline.retry(*ids)
    rta.run()
    assert rta.table(superseded=True) == [(0, 10, "succeeded"), (10, 20, "succeeded")]


def test_cancelling_the_full_analysis_keeps_the_partial_result(rta):
    rta.define("x", inputs=["a"], window_s=10, partial=True)
    rta.notify("a", 0, 5)
    rta.run()
    rta.pipeline.cancel(analysis_type="x")
    rta.notify("a", 5, 10)
    assert not rta.run()
    assert rta.table() == [(0, 10, "cancelled"), (0, 10, "succeeded", "partial")]


def test_a_lost_job_is_tried_max_attempts_times_and_a_tools_failure_once(rta):
    rta.define("x", "alert", windows=[(0, 1), (0, 2)], max_attempts=2)
    rta.alert("1", 0)
    rta.end(rta.settle()[0], error="boom")
    for _ in range(4):
        rta.end(ending="lost")
        rta.wait(100)
    assert [(a.state, a.attempts) for a in rta.analyses()] == [("failed", 1), ("failed", 2)]


def test_claims_go_by_priority_then_age_within_each_queue(pipeline):
    rta = Driver(pipeline, queues=("default", "fast"), slots=1)
    for name, priority, queue in (("low", -1, None), ("high", 5, "unknown"), ("own", 0, "FAST")):
        rta.define(name, inputs=["a"], window_s=1, priority=priority, queue=queue)
    rta.notify("a", 0, 50)
    rta.run()
    claimed = [(job.analysis_type, span(job)[0]) for job in rta.started]
    in_turn = [(name, start) for name in ("high", "low") for start in range(50)]
    assert [each for each in claimed if each[0] != "own"] == in_turn
    assert len(rta.queues["fast"].submitted) == 50


def test_a_new_priority_applies_to_what_waits(rta):
    rta.define("x", "alert", priority=1)
    rta.define("y", "alert")
    rta.alert("1", 0)
    rta.settle(claim=False)
    rta.db.execute("UPDATE analysis_type SET priority = 2 WHERE name = 'y'")
    assert [job.analysis_type for job in rta.run()] == ["y", "x"]


def test_an_alert_and_its_data_overtake_a_backlog(everywhere):
    rta = everywhere
    rta.define("routine", inputs=["a"], window_s=10)
    rta.define("urgent", "alert", inputs=["a"], windows=[(-2, 2)])
    rta.settle()
    with rta.db.transaction():
        for start in range(1000):
            rta.notify("a", start, start + 1)
    rta.alert("1", 900)
    rta.step()
    rta.step()
    assert [job.analysis_type for job in rta.started] == ["urgent"]
    assert rta.db.value("SELECT COUNT(*) FROM inbox") > 990


def test_no_deadline_fires_while_older_rows_wait(rta):
    rta.define("x", "alert", inputs=["a"], windows=[(0, 10)], max_wait_s=1)
    rta.define("y", inputs=["a"], window_s=10, max_wait_s=1, enabled=False)
    rta.alert("1", 0)
    rta.settle()
    with rta.db.transaction():
        for start in range(500, -1, -1):
            rta.notify("a", start, start + 1)
    rta.now = DAY
    rta.run()
    assert rta.table(superseded=True) == [(0, 10, "succeeded")]


def test_no_deadline_fires_before_the_postponed_work_of_older_rows(rta):
    rta.define("x", inputs=["a"], window_s=1, max_wait_s=1, partial=True)
    rta.define("post", "analyses", parents=["x"], max_wait_s=1)
    rta.notify("a", 999, 999.5)
    rta.settle(claim=False)
    rta.notify("a", 0, 1000, version=1)
    rta.now = DAY
    rta.run()
    assert not any(job.partial for job in rta.started)


def test_a_backfill_ends_the_wait_of_windows_that_are_over(rta):
    rta.define("x", inputs=["a"], window_s=10)
    rta.notify("a", 0, 5)
    rta.notify("a", 100, 105)
    rta.now = 105
    assert not rta.run()
    rta.pipeline.backfill("x")
    rta.run()
    assert rta.table() == [(0, 10, "succeeded", "partial"), (100, 110, "pending")]
    rta.notify("a", 5, 10)
    rta.notify("a", 105, 110)
    assert [job.origin for job in rta.run()] == ["live", "live"]


@pytest.mark.parametrize("tool", [{"wrapper": "my tool.py:go"}, {"command": "sh 'my tool.py' 1"}])
def test_a_backfill_repeats_what_ran_before_its_tool_was_edited(rta, tool):
    file = rta.pipeline.own.home / "my tool.py"
    file.write_text("edited")
    edited = seconds(file.stat().st_ctime_ns // 1000)
    rta.db.insert("science_tool", name="own", **tool)
    rta.define("x", inputs=["a"], window_s=10, science_tool="own")
    for start, rta.now in ((0, edited - 1), (10, edited + 1)):
        rta.notify("a", start, start + 10)
        rta.run()
    for repeated in ([(0, 10)], []):
        rta.pipeline.backfill("x")
        assert list(map(span, rta.run())) == repeated
