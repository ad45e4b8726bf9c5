import pytest

from rtapipe import times
from rtapipe.client.prune import prune
from rtapipe.manager import Manager
from tests.support import rtapipe, rtapipe_json

CONFIGURATION = """
INSERT INTO science_tool (name, command) VALUES ('keeps', 'mkdir -p #@diroutputresults@#');
INSERT INTO data_type (name) VALUES ('events');
INSERT INTO analysis_type (name, science_tool, starts_on, window_s, windowing)
  VALUES ('bin', 'keeps', 'data', 10, NULL);
INSERT INTO analysis_type_input VALUES ('bin', 'events');
"""
POST = """
INSERT INTO analysis_type (name, science_tool, starts_on, windowing)
  VALUES ('post', 'keeps', 'analyses', {});
INSERT INTO analysis_type_parent VALUES ('post', 'bin');
"""


def settle(pipeline):
    with Manager(pipeline.settings) as manager:
        manager.wait(until_idle=True)
    return list(pipeline.results())


def observe(pipeline, more=""):
    pipeline.sql(CONFIGURATION + more)
    pipeline.begin_observation("night", "2030-01-01T00:00:00")
    pipeline.notify("events", "2030-01-01T00:00:00", "2030-01-01T00:00:20", observation="night")
    return settle(pipeline)


def age(pipeline, analyses, days=40):
    ended = times.now() - days * 86_400 * times.SECOND
    pipeline.db.update("analysis", [each.id for each in analyses], ended_us=ended)


def test_old_folders_go_and_results_stay(sqlite_pipeline, tmp_path):
    old, recent = before = observe(sqlite_pipeline)
    age(sqlite_pipeline, [old])
    (old.directory / "link").symlink_to(recent.directory)
    shared = sorted((tmp_path / "results").rglob("*"))
    assert "Would remove 1 job folder" in rtapipe("prune", "--dry-run", cwd=tmp_path).stdout
    assert rtapipe_json("prune", "--days=41", cwd=tmp_path)["folders"] == 0
    assert old.directory.exists()
    assert rtapipe_json("prune", cwd=tmp_path)["bytes"] > 100
    assert not old.directory.exists()
    assert (recent.directory / "result.json").exists()
    assert shared and shared == sorted((tmp_path / "results").rglob("*"))
    assert settle(sqlite_pipeline) == before
    assert old.state == "succeeded"
    assert prune(sqlite_pipeline, 30).folders == 0


def test_a_parent_is_kept_as_long_as_its_post_analysis(pipeline):
    analyses = observe(pipeline, POST.format("NULL"))
    pipeline.end_observation("night", "2030-01-01T00:00:20")
    settle(pipeline)
    first, second, first_post, second_post = sorted(
        analyses, key=lambda each: (each.analysis_type, each.tstart)
    )
    age(pipeline, analyses)
    pipeline.db.update("analysis", [second_post.id], state="failed")
    pipeline.retry(second_post.id)
    assert prune(pipeline, 30).kept_for_post_analyses == 1
    kept = [each.directory.exists() for each in (first, second, first_post, second_post)]
    assert kept == [False, True, False, True]
    settle(pipeline)
    assert prune(pipeline, 30).folders == 0
    assert prune(pipeline, 0).folders == 3


def test_parents_wait_for_a_post_analysis_that_does_not_exist_yet(sqlite_pipeline):
    parents = observe(sqlite_pipeline, POST.format("'observation'"))
    age(sqlite_pipeline, parents)
    assert prune(sqlite_pipeline, 30).kept_for_post_analyses == len(parents) == 2
    sqlite_pipeline.end_observation("night", "2030-01-01T00:00:20")
    assert prune(sqlite_pipeline, 30).folders == 0
    assert len(settle(sqlite_pipeline)) == 3
    assert prune(sqlite_pipeline, 30).folders == 0
    assert prune(sqlite_pipeline, 0).folders == 3


@pytest.mark.parametrize("directory", ["", "..", "../results", "{home}/results"])
def test_nothing_outside_the_jobs_folder_is_removed(sqlite_pipeline, tmp_path, directory):
    observe(sqlite_pipeline)
    sqlite_pipeline.db.execute("UPDATE job SET directory = :d", d=directory.format(home=tmp_path))
    assert prune(sqlite_pipeline, 0).folders == 0
    assert (tmp_path / "results").exists()


def test_a_negative_age_is_refused(sqlite_pipeline, tmp_path):
    assert "from 0" in rtapipe("prune", "--days=-1", cwd=tmp_path, ok=False).stderr
