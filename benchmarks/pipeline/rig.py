"""A real pipeline whose one alert-started type, `noop`, only says when its jobs start."""

import itertools
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.pipeline import timing
from rtapipe import times
from rtapipe.client import Pipeline

CONFIGURATION = """
INSERT INTO science_tool (name, wrapper) VALUES ('noop', 'noop.py');
INSERT INTO analysis_type (name, science_tool, starts_on) VALUES ('noop', 'noop', 'alert');
INSERT INTO analysis_type_filter (analysis_type, instrument) VALUES ('noop', 'LVK');
"""
EVENT_TIME = "2030-01-01T00:00:00"
_HOURS = [times.iso(times.parse(EVENT_TIME) + times.micros(3600 * n)) for n in range(5000)]


class Rig:
    def __init__(self, pipeline: Pipeline, starts: timing.Starts) -> None:
        self.pipeline, self.starts, self.home = pipeline, starts, pipeline.own.home
        self._numbers = itertools.count()

    def alert(self, instrument: str = "LVK", event_time: str | None = None, **more: object) -> None:
        """One plain, durable INSERT, as any SQL client would make it. Events are an hour apart."""
        number = next(self._numbers)
        trigger_id, event_time = f"t{number}", event_time or _HOURS[number % len(_HOURS)]
        self.pipeline.db.insert(
            "science_alert",
            instrument=instrument,
            trigger_id=trigger_id,
            event_time=event_time,
            **more,
        )

    @contextmanager
    def manager(self, *options: str) -> Iterator["subprocess.Popen[bytes]"]:
        """`rtapipe run`, in a process of its own. It is serving when the block begins."""
        with (self.home / "manager.log").open("a") as log:
            command = [sys.executable, "-P", "-m", "rtapipe", "run", *options]
            process = subprocess.Popen(command, cwd=self.home, stderr=log)
        try:
            while (beat := self.pipeline.status().manager) is None or beat.detail[
                "pid"
            ] != process.pid:
                if process.poll() is not None:
                    raise RuntimeError((self.home / "manager.log").read_text())
                time.sleep(0.02)
            yield process
        finally:
            process.terminate()
            process.wait()

    def drain(self) -> None:
        """Wait until the inbox is empty and no job is under way."""
        busy = """SELECT 1 FROM inbox UNION ALL
            SELECT 1 FROM analysis WHERE state IN ('runnable', 'queued', 'running') LIMIT 1"""
        while self.pipeline.db.one(busy):
            time.sleep(0.02)


@contextmanager
def rig(
    database: str | None = None, settings: str = "[queues.default]\nslots = 2\n"
) -> Iterator[Rig]:
    """`settings` is appended to the settings file."""
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "rtapipe.toml")
        Pipeline.init(config, database=database).close()
        config.write_text(f"{config.read_text()}\n{settings}")
        with (
            Pipeline.open(config) as pipeline,
            closing(timing.Starts(Path(folder, "starts"))) as starts,
        ):
            Path(folder, "noop.py").write_text(timing.JOB.format(pipe=str(starts.path)))
            pipeline.sql(CONFIGURATION)
            yield Rig(pipeline, starts)
