"""Every built-in tool, on real data, through the real manager."""

import csv
import json

import pytest
from pytest import approx

from rtapipe import times
from rtapipe.manager import Manager
from rtapipe.science import span_of
from rtapipe.science.simulate import Burst, write_tte
from rtapipe.sky import separation_deg
from tests.presets.pages import events
from tests.science.cherenkov.jobs import CRAB, reference
from tests.science.jobs import T0, at
from tests.support import need_module

BRIGHT = "grb/glg_tte_n6_bn110721200_v00.fit"
GRB110721A = times.parse("2011-07-21T04:47:43.761")
GW150914 = times.parse("2015-09-14T09:50:45.42")


def add_type(pipeline, name, tool, *inputs, parent=None, parameters=None, **columns):
    db = pipeline.db
    columns.setdefault("starts_on", "analyses" if parent else "data")
    with db.transaction():
        text = json.dumps(parameters or {})
        db.insert("analysis_type", name=name, science_tool=tool, parameters=text, **columns)
        for each in inputs:
            db.insert_new("data_type", "name", name=each)
            db.insert("analysis_type_input", analysis_type=name, data_type=each)
        if parent:
            db.insert("analysis_type_parent", analysis_type=name, parent=parent)


def observe(pipeline, name, span, files, **columns):
    """A finished observation, with one file of each data type."""
    start, stop = map(times.iso, span)
    pipeline.begin_observation(name, start, tstop=stop, **columns)
    for data_type, path in files.items():
        pipeline.notify(data_type, start, stop, str(path), observation=name)


def finish(pipeline):
    """Run until idle, and return the analyses by type."""
    with Manager(pipeline.settings) as manager:
        manager.wait(until_idle=True)
    found = {}
    for analysis in pipeline.results():
        found.setdefault(analysis.analysis_type, []).append(analysis)
    return found


def assert_all_succeeded(pipeline):
    assert {(each.state, each.reason) for each in pipeline.results()} == {("succeeded", None)}


def alerts_raised(pipeline):
    return pipeline.db.all("SELECT trigger_id, detected_by FROM science_alert ORDER BY 2")


def test_the_cherenkov_tools_and_post_analyses_make_one_event_of_the_crab(data, sqlite_pipeline):
    pipeline, (expected, path) = sqlite_pipeline, reference(data, "023523")
    whole, quiet = {"windowing": "observation"}, {"plot": "never"}
    add_type(pipeline, "total", "onoff", "dl3", position="target", **whole)
    add_type(pipeline, "bins", "onoff", "dl3", position="target", bin_s=300, **whole)
    add_type(pipeline, "curve", "light_curve", "dl3", position="target", parameters=quiet, **whole)
    add_type(pipeline, "maps", "significance_map", "dl3", window_s=600, parameters=quiet)
    add_type(pipeline, "grid", "onoff", "dl3", position="grid", grid_nside=256, **whole)
    add_type(pipeline, "merged_bins", "merge_light_curve", parent="bins")
    add_type(pipeline, "merged_grid", "merge_map", parent="grid")
    add_type(pipeline, "table", "export_table", parent="maps", **whole)
    pipeline.sql("INSERT INTO instrument (name, fov_radius_deg) VALUES ('camera', 0.3)")
    target = {f"target_{key}": value for key, value in CRAB.items()}
    observe(pipeline, "crab", span_of(path), {"dl3": path}, instrument="camera", **CRAB, **target)

    found = finish(pipeline)
    assert_all_succeeded(pipeline)
    for kind in ("total", "curve"):
        (analysis,) = found[kind]
        assert analysis.values["n_on"] == approx(expected["n_on"], abs=1)
        assert analysis.values["significance"] == approx(expected["significance"], abs=0.7)
    bins = found["merged_bins"][0].values["bins"]
    assert len(bins) == 6 and sum(each["n_on"] for each in bins) == analysis.values["n_on"]
    grid = found["merged_grid"][0].values
    assert grid["points"] == len(found["grid"]) > 5
    assert separation_deg(grid["peak_ra_deg"], grid["peak_dec_deg"], *CRAB.values()) < 0.17
    with (found["table"][0].directory / "results.csv").open() as file:
        exported = [float(row["significance"]) for row in csv.DictReader(file)]
    assert exported == approx([each.values["significance"] for each in found["maps"]])

    (detections,) = events(pipeline)
    assert len(detections) > 10
    kinds = [kind for _, kind in alerts_raised(pipeline)]
    assert len(kinds) == len(set(kinds)) and {"total", "bins", "curve", "maps"} <= set(kinds)


def test_gammapy(data, sqlite_pipeline):
    need_module("gammapy")
    expected, path = reference(data, "023523")
    add_type(sqlite_pipeline, "fit", "gammapy", "dl3", parameters=CRAB)
    sqlite_pipeline.add_files("dl3", path)
    (analysis,) = finish(sqlite_pipeline)["fit"]
    assert analysis.values["significance"] == approx(expected["significance"], abs=0.7)
    assert len(alerts_raised(sqlite_pipeline)) == 1


