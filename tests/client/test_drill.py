from rtapipe.client import drill
from rtapipe.client.status import has_manager
from tests.support import running, wait_for
from tests.web.support import configure


def test_a_drill_that_nothing_follows_names_the_filter(sqlite_pipeline):
    configure(sqlite_pipeline)
    sqlite_pipeline.sql(
        "INSERT INTO analysis_type_filter (analysis_type, instrument) VALUES ('prompt', 'LVK')"
    )
    with running(sqlite_pipeline.own.home):
        wait_for(lambda: has_manager(sqlite_pipeline.db))
        (problem,) = drill.run(sqlite_pipeline, "IceCube").problems
    assert problem.startswith("no analysis type followed it (prompt: A filter turned")
