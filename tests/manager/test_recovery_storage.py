"""Recovery from a database server that dies and from disks that fill up."""

import contextlib
import subprocess

import pytest

from tests.servers import PASSWORD, Server
from tests.support import missing, wait_for
from tests.tasks.site import Site


@pytest.fixture
def small_disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True).returncode:
        missing("mounting a small file system needs root")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@contextlib.contextmanager
def full(folder):
    with (folder / "ballast").open("wb", buffering=0) as ballast:
        with pytest.raises(OSError, match="No space left"):
            for _ in range(10_000):
                ballast.write(bytes(4096))
        try:
            yield
        finally:
            ballast.truncate(0)


def test_jobs_run_on_while_the_database_server_is_dead(tmp_path, monkeypatch):
    monkeypatch.setenv("RTAPIPE_DB_PASSWORD", PASSWORD)
    with Server("mariadb") as server, Site(tmp_path, database=server.new_database()) as site:
        site.start()
        for event in "abc":  # one more than there are slots
            site.alert(event)
        site.pids("a"), site.pids("b"), wait_for(lambda: site.jobs("c"))
        results = [site.folder(event) / "result.json" for event in "ac"]
        server.kill()
        site.release("a"), site.release("c")
        wait_for(lambda: all(path.exists() for path in results) and "trying again" in site.log())
        server.start()
        site.reconnect()
        site.alert("d")
        for event in "abcd":
            site.finish(event, "exited")


def test_a_manager_waits_for_a_database_server_that_is_not_up_yet(tmp_path, monkeypatch):
    monkeypatch.setenv("RTAPIPE_DB_PASSWORD", PASSWORD)
    with Server("mariadb") as server, Site(tmp_path, database=server.new_database()) as site:
        site.alert("a")
        server.kill()
        site.start()
        wait_for(lambda: "trying again" in site.log())
        server.start()
        site.reconnect()
        site.finish("a", "exited")


def test_a_full_disk_for_jobs_is_a_loss_that_is_retried(tmp_path, small_disk):
    with Site(tmp_path, settings='jobs = "disk/jobs"') as site:
        site.db.execute("UPDATE analysis_type SET max_attempts = 9")
        site.start()
        site.alert("a")
        site.pids("a")
        with full(small_disk):
            site.release("a")  # cannot write its result
            site.alert("b")  # cannot get a folder
            wait_for(lambda: any(site.endings("a")) and any(site.endings("b")))
        for event in "ab":
            site.finish(event)
            first = site.jobs(event)[0]
            assert first.ending == "lost"
            assert "No space left" in first.error


def test_a_full_disk_for_the_database_loses_no_result(tmp_path, small_disk):
    with Site(tmp_path, database="disk/rtapipe.db") as site:
        site.start()
        site.alert("a")
        site.pids("a")
        site.db.run("PRAGMA wal_checkpoint(TRUNCATE)")  # or its log would have room to spare
        with full(small_disk):
            site.release("a")
            wait_for(lambda: "disk is full" in site.log())
            assert site.analysis("a").state == "running"
        site.alert("b")
        site.finish("a", "exited")
        site.finish("b", "exited")
        assert site.db.value("PRAGMA integrity_check") == "ok"
