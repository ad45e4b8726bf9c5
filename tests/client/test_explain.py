import pytest

from rtapipe import times
from rtapipe.errors import InputError
from tests.logic.driver import DAY, Driver, at, seconds


@pytest.fixture
def rta(sqlite_pipeline):
    return Driver(sqlite_pipeline)


def said(explanation):
    """Its reasons by their code."""
    return {reason.code: reason.text for reason in explanation.reasons}


def of_analysis(rta, name, index=0, **options):
    return said(rta.pipeline.why_analysis(rta.analyses(name, **options)[index].id))


def of_types(rta, trigger_id):
    (event,) = rta.pipeline.why_event(trigger_id)
    return {part.name: said(part) for part in event.parts}


def follow_up(rta, name="prompt", **columns):
    rta.define(name, "alert", **{"inputs": ["n5"], "windows": [(-20, 20)]} | columns)


def test_the_life_of_an_analysis(pipeline):
    rta = Driver(pipeline)
    follow_up(rta, inputs=["n5", "n6", "n7"])
    rta.alert("S1", 100)
    rta.notify("n5", 90, 100)
    rta.notify("n7", 0, 200)
    rta.settle()
    reasons = pipeline.why_analysis(1).reasons
    assert {
        reason.data_type: [tuple(seconds(times.parse(t)) for t in span) for span in reason.spans]
        for reason in reasons
        if reason.code == "data"
    } == {"n5": [(80, 90), (100, 120)], "n6": [(80, 120)]}
    assert reasons[0].text == (
        "It waits for n5 from 2024-03-01 00:01:20 to 00:01:30 and "
        "2024-03-01 00:01:40 to 00:02:00 UTC."
    )
    assert "2024-03-02 00:02:00 UTC, which has passed" in of_analysis(rta, "prompt")["deadline"]
    assert of_types(rta, "s1") == {"prompt": {}}

    rta.notify("n5", 0, 200)
    rta.notify("n6", 0, 200)
    assert "yet to read 2 rows" in of_analysis(rta, "prompt")["inbox"]
    rta.settle(claim=False)
    assert "0 running and 0 ahead" in of_analysis(rta, "prompt")["slot"]
    rta.settle()
    rta.begin()
    assert of_analysis(rta, "prompt")["running"].startswith("Attempt 1 has been running")
    rta.end(error="no photons")
    assert of_analysis(rta, "prompt").keys() == {"failed"}
    assert "no photons" in of_analysis(rta, "prompt")["failed"]
    pipeline.retry(1)
    rta.run()
    assert of_analysis(rta, "prompt").keys() == {"succeeded"}


def test_a_manager_that_is_absent_or_silent(rta):
    follow_up(rta)
    rta.alert("S1", 100)
    rta.settle()
    assert "No manager is running" in of_analysis(rta, "prompt")["manager"]
    rta.db.insert("heartbeat", name="manager", at_us=times.now() - 600 * times.SECOND, detail="{}")
    assert "silent for 10 min" in of_analysis(rta, "prompt")["manager"]
    rta.db.execute("UPDATE heartbeat SET at_us = :later", later=times.now() + times.DAY)
    assert "manager" not in of_analysis(rta, "prompt")


def test_a_slot_and_a_retry(rta):
    rta.define("urgent", "alert", priority=5, windows=[(0, 1), (1, 2)])
    rta.define("routine", "alert")
    rta.alert("S1", 0)
    first, *_ = rta.settle()
    rta.begin(first)
    assert "1 running and 1 ahead" in of_analysis(rta, "routine")["slot"]
    rta.db.update("analysis", [first.analysis_id], state="suspended")
    assert "More urgent work" in of_analysis(rta, "urgent")["slot"]
    rta.end(first, ending="lost")
    assert "Attempt 1 was lost" in of_analysis(rta, "urgent")["retry"]


def test_a_notification_that_was_set_aside(rta):
    follow_up(rta)
    rta.alert("S1", 100)
    rta.notify("n5", 0, 200, observation="run7")
    rta.settle()
    assert "'run7' has not been announced" in of_analysis(rta, "prompt")["set_aside"]


def test_a_flexible_window_that_is_too_short(rta):
    rta.define("scan", inputs=["n5"], windowing="flexible", window_s=100)
    rta.notify("n5", 0, 30)
    rta.settle()
    assert "30 s of data, and waits to have 100 s" in of_analysis(rta, "scan")["length"]


def test_a_partial_analysis_beside_the_full_one(rta):
    follow_up(rta, partial=True)
    rta.alert("S1", 100)
    rta.notify("n5", 0, 100)
    rta.run()
    assert (
        "Analysis 2 covers the same window (succeeded, partial)"
        in (said(rta.pipeline.why_analysis(1))["analyses"])
    )
    rta.notify("n5", 100, 200)
    rta.run()
    assert "the rest of its inputs came" in said(rta.pipeline.why_analysis(2))["superseded"]


