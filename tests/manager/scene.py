"""Small tools and shortcuts for the tests that run a real manager."""

import json

import psutil

from rtapipe.manager import Manager
from tests.support import wait_for

T0 = "2024-05-01T12:00:00"

# Says that it has started, then holds its slot until the file `go` appears.
HOLDS = """
import os, pathlib, time

def run(job):
    (job.directory / "pid.tmp").write_text(str(os.getpid()))
    (job.directory / "pid.tmp").rename(job.directory / "pid")
    while not (pathlib.Path(job.home) / "go").exists():
        time.sleep(0.01)
    return {"partial": job.partial}
"""
RETURNS = "def run(job):\n    return {'answer': 42}\n"


def add_type(pipeline, name, source, starts_on="alert", **columns):
    (pipeline.own.home / f"{name}.py").write_text(source)
    with pipeline.db.transaction():
        pipeline.db.insert("science_tool", name=name, wrapper=f"{name}.py")
        pipeline.db.insert(
            "analysis_type", name=name, science_tool=name, starts_on=starts_on, **columns
        )


def until_idle(pipeline, slots=2):
    with Manager(pipeline.settings, slots=slots) as manager:
        manager.wait(until_idle=True)
    return list(pipeline.results())


def states(pipeline, **selection):
    return [analysis.state for analysis in pipeline.results(**selection)]


def held_process(pipeline, **selection):
    """The process of a job that `HOLDS`, once it runs."""

    def started():
        running = pipeline.results(states=["running"], **selection)
        return next((a.directory / "pid" for a in running if (a.directory / "pid").exists()), None)

    return psutil.Process(json.loads(wait_for(started).read_text()))


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
