"""Celery as durable and as isolated as rtapipe. Runs in the peer's environment; prints JSON.

Redis flushes every write, tasks are acknowledged late, and each task forks a child for its job,
which is much faster than Celery's own way to get a fresh process.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.pipeline import timing

TASKS = """
import os

from celery import Celery

import noop

app = Celery("tasks", broker={broker!r})
app.conf.update(task_ignore_result=True, task_acks_late=True)


@app.task(name="noop")
def in_a_child():
    if (child := os.fork()) == 0:
        noop.run()
        os._exit(0)
    os.waitpid(child, 0)
"""


def _start(stack: ExitStack, home: Path, command: str, ready: bytes) -> None:
    process = subprocess.Popen(
        command.split(),
        cwd=home,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    stack.callback(process.wait)
    stack.callback(os.killpg, process.pid, signal.SIGKILL)
    assert process.stdout
    if not any(ready in line for line in process.stdout):
        raise RuntimeError(f"{command} did not start")


def main() -> None:
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]  # they could name someone else's broker
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        starts = timing.Starts(home / "starts")
        (home / "noop.py").write_text(timing.JOB.format(pipe=str(starts.path)))
        (home / "tasks.py").write_text(TASKS.format(broker=f"redis://127.0.0.1:{port}/0"))
        redis = f"redis-server --bind 127.0.0.1 --port {port} --appendonly yes --appendfsync always"
        _start(stack, home, redis, b"Ready to accept")
        worker = f"{sys.executable} -u -m celery --app tasks worker --pool prefork --concurrency 2"
        _start(
            stack,
            home,
            f"{worker} --without-mingle --without-gossip --without-heartbeat",
            b"[queues]",
        )
        sys.path.insert(0, str(home))
        app = __import__("tasks").app

        def submit() -> None:
            app.send_task("noop")

        figures = [timing.latency(submit, starts), timing.seconds_per_job(submit, starts)]
        print(json.dumps({"version": sys.modules["celery"].__version__, "figures": figures}))


if __name__ == "__main__":
    main()
