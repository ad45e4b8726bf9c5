"""The windows of data-started types."""

import itertools

from tests.logic.driver import DAY, Driver, reads, span


def spans(jobs):
    return sorted(map(span, jobs))


def test_fixed_windows_count_from_1970_and_exist_only_where_data_arrived(rta):
    rta.define("x", inputs=["a"], window_s=10)
    rta.notify("a", 7, 23)
    rta.notify("a", 30, 60, is_gap=True)
    rta.notify("a", 1000, 1010)
    rta.run()
    assert rta.table() == [
        (0, 10, "pending"),
        (10, 20, "succeeded"),
        (20, 30, "pending"),
        (1000, 1010, "succeeded"),
    ]


def test_sliding_windows_count_from_the_start_and_the_first_to_reach_the_stop_is_last(rta):
    rta.define("x", inputs=["a"], window_s=10, step_s=4)
    rta.observe("o", 3, 22)
    rta.notify("a", 0, 40, observation="o")
    assert spans(rta.run()) == [(3, 13), (7, 17), (11, 21), (15, 22)]


def test_fractions_of_a_second_do_not_drift(rta):
    rta.define("x", inputs=["a"], window_s=0.1)
    rta.observe("o", 0, 30)
    rta.notify("a", 0, 30, observation="o")
    rta.settle(claim=False)
    assert rta.table() == [(n / 10, (n + 1) / 10, "runnable") for n in range(300)]


def test_setting_or_moving_the_stop_revises_only_what_it_clips(rta):
    rta.define("x", inputs=["a"], window_s=10)
    rta.observe("o", 0)
    rta.notify("a", 0, 35, observation="o")
    rta.run()
    for stop, revised in ((35, [(30, 35)]), (25, [(20, 25)]), (32, [(20, 30), (30, 32)])):
        rta.move("o", tstop=stop)
        assert spans(rta.run()) == revised
        assert rta.table() == [(n, min(n + 10, stop), "succeeded") for n in range(0, stop, 10)]


def test_eight_observations_at_once_never_mix(everywhere):
    rta, names = everywhere, [f"array{number}" for number in range(8)]
    rta.define("x", inputs=["a"], window_s=10)
    for start, name in enumerate(names):
        rta.observe(name, start)
    for step, (start, name) in itertools.product((0, 5, 10), enumerate(names)):
        rta.notify("a", start + step, start + step + 5, name, observation=name)
    rta.notify("a", 0, 10, "loose")
    rta.settle()
    for start, name in enumerate(names):
        rta.move(name, tstop=start + 15)
    rta.run()
    found = [(job.observation and job.observation.name, *reads(job)) for job in rta.started]
    assert len(found) == 17
    assert set(found) == {(None, ("loose", 0, 10))} | {
        (name, (name, start + low, start + high))
        for start, name in enumerate(names)
        for low, high in ((0, 10), (10, 15))
    }


def test_a_type_can_require_a_mode(rta):
    rta.define("x", inputs=["a"], window_s=10, mode="Wobble")
    rta.observe("yes", 0, mode="wobble")
    rta.observe("no", 0, mode="survey")
    for name in ("yes", "no", None):
        rta.notify("a", 0, 10, observation=name)
    assert [job.observation.name for job in rta.run()] == ["yes"]


def test_nothing_waits_for_a_data_type_that_an_observation_will_not_produce(rta):
    rta.define("both", inputs=["a", "b"], window_s=10)
    rta.define("one", inputs=["a"], window_s=10)
    rta.observe("o", 0)
    rta.db.insert("observation_data_type", observation="o", data_type="a")
    rta.notify("a", 0, 10, observation="o")
    rta.run()
    assert [a.analysis_type for a in rta.analyses()] == ["one"]
    rta.db.insert("observation_data_type", observation="o", data_type="b")
    rta.run()
    assert rta.table("both") == [(0, 10, "pending")]


def test_flexible_windows_start_where_the_last_ended_and_need_all_inputs(rta):
    rta.define("x", inputs=["a", "b"])
    for data_type, start, stop in (("a", 0, 7), ("b", 0, 4), ("b", 4, 12), ("a", 7, 20)):
        rta.notify(data_type, start, stop)
        rta.run()
    assert spans(rta.started) == [(0, 4), (4, 7), (7, 12)]


def test_flexible_windows_never_span_a_hole_and_its_data_get_their_own(rta):
    rta.define("x", inputs=["a"])
    rta.notify("a", 0, 5)
    rta.notify("a", 8, 12)
    assert spans(rta.run()) == [(0, 5), (8, 12)]
    rta.notify("a", 5, 8)
    assert spans(rta.run()) == [(5, 8)]


