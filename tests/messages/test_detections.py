from rtapipe import times
from rtapipe.job import Detection
from rtapipe.logic import detections
from tests.messages.support import T0, settle

CRAB = {"ra_deg": 83.63, "dec_deg": 22.01}


def record(pipeline, after_s, duration_s, observation=None, **place):
    found = Detection(T0 + times.micros(after_s), duration_s=duration_s, **place)
    with pipeline.db.transaction(exclusive=True):
        finder = detections.Finder(
            "search", observation=observation, searched=times.micros(duration_s)
        )
        return detections.record(pipeline.db, finder, found)


def test_parallel_observations_of_one_source_make_one_event(pipeline):
    for name, start_s in (("north", 0), ("south", 0), ("tomorrow", 86_400)):
        start, stop = (times.iso(T0 + times.micros(start_s + s)) for s in (0, 1800))
        pipeline.begin_observation(name, start, tstop=stop)
    settle(pipeline)
    first = record(pipeline, 0, 10, "north", **CRAB)
    assert record(pipeline, 30, 10, "south", **CRAB) == first
    assert record(pipeline, 86_400, 10, "tomorrow", **CRAB) != first


def test_a_long_map_takes_only_the_burst_that_begins_with_it(sqlite_pipeline):
    mapped = record(sqlite_pipeline, 0, 1000, **CRAB)
    assert record(sqlite_pipeline, 1, 2) == mapped
    assert record(sqlite_pipeline, 500, 2) != mapped
