"""The science tools inside a running pipeline: from a notification to what it leads to."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from benchmarks.harness import Figure, peer_python
from benchmarks.science.cherenkov import CRAB, GAMMAPY, RUN, check_agreement
from rtapipe import times
from rtapipe.client import Pipeline, setup
from rtapipe.science import span_of
from rtapipe.science.cherenkov.simulate import CRAB_FLUX, PointSource
from rtapipe.science.observatories import cherenkov

_COLD_ROUNDS, _OURS_PER_ROUND = 5, 3
_REST_S = 0.2  # real notifications come seconds apart, so the workers are ready again
_POLL_S = 0.002
_CHUNK, _CHUNKS = 10 * times.SECOND, 200  # past the first 30 min window
_COLD_RULES = """
INSERT INTO data_type (name) VALUES ('events');
INSERT INTO analysis_type (name, science_tool, starts_on, parameters)
  VALUES ('crab', 'onoff', 'data', '{{"ra_deg": {ra_deg}, "dec_deg": {dec_deg}}}');
INSERT INTO analysis_type_input (analysis_type, data_type) VALUES ('crab', 'events');
"""


def run() -> Iterator[Figure]:
    yield cold_job()
    yield from live()


@contextmanager
def _serving(script: str) -> Iterator[Pipeline]:
    """A new pipeline, with `rtapipe run` in another process."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Pipeline.init(Path(folder, "rtapipe.toml")) as pipeline,
    ):
        pipeline.sql(script)
        command = [sys.executable, "-P", "-m", "rtapipe", "run", "--slots", "2"]
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as manager:
            try:
                yield pipeline
            finally:
                manager.terminate()


def _wait(pipeline: Pipeline, sql: str, poll_s: float = _POLL_S, **parameters: Any) -> None:
    deadline = time.monotonic() + 60
    while not pipeline.db.value(sql, **parameters):
        if time.monotonic() > deadline:
            raise RuntimeError(f"the pipeline did not get there in a minute: {sql}")
        time.sleep(poll_s)


def cold_job() -> Figure:
    """The peer's job is its quickest on/off analysis, and stores nothing."""
    script = Path(__file__).with_name("cherenkov_cold_peer.py")
    command = list(map(str, (peer_python(*GAMMAPY), "-P", script, RUN, *CRAB.values())))
    start, stop = map(times.iso, span_of(RUN))
    stored = "SELECT id FROM analysis WHERE state = 'succeeded' AND observation = :name"
    ours, theirs = [], []
    with _serving(_COLD_RULES.format(**CRAB)) as pipeline:
        for number in range(_COLD_ROUNDS * _OURS_PER_ROUND):
            if number % _OURS_PER_ROUND == 0:
                began = time.perf_counter()
                sigma = float(subprocess.run(command, check=True, capture_output=True).stdout)
                theirs.append(time.perf_counter() - began)
            pipeline.begin_observation(name := f"run-{number}", start)
            time.sleep(_REST_S)
            began = time.perf_counter()
            pipeline.notify("events", start, stop, str(RUN), observation=name)
            _wait(pipeline, stored, name=name)
            ours.append(time.perf_counter() - began)
        values = next(pipeline.results()).values or {}
    check_agreement("cold_job", values["significance"], sigma)
    return Figure("cold_job", median(ours), "gammapy 2.1", median(theirs), "medians")


def live() -> Iterator[Figure]:
    """The `cherenkov` preset. All 8 sub-arrays deliver at one instant, each with a candidate.

    A round starts when the one before has been analysed, not 10 s later.
    """
    latencies: list[float] = []
    with _serving(setup.preset("cherenkov")) as pipeline:
        arrays = []
        for number, (_, ra_deg, dec_deg) in enumerate(cherenkov.TARGETS, 1):
            source = PointSource(ra_deg + 0.6, dec_deg, 5 * CRAB_FLUX)
            simulator, columns = cherenkov.sub_array(number, [source])
            pipeline.begin_observation(tstart=times.iso(cherenkov.START), **columns)
            arrays.append((columns["name"], simulator))
        for start in range(cherenkov.START, cherenkov.START + _CHUNKS * _CHUNK, _CHUNK):
            span = start, start + _CHUNK
            paths = {
                name: each.write(pipeline.own.home / f"{name}-{start}.fits", *span, response=False)
                for name, each in arrays
            }
            latencies += _deliver(pipeline, span, paths)
    latencies = latencies[len(arrays) :]  # the first round waits for the manager to start
    quarter = len(latencies) // 4
    first, last = median(latencies[:quarter]), median(latencies[-quarter:])
    note = f"{len(latencies)} candidates; median {first:.3f} s at first, {last:.3f} s after 25 min"
    yield Figure("live_p99", quantiles(latencies, n=100)[-1], note=note)


def _deliver(pipeline: Pipeline, span: tuple[int, int], paths: dict[str, Path]) -> list[float]:
    """Seconds from each notification until another process sees its candidate in the database."""
    seen = pipeline.db.value("SELECT COALESCE(MAX(id), 0) FROM detection")
    began, (start, stop), latencies = {}, map(times.iso, span), []
    for name, path in paths.items():
        began[name] = time.perf_counter()
        pipeline.notify("events", start, stop, str(path), observation=name, origin="drill")
    found = "FROM detection WHERE id > :seen AND detected_by = 'search_10s'"
    while began:
        _wait(pipeline, f"SELECT id {found}", 2 * _POLL_S, seen=seen)
        for row in pipeline.db.all(f"SELECT id, observation {found} ORDER BY id", seen=seen):
            if row.observation in began:
                latencies.append(time.perf_counter() - began.pop(row.observation))
            seen = row.id
    _wait(pipeline, "SELECT COUNT(*) = 0 FROM unfinished_analyses WHERE state <> 'pending'", 0.02)
    return latencies