def test_a_flexible_window_waits_for_its_length_or_the_end_or_its_deadline(rta):
    rta.define("x", inputs=["a"], windowing="flexible", window_s=10)
    rta.observe("o", 0)
    for start in range(0, 16, 4):
        rta.notify("a", start, start + 4, observation="o")
        rta.run()
    assert rta.table() == [(0, 12, "succeeded"), (12, 16, "pending")]
    rta.move("o", tstop=16)
    assert spans(rta.run()) == [(12, 16)]
    rta.notify("a", 0, 3)
    assert not rta.run()
    [job] = rta.wait(DAY + 3)
    assert (span(job), job.partial) == ((0, 3), False)


def test_a_flexible_window_does_not_begin_with_the_daytime(rta):
    rta.define("x", inputs=["a"], windowing="flexible", window_s=10)
    rta.notify("a", 0, 1000, is_gap=True)
    rta.notify("a", 1000, 1001)
    rta.run()
    assert rta.table() == [(1000, 1001, "pending")]


def test_updates_that_arrive_together_count_as_one_beyond_a_batch(rta):
    rta.define("x", inputs=["a"])
    with rta.db.transaction():
        for start in range(700):
            rta.notify("a", start, start + 1)
    assert spans(rta.run()) == [(0, 700)]


def test_cumulative_windows_grow_by_steps_and_do_not_supersede_one_another(rta):
    rta.define("x", inputs=["a"], windowing="cumulative", step_s=10)
    rta.observe("o", 2)
    rta.notify("a", 2, 25, observation="o")
    assert spans(rta.run()) == [(2, 12), (2, 22)]
    rta.move("o", tstop=25)
    rta.run()
    assert rta.table() == [(2, stop, "succeeded") for stop in (12, 22, 25)]


def test_cumulative_windows_with_no_step_grow_at_each_update(rta):
    rta.define("x", inputs=["a"], windowing="cumulative")
    rta.observe("o", 0)
    for start, stop in ((0, 3), (3, 10), (10, 11)):
        rta.notify("a", start, stop, observation="o")
        rta.run()
    rta.move("o", tstop=11)
    rta.run()
    assert rta.table(superseded=True) == [(0, stop, "succeeded") for stop in (3, 10, 11)]


def test_a_whole_observation_needs_its_stop_and_its_data_or_the_deadline(rta):
    rta.define("x", inputs=["a"], windowing="observation", max_wait_s=60)
    for name in ("whole", "holed", "empty"):
        rta.observe(name, 0)
    rta.notify("a", 0, 30, observation="whole")
    rta.notify("a", 0, 20, observation="holed")
    assert not rta.run()
    for name in ("whole", "holed", "empty"):
        rta.move(name, tstop=30)
    assert [(job.observation.name, job.partial) for job in rta.run()] == [("whole", False)]
    assert [(job.observation.name, job.partial) for job in rta.wait(90)] == [("holed", True)]


def test_a_window_is_split_by_time_position_and_energy(rta):
    sources, energies = [("A", 1, 2), ("B", 3, 4)], [(1, 10), (10, 100)]
    split = {"bin_s": 4, "position": "sources", "sources": sources, "energies": energies}
    rta.define("x", inputs=["a"], window_s=10, **split)
    rta.notify("a", 0, 10)
    found = [(span(j), (j.source_name, j.ra_deg, j.dec_deg), (j.emin, j.emax)) for j in rta.run()]
    assert found == list(itertools.product([(0, 4), (4, 8), (8, 10)], sources, energies))


def test_the_outcome_does_not_depend_on_the_order_of_the_rows(sqlite_pipeline):
    rta = Driver(sqlite_pipeline)
    rta.define("x", inputs=["a"], window_s=10, partial=True)
    rows = (
        lambda name: rta.observe(name, 0, 18),
        lambda name: rta.notify("a", 0, 12, observation=name),
        lambda name: rta.notify("a", 8, 25, observation=name, version=1),
        lambda name: rta.spoil(2, 3, observation=name),
    )
    for number, order in enumerate(itertools.permutations(rows)):
        for write in order:
            write(f"o{number}")
            rta.run()
    jobs = {job.analysis_id: job for job in rta.started}
    found = [(a.state, *reads(jobs[a.id])) for a in rta.analyses()]
    first = ("succeeded", ("a0", 0, 2), ("a0", 3, 8), ("a8", 8, 10))
    assert found == [first] * 24 + [("succeeded", ("a8", 10, 18))] * 24


def test_late_data_before_the_first_cumulative_window_bring_earlier_ones(rta):
    rta.define("x", inputs=["a"], windowing="cumulative", step_s=10)
    rta.observe("o", 0)
    for start in (22, 12):
        rta.notify("a", start, start + 3, observation="o")
        rta.settle()
    assert rta.table() == [(0, 20, "pending"), (0, 30, "pending")]
