import itertools

import pytest

from rtapipe import times
from rtapipe.client import Pipeline, events
from tests.messages.support import T0, alert, detect, settle
from tests.support import rtapipe, rtapipe_json

HERE = {"ra_deg": 10.0, "dec_deg": 20.0, "error_deg": 1.0}
THERE = {"ra_deg": 200.0, "dec_deg": -40.0, "error_deg": 1.0}


def linked(pipeline, trigger_id):
    settle(pipeline)
    return events.links(pipeline.db, events.find(pipeline.db, trigger_id))


def test_grb_170817a_links_to_gw170817_through_the_commands(data, tmp_path):
    notices = data / "alerts/voevent"
    rtapipe("init", cwd=tmp_path)
    files = notices / "grb170817a_gbm_gnd.xml", notices / "gw170817_lvc_initial.xml"
    rtapipe("alert", "add", *files, cwd=tmp_path)
    sky_map = data / "alerts/skymaps/gw170817_bayestar_hl.fits.gz"
    sql = f"""UPDATE science_alert SET skymap_uri = '{sky_map}' WHERE instrument = 'LVK';
        INSERT INTO observatory VALUES ('Las Campanas', -29.01, -70.69, 2380)"""
    rtapipe("sql", cwd=tmp_path, stdin=sql)
    rtapipe("run", "--until-idle", "--slots", 1, cwd=tmp_path)
    wave = rtapipe_json("event", "G298048", cwd=tmp_path)
    (link,) = wave["links"]
    assert (link["instrument"], link["trigger_id"]) == ("Fermi-GBM", "524666471")
    assert link["delay_s"] == pytest.approx(2.02, abs=0.01)
    assert link["sky_overlap"] > 0.5 and link["chance_probability"] < 1e-3
    assert link["joint_far_hz"] < wave["far_hz"] * 1e-3
    # Swope found the kilonova from there at 23:33, as twilight ended.
    assert wave["observability"][0]["windows"][0]["start"].startswith("2017-08-17T23:")
    shown = rtapipe("event", "524666471", cwd=tmp_path).stdout
    assert "LVK G298048" in shown and "-2.02" in shown and "Las Campanas" in shown
    assert "no event has" in rtapipe("event", "nothing", cwd=tmp_path, ok=False).stderr


def test_links_follow_notices_and_retractions(pipeline):
    alert(pipeline, "LVK", "S1", far_hz=1e-9, **HERE)
    alert(pipeline, "Swift-BAT", "b", 2)
    (by_time,) = linked(pipeline, "S1")
    assert (by_time.trigger_id, by_time.delay_s, by_time.sky_overlap) == ("b", 2, None)
    alert(pipeline, "Swift-BAT", "b", 2, **HERE)
    (by_sky,) = linked(pipeline, "b")
    assert by_sky.delay_s == -2 and by_sky.chance_probability < by_time.chance_probability / 1000
    for change, count in ((THERE, 0), (HERE, 1), (HERE | {"after_s": 5000}, 0), (HERE, 1)):
        alert(pipeline, "Swift-BAT", "b", **{"after_s": 2} | change)
        assert len(linked(pipeline, "S1")) == count
    alert(pipeline, "LVK", "S1", is_retraction=True)
    assert linked(pipeline, "b") == []


def test_the_order_of_arrival_changes_nothing(tmp_path):
    notices = [("LVK", "S1", 0, HERE), ("Fermi-GBM", "g", 1, HERE), ("IceCube", "n", -3, {})]
    outcomes = set()
    for number, order in enumerate(itertools.permutations(notices)):
        with Pipeline.init(tmp_path / f"{number}/rtapipe.toml") as pipeline:
            for *named, place in order:
                alert(pipeline, *named, **place)
                settle(pipeline)
            found = [link for name in ("S1", "g", "n") for link in linked(pipeline, name)]
        outcomes.add(frozenset((x.trigger_id, x.delay_s, x.chance_probability) for x in found))
    (outcome,) = outcomes
    assert len(outcome) == 6


@pytest.mark.parametrize("unreal", [{"role": "test"}, {"origin": "drill"}, {"origin": "injected"}])
def test_real_and_test_events_never_link(sqlite_pipeline, unreal):
    alert(sqlite_pipeline, "LVK", "real")
    alert(sqlite_pipeline, "Fermi-GBM", "burst", 1, **unreal)
    alert(sqlite_pipeline, "IceCube", "neutrino", 1, **unreal)
    assert linked(sqlite_pipeline, "real") == []
    assert [link.trigger_id for link in linked(sqlite_pipeline, "burst")] == ["neutrino"]


def test_our_own_detections_link(sqlite_pipeline):
    ours = detect(sqlite_pipeline, T0 + times.SECOND)
    alert(sqlite_pipeline, "LVK", "S1", **HERE)
    assert [link.trigger_id for link in linked(sqlite_pipeline, "S1")] == [ours]


def test_only_fields_with_good_data_after_the_event_count_as_observed(pipeline):
    pipeline.sql("""INSERT INTO instrument (name, fov_radius_deg) VALUES ('Kite', 1);
        INSERT INTO data_type (name, instrument) VALUES ('events', 'Kite')""")
    alert(pipeline, "Swift-BAT", "b", **HERE)
    for name, hour in (("before", -2), ("empty", 1), ("cloudy", 2), ("good", 3)):
        start, stop = (times.iso(T0 + times.micros(3600 * h)) for h in (hour, hour + 0.5))
        pipeline.begin_observation(name, start, tstop=stop, ra_deg=10, dec_deg=20)
        if name != "empty":
            pipeline.notify("events", start, stop, name, observation=name)
        if name == "cloudy":
            pipeline.declare_bad_time(start, stop)
    settle(pipeline)
    (observed,) = events.observed(pipeline.db, events.find(pipeline.db, "b"))
    assert [field.observation for field in observed.fields] == ["good"]
    assert observed.probability == pytest.approx(0.9, abs=0.01)


def test_a_site_keeps_its_own_limits(pipeline):
    pipeline.sql("""INSERT INTO observatory VALUES ('low', -29, -70.7, 0), ('picky', -29, -70.7, 0);
        INSERT INTO observatory (name) VALUES ('orbit');
        INSERT INTO observing_limit (observatory, min_altitude_deg) VALUES ('picky', 70)""")
    alert(pipeline, "LVK", "S1", ra_deg=197.45, dec_deg=-23.38, error_deg=1)
    settle(pipeline)
    low, picky = events.observability(pipeline.db, events.find(pipeline.db, "S1"))
    assert 20 < low.windows[0].altitude_deg < 70 and picky.windows == []
