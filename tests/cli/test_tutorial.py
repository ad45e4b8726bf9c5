"""The main tutorial, in a folder whose name has a space and an accent."""

import mailbox
import shutil

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Mailbox

from rtapipe.client import Pipeline
from tests.cli.pages import ROOT, follow
from tests.servers import PASSWORD
from tests.slurm_cluster import slurm_cluster, why_not
from tests.support import free_port, missing

PAGE = (ROOT / "docs/tutorial.md").read_text("utf-8")
ON_ONE_HOST, _, ON_A_CLUSTER = PAGE.partition("## 5. ")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """After the steps on one host, with the mail that they sent in `../mail`."""
    folder = tmp_path_factory.mktemp("tutorial") / "Télescope à neutrinos"
    shutil.copytree(ROOT / "examples/neutrinos", folder)
    server = Controller(Mailbox(folder.with_name("mail")), "127.0.0.1", free_port())
    server.start()
    try:
        assert follow(ON_ONE_HOST.replace("localhost:25", f"127.0.0.1:{server.port}"), folder) > 10
    finally:
        server.stop()
    return folder


def test_on_one_host(folder):
    assert (folder / "setup.sql").read_text() in PAGE
    (mail,) = mailbox.Maildir(folder.with_name("mail"))
    assert mail["To"] == "team@example.org" and "20240301T000112-1" in mail["Subject"]


def test_on_mariadb_and_slurm(folder, mariadb, monkeypatch):
    if reason := why_not():
        missing(reason)
    steps = ON_A_CLUSTER.replace("mariadb://rta@db.example.org/rta", mariadb.new_database())
    with slurm_cluster():
        assert follow(steps.replace("your password", PASSWORD), folder) > 5
    monkeypatch.setenv("RTAPIPE_DB_PASSWORD", PASSWORD)
    with Pipeline.open(folder / "rtapipe.toml") as pipeline:
        (hunch,) = pipeline.results(trigger_id="hunch")
        assert pipeline.db.dialect == "mysql" and pipeline.details(hunch.id).jobs[0].slurm_id
