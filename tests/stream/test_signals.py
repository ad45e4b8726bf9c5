import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

from rtapipe.stream import Graph, Null
from tests.support import wait_for

PROGRAM = """
import itertools, os, signal, sys, time
from rtapipe.stream import *

def blocked():
    yield 1
    time.sleep(1000)

class Report(Sink):
    count = 0
    def process(self, frame):
        self.count += 1
        if self.count == 1:
            print("running", flush=True)
    def flush(self):
        print("flushed", flush=True)

class Stuck(Report):
    def flush(self):
        super().flush()
        time.sleep(1000)

{code}
print("returned")
"""


@contextmanager
def running(code):
    command = [sys.executable, "-c", PROGRAM.format(code=code)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, process_group=0) as process:
        try:
            assert process.stdout.readline() == "running\n"
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("number", "chain"),
    [
        (signal.SIGINT, "itertools.count(), Report()"),
        (signal.SIGTERM, "itertools.count(), Report()"),
        (signal.SIGINT, "blocked, Report()"),
        (signal.SIGTERM, "blocked, Report()"),
        (signal.SIGTERM, "Threaded(blocked), Report()"),
        (signal.SIGTERM, "Subprocess(blocked), Report()"),
        (signal.SIGINT, "itertools.count(), Subprocess(abs), Subprocess(Report())"),
    ],
)
def test_a_signal_to_the_whole_group_flushes_the_stream(number, chain):
    with running(f"Graph({chain}).run()") as process:
        os.killpg(process.pid, number)
        assert (process.stdout.read(), process.wait()) == ("flushed\nreturned\n", 0)


def test_a_second_signal_does_not_wait():
    with running("Graph(itertools.count(), Stuck()).run()") as process:
        process.terminate()
        assert process.stdout.readline() == "flushed\n"
        process.terminate()
        assert process.wait() == -signal.SIGTERM


@pytest.mark.parametrize(
    "code",
    [
        "Graph(blocked, Report()).run(signals=False)",
        "os.environ['RTAPIPE_JOB'] = '.'; Graph(blocked, Report()).run()",
    ],
)
def test_a_job_is_not_made_to_look_complete(code):
    with running(code) as process:
        process.terminate()
        assert (process.stdout.read(), process.wait()) == ("", -signal.SIGTERM)


def test_the_programs_own_handler_is_told_after_the_flush():
    code = "signal.signal(signal.SIGTERM, lambda *_: sys.exit(3)); Graph(blocked, Report()).run()"
    with running(code) as process:
        process.terminate()
        assert (process.stdout.read(), process.wait()) == ("flushed\n", 3)


def test_workers_die_with_a_killed_graph():
    with running("Graph(Subprocess(blocked), Subprocess(abs), Report()).run()") as process:
        workers = psutil.Process(process.pid).children()
        process.kill()

    def gone(worker):
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert len(workers) == 2
    wait_for(lambda: all(map(gone, workers)))


def test_handlers_are_restored():
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGURG)
    before = list(map(signal.getsignal, numbers))
    Graph([1], Null()).run()
    assert list(map(signal.getsignal, numbers)) == before
