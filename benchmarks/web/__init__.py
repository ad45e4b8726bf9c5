"""The dashboard: answers from a long history, live updates, and its weight on the pipeline."""

from collections.abc import Iterator

from benchmarks.harness import Figure


def run() -> Iterator[Figure]:
    from benchmarks.pipeline import history
    from benchmarks.pipeline.rig import rig
    from benchmarks.web import answers, live
    from benchmarks.web.served import served

    with rig() as each:
        history.fill(each.pipeline.db)
        answers.add_long_observation(each.pipeline.db)
        large = answers.add_large_event(each.pipeline.db)
        with served(each.pipeline) as client:
            yield from answers.run(client, each.pipeline.db, large)
            with each.manager():
                yield from live.run(each, client)
