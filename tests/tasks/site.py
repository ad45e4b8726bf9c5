"""A pipeline under the real `rtapipe run`, which must leave no process or Slurm job behind."""

import contextlib
import json
import signal
import subprocess

import psutil

from rtapipe.client import Pipeline
from tests.support import RTAPIPE, wait_for
from tests.tasks.support import GATED, all_dead

# A file named like its event, in the folder of the pipeline, opens the gate too.
WRAPPER = GATED.replace('"go"):', '"go") and not os.path.exists(job.home / job.event.trigger_id):')
WRAPPER += "    return {'folder': job.directory}\n"


class Site:
    """Each event has one analysis, of the type named like its sender."""

    def __init__(self, home, mode="local", cluster=None, database=None, settings=""):
        self.home, self.mode, self.cluster = home, mode, cluster
        self.config = home / "rtapipe.toml"
        Pipeline.init(self.config, database=database).close()
        self.add_settings(f'{settings}\n[queues.default]\nmode = "{mode}"\nslots = 2\n')
        self.pipeline = Pipeline.open(self.config)
        self.manager = None
        self.add_type("gated")

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        try:
            if self.manager:
                assert self.stop() == 0
            if failure is None:
                wait_for(lambda: all_dead(self.processes()) and not self.strays())
                wait_for(lambda: not (self.cluster and self.cluster.jobs()))
                assert not self.db.all("SELECT id FROM job WHERE ending IS NULL")
                assert "Traceback" not in self.log()
        finally:
            print(self.log())
            self.pipeline.close()

    @property
    def db(self):
        return self.pipeline.db

    def reconnect(self):
        self.pipeline.close()
        self.pipeline = Pipeline.open(self.config)

    def log(self):
        path = self.home / "manager.log"
        return path.read_text() if path.exists() else ""

    def add_settings(self, text):
        self.config.write_text(self.config.read_text() + text)

    def add_type(self, name, source=WRAPPER, cpus=1, memory_mb=None, **columns):
        (self.home / f"{name}.py").write_text(source)
        with self.db.transaction():
            needs = {"cpus": cpus, "memory_mb": memory_mb}
            self.db.insert("science_tool", name=name, wrapper=f"{name}.py", **needs)
            self.db.insert("instrument", name=name)
            self.db.insert(
                "analysis_type", name=name, science_tool=name, starts_on="alert", **columns
            )
            self.db.insert("analysis_type_filter", analysis_type=name, instrument=name)
            self.db.insert("analysis_type_window", analysis_type=name, start_s=0, stop_s=1)

    def start(self):
        with (self.home / "manager.log").open("a") as log:
            self.manager = subprocess.Popen([*RTAPIPE, "run"], cwd=self.home, stderr=log)

    def stop(self, number=signal.SIGTERM):
        manager, self.manager = self.manager, None
        manager.send_signal(number)
        try:
            return manager.wait(90)
        finally:
            manager.kill()

    def alert(self, event, kind="gated"):
        self.pipeline.add_alert(kind, event, "2030-01-01T00:00:00")

    def analysis(self, event):
        (row,) = self.db.all("SELECT * FROM analysis WHERE trigger_id = :id", id=event) or [None]
        return row

    def jobs(self, event):
        sql = """SELECT j.* FROM job j JOIN analysis a ON a.id = j.analysis_id
            WHERE a.trigger_id = :id ORDER BY j.id"""
        return self.db.all(sql, id=event)

    def endings(self, event):
        return [job.ending for job in self.jobs(event)]

    def folder(self, event):
        return self.pipeline.own.jobs / self.jobs(event)[-1].directory

    def pids(self, event, job=1):
        """The processes of an event's first or later job, once it runs."""
        wait_for(lambda: len(self.jobs(event)) == job and self.analysis(event).state == "running")
        wait_for((path := self.folder(event) / "pids").exists)
        return [int(pid) for pid in path.read_text().split()]

    def release(self, event):
        (self.home / event).touch()

    def finish(self, event, *endings):
        """Let it end. It must succeed, after just these jobs, with the values of the last."""
        self.release(event)
        analysis = wait_for(lambda: (row := self.analysis(event)) and row.ended_us and row)
        assert (analysis.state, analysis.reason) == ("succeeded", None)
        assert not endings or self.endings(event) == list(endings)
        assert json.loads(analysis.result_values) == {"folder": str(self.folder(event))}

    def processes(self):
        """All that gated jobs have started."""
        lists = self.pipeline.own.jobs.glob("*/*/pids")
        return [int(pid) for path in lists for pid in path.read_text().split()]

    def strays(self):
        """Workers, forkers and `srun`s: their commands name the pipeline's folder."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if str(self.home) in process.cmdline():
                    found.append(process)
        return found