@pytest.mark.parametrize("edge_s", [-1, 0, 2, 15])
def test_a_real_burst_across_an_edge_is_one_alert_by_default(data, sqlite_pipeline, edge_s):
    add_type(
        sqlite_pipeline, "search", "rate_search", "n6", window_s=30, parameters={"plot": "never"}
    )
    edge = at(edge_s, GRB110721A)
    observe(sqlite_pipeline, "orbit", (at(-30, edge), at(90, edge)), {"n6": data / BRIGHT})
    assert len(finish(sqlite_pipeline)["search"]) == 4
    assert_all_succeeded(sqlite_pipeline)
    assert len(alerts_raised(sqlite_pipeline)) == 1
    assert abs(events(sqlite_pipeline)[0][0].start_us - GRB110721A) < 2 * times.SECOND


def test_a_burst_on_the_edge_of_two_files_is_one_alert_by_default(sqlite_pipeline):
    pipeline, starts = sqlite_pipeline, [59.99, 180, 299]
    add_type(pipeline, "search", "rate_search", "tte", window_s=60, parameters={"plot": "never"})
    bursts = [Burst(at(start), 2, 600) for start in starts]
    for first in range(0, 360, 60):
        path = pipeline.own.home / f"{first}.fits"
        pipeline.add_files("tte", write_tte(path, at(first), at(first + 60), 300, bursts))
    finish(pipeline)
    onsets = [(rows[0].start_us - T0) / times.SECOND for rows in events(pipeline)]
    assert onsets == approx(starts, abs=1) and len(alerts_raised(pipeline)) == 3


def test_timescales_and_a_follow_up_make_one_event_of_a_burst(data, sqlite_pipeline):
    pipeline, quiet = sqlite_pipeline, {"plot": "never"}
    add_type(pipeline, "short", "rate_search", "n6", parameters=quiet | {"max_timescale_s": 0.256})
    add_type(pipeline, "long", "rate_search", "n6", parameters=quiet | {"min_timescale_s": 2})
    add_type(pipeline, "again", "rate_search", "n6", parameters=quiet, starts_on="alert")
    pipeline.sql("""
        INSERT INTO analysis_type_window VALUES ('again', -20, 20), ('again', -5, 60);
        INSERT INTO analysis_type_filter (analysis_type, detected_by) VALUES ('again', 'short');""")
    pipeline.add_files("n6", data / BRIGHT)
    assert len(finish(pipeline)["again"]) == 2
    assert_all_succeeded(pipeline)
    assert [len(detections) for detections in events(pipeline)] == [4]


def test_a_merger_on_an_edge_with_a_template_in_the_pipeline_s_folder(data, sqlite_pipeline):
    pipeline, folder = sqlite_pipeline, data / "gw"
    (pipeline.own.home / "bank.hdf5").symlink_to(folder / "GW150914_4_template.hdf5")
    template = {"template": "bank.hdf5"}
    add_type(pipeline, "cbc", "matched_filter", "h1", "l1", window_s=16, parameters=template)
    files = {f"{site}1": next(folder.glob(f"{site.upper()}-*1126259446*")) for site in "hl"}
    observe(pipeline, "o1", span_of(files["h1"]), files)
    before, after = finish(pipeline)["cbc"]
    assert_all_succeeded(pipeline)
    assert not before.values["detected"] and after.values["coincident"]
    assert after.values["snr"] == approx((19.40**2 + 13.19**2) ** 0.5, rel=0.05)
    ((detection,),) = events(pipeline)
    assert abs(detection.start_us - GW150914) < 20_000


@pytest.mark.parametrize(
    ("tool", "name", "parameters"),
    [
        ("rate_search", BRIGHT, {"plot": "never"}),
        ("onoff", "iact/hess_dl3_dr1_obs_id_023523.fits.gz", CRAB),
        ("matched_filter", "gw/H-H1_LOSC_4_V2-1126259446-32.hdf5", {"template": "bank.hdf5"}),
    ],
)
def test_a_truncated_file_fails_only_its_own_analysis(
    data, sqlite_pipeline, tool, name, parameters
):
    pipeline, whole = sqlite_pipeline, data / name
    (pipeline.own.home / "bank.hdf5").symlink_to(data / "gw/GW150914_4_template.hdf5")
    (cut := pipeline.own.home / "cut").write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    add_type(pipeline, "search", tool, "data", windowing="observation", parameters=parameters)
    for observation, path in (("first", whole), ("cut", cut), ("last", whole)):
        observe(pipeline, observation, span_of(whole), {"data": path})
    found = {each.observation: each for each in finish(pipeline)["search"]}
    assert found["first"].values["detected"] and found["last"].values["detected"]
    assert (found["cut"].state, found["cut"].attempts) == ("failed", 1)
    assert "truncated" in found["cut"].reason and str(cut) in found["cut"].reason
