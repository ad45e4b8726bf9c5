"""What is particular to Slurm: its settings, its limits and its failures."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from rtapipe.tasks import slurm
from rtapipe.tasks.batch import SQUEUE_EVERY_S
from tests.support import wait_for
from tests.tasks.support import GATED, NOTHING, all_dead, all_stopped
from tests.tasks.test_workers import MANAGER

both = pytest.mark.parametrize("bench", ["slurm", "sbatch"], indirect=True)
warm = pytest.mark.parametrize("bench", ["slurm"], indirect=True)
batch = pytest.mark.parametrize("bench", ["sbatch"], indirect=True)


@both
def test_a_queue_picks_its_partition_reservation_and_account(bench, cluster, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", "999999")  # as when the manager is itself a Slurm job
    reservation = "ReservationName=night", "StartTime=now", "Duration=5", "Users=root", "Nodes=n2"
    assert cluster.ask("scontrol", "create", "reservation", "PartitionName=high", *reservation)
    bench.start(partition="high", reservation="night", account="grb")
    seen = bench.result(bench.submit("import os\ndef run(job): return dict(os.environ)")).values
    bench.manager.close()
    wait_for(lambda: cluster.ask("scontrol", "delete", reservation[0]) is not None)
    names = "PARTITION", "RESERVATION", "ACCOUNT"
    assert [seen[f"SLURM_JOB_{name}"] for name in names] == ["high", "night", "grb"]


@both
def test_a_wrong_partition_ends_the_task_and_says_why(bench):
    bench.start(partition="nowhere")
    report = bench.end(bench.submit(NOTHING))
    assert report.ending == "lost"
    assert "invalid partition" in report.reason.lower()


@both
def test_a_node_that_cannot_start_our_python_ends_the_task_and_says_why(bench, monkeypatch):
    monkeypatch.setenv("RTAPIPE_LAUNCHER", "sh -c 'echo a broken image >&2; exit 255'")
    report = bench.end(bench.submit(NOTHING))
    assert report.ending == "lost"
    assert "a broken image" in report.reason


@both
def test_a_job_that_can_never_run_is_not_left_pending(bench, cluster):
    cluster.ask("scontrol", "update", "PartitionName=high", "MaxTime=60")
    try:
        bench.start(partition="high")
        report = bench.end(bench.submit(NOTHING, timeout_s=7200))
        bench.manager.close()
    finally:
        cluster.ask("scontrol", "update", "PartitionName=high", "MaxTime=UNLIMITED")
    assert report.ending == "lost"
    assert report.reason.endswith(("PartitionTimeLimit", "PartitionConfig"))  # Slurm says either
    wait_for(lambda: not cluster.jobs())


@warm
def test_workers_share_the_tasks_and_the_least_urgent_yields(bench):
    bench.start(slots=2, workers=2)
    tasks = [bench.submit(GATED, priority=priority) for priority in (5, 1)]
    wait_for(
        lambda: (
            len(
                {
                    bench.reports[task.directory][-1].slurm_id
                    for task in tasks
                    if bench.states(task)[-1:] == ["running"]
                }
            )
            == 2
        )
    )
    assert bench.result(bench.submit(NOTHING, priority=3)).succeeded
    list(map(bench.release, tasks))
    assert all(bench.result(task).succeeded for task in tasks)
    assert [bench.states(task).count("suspended") for task in tasks] == [0, 1]


@warm
def test_an_allocation_is_renewed_and_the_old_one_finishes_its_job(bench, cluster):
    bench.start(slots=1, allocation_s=6)
    long = bench.submit(GATED)
    bench.pids(long)
    waiting = bench.submit(NOTHING)
    assert bench.result(waiting).succeeded
    bench.release(long)
    assert bench.result(long).succeeded
    assert bench.end(long).slurm_id != bench.end(waiting).slurm_id
    wait_for(lambda: bench.end(long).slurm_id not in cluster.jobs())


@warm
def test_a_killed_manager_leaves_no_pending_allocation(bench, cluster):
    assert cluster.ask("sbatch", "-N2", "--exclusive", "-o/dev/null", "--wrap=sleep 600")
    wait_for(lambda: "RUNNING" in cluster.jobs().values())
    command = [sys.executable, "-P", "-c", MANAGER, "slurm", bench.home, bench.home]
    with subprocess.Popen(command) as manager:
        try:
            wait_for(lambda: "PENDING" in cluster.jobs().values())
        finally:
            manager.kill()
    wait_for(lambda: "PENDING" not in cluster.jobs().values())


@both
def test_a_job_cancelled_in_slurm_is_lost(bench, cluster):
    task = bench.submit(GATED)
    pids = bench.pids(task)
    cluster.ask("scancel", bench.reports[task.directory][-1].slurm_id)
    assert bench.end(task).ending == "lost"
    assert bench.result(bench.submit(NOTHING)).succeeded
    wait_for(lambda: all_dead(pids), timeout=20)


@both
def test_a_dead_node_loses_its_job_and_work_goes_on_elsewhere(bench, cluster):
    task = bench.submit(GATED)
    pids = bench.pids(task)
    node = bench.reports[task.directory][-1].host
    cluster.stop(node)
    cluster.ask("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=test")
    assert bench.end(task).ending == "lost"
    again = bench.submit(NOTHING)
    assert bench.result(again).succeeded
    assert bench.end(again).host != node
    cluster.start(node)
    wait_for(lambda: all_dead(pids))


@both
def test_results_arrive_while_the_controller_is_down(bench, cluster):
    task = bench.submit(GATED)
    bench.pids(task)
    saved = cluster.home / "state" / "job_state"
    wait_for(lambda: saved.exists() and str(bench.home).encode() in saved.read_bytes())
    cluster.stop("slurmctld")
    during = bench.submit(NOTHING)
    if bench.mode == "slurm":
        assert bench.result(during).succeeded
    else:
        wait_for(lambda: bench.reports[during.directory])
        assert "Unable to contact" in bench.reports[during.directory][0].reason
    bench.release(task)
    assert bench.result(task).succeeded
    cluster.start("slurmctld")
    assert bench.result(during).succeeded


@batch
def test_a_submission_that_timed_out_runs_once(bench, cluster):
    with cluster.frozen("slurmctld"):
        task = bench.submit("def run(job): print('ran')")
        wait_for(lambda: bench.reports[task.directory])
        assert "timed out" in bench.reports[task.directory][0].reason
    assert bench.result(task).succeeded
    wait_for(lambda: not cluster.jobs())
    assert Path(task.directory, "job.log").read_text() == "ran\n"


@batch
def test_a_new_manager_adopts_running_and_finished_jobs(bench):
    bench.start(slots=3)
    running, finished, doomed = tasks = [bench.submit(GATED) for _ in range(3)]
    held = bench.submit(NOTHING)
    pids = list(map(bench.pids, tasks))[-1]
    bench.manager.close()
    assert bench.end(held).ending == "cancelled"
    bench.release(finished)
    wait_for(Path(finished.directory, "result.json").exists)
    bench.reports.clear()
    bench.start()
    for task in tasks:
        bench.manager.adopt(task, bench.hear)
    bench.manager.cancel(doomed.directory)
    assert bench.end(doomed).ending == "cancelled"
    assert bench.result(finished).succeeded
    assert bench.states(running) == ["running"]
    bench.release(running)
    assert bench.result(running).succeeded
    wait_for(lambda: all_dead(pids), timeout=20)


@batch
def test_slurm_is_asked_about_all_jobs_at_once_at_a_bounded_rate(bench, monkeypatch):
    calls, spy = bench.home / "calls", bench.home / "squeue"
    spy.write_text(f'#!/bin/sh\necho >> {calls}\nexec {shutil.which("squeue")} "$@"\n')
    spy.chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", f"{bench.home}{os.pathsep}{os.environ['PATH']}")
        patch.setenv("SQUEUE_PARTITION", "high")  # would hide every job
        began = time.monotonic()
        bench.start(slots=8)
        tasks = [bench.submit(GATED) for _ in range(8)]
        wait_for(lambda: calls.exists() and len(calls.read_text()) >= 4)
        list(map(bench.release, tasks))
        assert all(bench.result(task).succeeded for task in tasks)
        assert len(calls.read_text()) <= 1 + (time.monotonic() - began) / SQUEUE_EVERY_S


@warm
def test_a_worker_that_slurm_has_suspended_is_not_taken_for_frozen(bench, cluster, monkeypatch):
    monkeypatch.setattr("rtapipe.tasks.pool.PING_EVERY_S", 0.3)
    task = bench.submit(GATED)
    pids = bench.pids(task)
    allocation, asked, our_jobs = bench.reports[task.directory][-1].slurm_id, [], slurm.our_jobs
    monkeypatch.setattr(slurm, "our_jobs", lambda: (our_jobs(), asked.append(1))[0])
    cluster.ask("scontrol", "suspend", allocation)
    wait_for(lambda: all_stopped(pids) and asked)
    cluster.ask("scontrol", "resume", allocation)
    bench.release(task)
    assert bench.result(task).succeeded
