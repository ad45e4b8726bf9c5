"""A real Slurm of two nodes on this host, for tests and benchmarks. It needs root.

    with slurm_cluster() as cluster:
        subprocess.run(["sinfo"])  # SLURM_CONF is set while the block runs

Jobs in the partition `high` suspend those in `low`. There is no accounting, as at many sites.
The node `n2` has more memory, and two make-believe GPUs.
"""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

PROGRAMS = ("munged", "mungekey", "slurmctld", "slurmd", "sbatch", "srun")
NODES = ("n1", "n2")

CONFIGURATION = """\
ClusterName=rtapipe
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={home}/munge.sock
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/%n
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1
PreemptType=preempt/partition_prio
PreemptMode=SUSPEND,GANG
ReturnToService=2
KillWait=2
MessageTimeout={message_timeout_s}
NodeName=n1 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[1]} CPUs={cpus} RealMemory=4000
NodeName=n2 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[2]} CPUs={cpus} RealMemory=8000 \
 Gres=gpu:2
GresTypes=gpu
PartitionName=low Nodes=n[1-2] PriorityTier=1 Default=YES
PartitionName=high Nodes=n[1-2] PriorityTier=10 PreemptMode=OFF
"""


def why_not():
    """What keeps this machine from running the cluster, or None."""
    if os.geteuid() != 0:
        return "the test cluster of Slurm needs root"
    return next((f"{name} is not on PATH" for name in PROGRAMS if not shutil.which(name)), None)


class Cluster:
    """Its daemons are named `munged`, `slurmctld`, `n1` and `n2`."""

    def __init__(self, home):
        self.home = home
        self.daemons = {}

    def start(self, name):
        if name == "munged":
            command = ["munged", "-F", "-S", f"{self.home}/munge.sock"]
            command += [
                f"--{kind}-file={self.home}/munge.{kind}" for kind in ("key", "pid", "seed")
            ]
        else:
            command = ["slurmctld", "-D"] if name == "slurmctld" else ["slurmd", "-D", "-N", name]
        with (self.home / f"{name}.log").open("ab") as log:
            self.daemons[name] = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=self.home
            )

    def stop(self, name, number=signal.SIGKILL):
        daemon = self.daemons.pop(name)
        daemon.send_signal(number)
        daemon.wait()

    @contextlib.contextmanager
    def frozen(self, name):
        self.daemons[name].send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.daemons[name].send_signal(signal.SIGCONT)

    def ask(self, *command):
        """A command's output, or None if it failed."""
        done = subprocess.run(command, capture_output=True, text=True)
        return None if done.returncode else done.stdout.strip()

    def jobs(self):
        """The states of the jobs that have not ended, by id."""
        lines = self.wait_until(
            lambda: (out := self.ask("squeue", "-ho%i %T")) is not None and [out]
        )
        return dict(line.split() for line in lines[0].splitlines())

    def wait_until(self, condition, timeout_s=90):
        deadline = time.monotonic() + timeout_s
        while not (value := condition()):
            if time.monotonic() > deadline:
                logs = (
                    f"{log.name}:\n{log.read_text()[-1500:]}" for log in self.home.glob("*.log")
                )
                raise TimeoutError("Slurm did not get there.\n" + "\n".join(logs))
            time.sleep(0.05)
        return value

    def reset(self):
        """Start whichever daemons are missing, end all jobs, and wait for two idle nodes."""
        for name in ("slurmctld", *NODES):
            if name not in self.daemons:
                self.start(name)
        self.wait_until(self._is_idle)

    def _is_idle(self):
        if jobs := self.jobs():
            self.ask("scancel", *jobs)
        states = self.ask("sinfo", "-h", "-plow", "-o%D %t") or ""
        if "down" in states or "drain" in states:
            self.ask("scontrol", "update", "NodeName=n[1-2]", "State=RESUME")
        return not jobs and states == "2 idle"


def _free_ports(count):
    with contextlib.ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


@contextlib.contextmanager
def slurm_cluster(cpus=4, message_timeout_s=10):
    """Two nodes of `cpus` each. A call to a dead controller blocks for `message_timeout_s`."""
    home = Path(tempfile.mkdtemp(prefix="slurm-"))
    home.chmod(0o755)  # munged refuses a socket that not everyone can reach
    for name in ("state", *NODES):
        (home / name).mkdir()
    host = socket.gethostname().partition(".")[0]
    text = CONFIGURATION.format(
        home=home, host=host, ports=_free_ports(3), cpus=cpus, message_timeout_s=message_timeout_s
    )
    (home / "slurm.conf").write_text(text)
    gpus = [f"NodeName=n2 Name=gpu File=/dev/{device}\n" for device in ("null", "zero")]
    (home / "gres.conf").write_text("".join(gpus))
    before = os.environ.get("SLURM_CONF")
    os.environ["SLURM_CONF"] = str(home / "slurm.conf")
    cluster = Cluster(home)
    try:
        subprocess.run(["mungekey", "-c", "-k", home / "munge.key"], check=True)
        cluster.start("munged")
        cluster.wait_until((home / "munge.sock").exists)
        cluster.reset()
        try:
            yield cluster
        finally:
            cluster.reset()  # jobs would outlive their slurmd
    finally:
        for name in reversed(list(cluster.daemons)):
            cluster.stop(name, signal.SIGTERM)
        if before is None:
            del os.environ["SLURM_CONF"]
        else:
            os.environ["SLURM_CONF"] = before
        shutil.rmtree(home)