def test_parents(rta):
    rta.define("quick", "alert", windows=[(0, 1), (1, 2)])
    rta.define("located", "alert", position="alert")
    rta.define("merge", "analyses", parents=["quick", "located"])
    rta.alert("S1", 0)
    first, _ = rta.settle()
    rta.end(first)
    busy, absent, *_ = rta.pipeline.why_analysis(rta.analyses("merge")[0].id).reasons
    assert (busy.text, busy.analyses) == (
        "It waits for its parent quick: analysis 2 (queued).",
        [2],
    )
    assert "located that need a position" in absent.text
    rta.end(error="broken")
    assert "analysis 2 (quick), failed: broken" in of_analysis(rta, "merge")["cancelled"]


@pytest.mark.parametrize(
    ("act", "words"),
    [
        (lambda rta: rta.pipeline.cancel(1), "An operator cancelled it"),
        (lambda rta: rta.pipeline.set_enabled("prompt", False), "its type is disabled"),
        (lambda rta: rta.alert("S1", is_retraction=True), "the event was retracted"),
    ],
)
def test_who_cancelled_it(rta, act, words):
    follow_up(rta)
    rta.alert("S1", 100)
    rta.settle()
    act(rta)
    rta.settle()
    assert words in of_analysis(rta, "prompt")["cancelled"]


def test_no_data_and_partial_results(rta):
    follow_up(rta)
    rta.alert("S1", 100)
    rta.alert("S2", 1000)
    rta.notify("n5", 0, 100)
    rta.wait(2 * DAY)
    rta.end()
    assert "at its deadline" in of_analysis(rta, "prompt", 0)["partial"]
    assert "no data came in time" in of_analysis(rta, "prompt", 1)["no_data"]


@pytest.mark.parametrize(
    ("act", "words"),
    [
        (lambda rta: rta.alert("S1", 100, issued=9, ra_deg=5, dec_deg=5), "its position changed"),
        (lambda rta: rta.alert("S1", 101, issued=9), "its span changed"),
        (lambda rta: rta.notify("n5", 0, 200, "better", version=1), "its inputs changed"),
        (lambda rta: rta.pipeline.backfill("prompt", rerun=True), "a backfill repeated it"),
    ],
)
def test_why_it_was_superseded(rta, act, words):
    follow_up(rta, position="alert")
    rta.alert("S1", 100, issued=1, ra_deg=1, dec_deg=1)
    rta.notify("n5", 0, 200)
    rta.run()
    act(rta)
    rta.settle()
    assert "Analysis 2 covers the same window" in said(rta.pipeline.why_analysis(1))["analyses"]
    rta.run()
    reason = rta.pipeline.why_analysis(1).reasons[-1]
    assert (reason.text, reason.analyses) == (f"Analysis 2 took its place, because {words}.", [2])


def test_what_each_type_made_of_an_event(pipeline):
    rta = Driver(pipeline)
    follow_up(rta)
    follow_up(rta, "picky", filters=[{"instrument": "LVK"}, {"max_error_deg": 5}])
    follow_up(rta, "off", enabled=False)
    follow_up(rta, "windowless", windows=[])
    follow_up(rta, "aimed", position="target")
    follow_up(rta, "sourceless", position="sources")
    follow_up(rta, "huge", bin_s=1e-5)
    follow_up(rta, "fine", position="grid", grid_nside=2**15)
    follow_up(rta, "odd", parameters="[]")
    rta.define("child", "analyses", parents=["picky"])
    rta.define("scan", inputs=["n5"])
    rta.alert("S1", 100, ra_deg=1, dec_deg=2, error_deg=17.45)
    rta.settle()
    follow_up(rta, "newer")
    rta.settle()
    (event,) = pipeline.why("S1")
    assert event.headline == "Event S1 (Fermi-GBM, 2024-03-01 00:01:40 UTC): 1 notice"
    parts = {part.name: part for part in event.parts}
    assert {name: {r.code for r in part.reasons} for name, part in parts.items()} == {
        "prompt": set(),
        "picky": {"filter"},
        "off": {"disabled"},
        "windowless": {"configuration"},
        "aimed": {"position"},
        "sourceless": {"configuration"},
        "huge": {"set_aside"},
        "fine": {"set_aside"},
        "odd": {"configuration"},
        "child": {"parent"},
        "newer": {"late"},
    }
    assert parts["prompt"].headline == "prompt: 1 pending"
    assert "waits for n5" in said(parts["prompt"].parts[0])["data"]
    by_sender, by_error = (reason.text for reason in parts["picky"].reasons)
    assert "instrument is Fermi-GBM, and the filter wants lvk" in by_sender.replace("LVK", "lvk")
    assert "error_deg is 17.45, and the filter allows at most 5" in by_error


def test_a_position_and_a_sky_map(rta):
    follow_up(rta, position="grid", grid_nside=4)
    rta.alert("S1", 100)
    rta.alert("S2", 100, skymap_uri="https://maps.invalid/a.fits")
    rta.alert("S3", 100, skymap_uri="absent.fits")
    rta.settle()
    assert of_types(rta, "S1")["prompt"].keys() == {"position"}
    assert "has not been fetched: that needs a feed" in of_types(rta, "S2")["prompt"]["sky_map"]
    assert "is not a file" in of_types(rta, "S3")["prompt"]["sky_map"]


def test_notices_that_are_unread_or_unusable(rta):
    rta.alert("S1", 100)
    rta.db.insert("science_alert", instrument="LVK", trigger_id="S2", event_time="noon")
    assert said(rta.pipeline.why("S1")[0]).keys() == {"inbox", "manager"}
    rta.settle()
    assert "No analysis type starts on alerts" in said(rta.pipeline.why("S1")[0])["configuration"]
    assert "'noon' is not an ISO time" in said(rta.pipeline.why("S2")[0])["set_aside"]


def test_a_retraction_that_came_first(rta):
    follow_up(rta)
    rta.alert("S1", is_retraction=True)
    rta.settle()
    assert of_types(rta, "S1")["prompt"].keys() == {"retracted"}


def test_one_name_for_several_things(rta):
    follow_up(rta)
    rta.alert("1", 100)
    rta.alert("1", 100, role="test")
    rta.settle()
    real, test, analysis = rta.pipeline.why(1)
    assert [each.subject for each in (real, test, analysis)] == ["event", "event", "analysis"]
    assert "role test" in test.headline
    assert "role is test" in said(test.parts[0])["filter"]
    assert rta.pipeline.why_event("1") == [real, test]


@pytest.mark.parametrize(
    ("subject", "message"),
    [
        (
            "S230518g",
            "unknown analysis, event, observation or type 'S230518g'; the closest is 'S230518h'",
        ),
        (7, "unknown analysis, event, observation or type '7'"),
        ("9" * 19, "unknown analysis"),
        ("²", "unknown analysis"),
    ],
)
def test_an_unknown_subject(rta, subject, message):
    rta.alert("S230518h", 0)
    rta.settle()
    with pytest.raises(InputError, match=message):
        rta.pipeline.why(subject)


def test_asking_changes_nothing(rta):
    follow_up(rta)
    rta.pipeline.add_alert("LVK", "1", at(0))
    rta.settle()
    before = rta.db.connection.total_changes
    assert len(rta.pipeline.why("1")) == 2
    assert rta.db.connection.total_changes == before


def test_only_notifications_that_could_fill_its_window_are_cited(rta):
    follow_up(rta)
    rta.alert("S1", 100)
    rta.notify("n5", 0, 80, observation="run7")
    rta.db.insert("data_notification", data_type="n5", tstart="noon", tstop=at(500))
    near = rta.db.insert("data_notification", data_type="n5", tstart="noon", tstop=at(120))
    rta.settle()
    [cited] = [r.text for r in rta.pipeline.why_analysis(1).reasons if r.code == "set_aside"]
    assert cited.startswith(f"Notification {near} of n5")


def test_what_each_type_made_of_an_observation(pipeline):
    rta = Driver(pipeline)
    rta.define("fine", inputs=["n5"], window_s=10)
    rta.define("aimed", inputs=["n5"], position="target")
    rta.define("picky", inputs=["n5"], mode="wobble")
    rta.define("hungry", inputs=["n5", "n6"])
    rta.define("total", inputs=["n5"], windowing="observation")
    rta.define("curve", "analyses", parents=["fine"], windowing="observation")
    follow_up(rta)
    rta.observe("Run7", 0)
    rta.notify("n5", 0, 15, observation="run7")
    rta.notify("n5", 0, 15, observation="run8")
    rta.run()
    rta.define("newer", inputs=["n5"])
    [found] = rta.pipeline.why("run7")
    assert found.headline == "Observation Run7 (since 2024-03-01 00:00:00 UTC)"
    assert {part.name: [*said(part)] or part.headline for part in found.parts} == {
        "fine": "fine: 1 pending, 1 succeeded",
        "aimed": ["position"],
        "picky": ["filter"],
        "hungry": ["data"],
        "total": ["observation"],
        "curve": ["observation"],
        "newer": ["late"],
    }
    assert "has not been announced" in said(rta.pipeline.why("run8")[0])["set_aside"]


def test_a_type_by_its_name(rta):
    rta.define("fine", inputs=["n5"], window_s=10)
    rta.define("curve", "analyses", parents=["fine"], windowing="observation")
    follow_up(rta, filters=[{"instrument": "LVK"}])

    def of_type(name):
        return said(rta.pipeline.why(name)[0])

    assert of_type("fine")["data"] == "No data of n5 have come."
    assert of_type("prompt")["event"] == "No alert has come."
    rta.notify("n5", 0, 10)
    rta.alert("S1", 0)
    rta.run()
    assert rta.pipeline.why("FINE")[0].headline == "fine: 1 succeeded"
    assert "its data name none" in of_type("curve")["observation"]
    assert "instrument is Fermi-GBM" in of_type("prompt")["filter"]
