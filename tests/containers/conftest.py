"""The image of `containers/`, built on a Debian base that is made once for each machine."""

import os
import shutil
import ssl
import subprocess
from pathlib import Path

import pytest

from tests.support import missing, need_program, wait_for

ROOT = Path(__file__).parents[2]
CACHE = Path.home() / ".cache/rtapipe-ci"


def debian_base():
    base, complete = CACHE / "base", CACHE / "base.complete"
    if not complete.exists():
        shutil.rmtree(base, ignore_errors=True)
        base.mkdir(parents=True)
        command = [need_program("debootstrap"), "--variant=minbase", "bookworm", base]
        subprocess.run(command, check=True)
        # A user namespace cannot copy device nodes.
        subprocess.run(["find", base / "dev", "-type", "c", "-delete"], check=True)
        if authorities := ssl.get_default_verify_paths().cafile:  # trust what this host trusts
            shutil.copy(authorities, base / "etc/host-authorities.crt")
            (base / "etc/pip.conf").write_text("[global]\ncert = /etc/host-authorities.crt\n")
        complete.touch()
    return base


def run_with_all_users(*command):
    """In a user namespace, where root has every capability. Debian's packages need users."""
    waiting = ["unshare", "--user", "sh", "-c", 'read -r _ && exec "$@"', "-", *command]
    with subprocess.Popen(waiting, stdin=subprocess.PIPE, cwd=ROOT) as process:
        theirs = Path(f"/proc/{process.pid}")
        wait_for(lambda: (theirs / "ns/user").readlink() != Path("/proc/self/ns/user").readlink())
        for name in ("uid_map", "gid_map"):
            (theirs / name).write_text("0 0 65536")
        process.communicate(b"\n")
    assert process.returncode == 0


@pytest.fixture(scope="session")
def image(tmp_path_factory):
    """RTAPIPE_TEST_IMAGE names one that is built already."""
    folder = tmp_path_factory.mktemp("apptainer")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{CACHE}/apptainer/bin")
        for name in ("TMPDIR", "CACHEDIR", "CONFIGDIR"):
            patch.setenv(f"APPTAINER_{name}", str(folder))
        need_program("apptainer")
        if os.geteuid() != 0:
            missing("building a base image needs root")
        path = os.environ.get("RTAPIPE_TEST_IMAGE")
        if path is None:
            path = folder / "rtapipe.sif"
            base = "--build-arg=BOOTSTRAP=localimage", f"--build-arg=BASE={debian_base()}"
            quick = "--mksquashfs-args=-comp lz4"
            run_with_all_users("apptainer", "build", *base, quick, path, "containers/rtapipe.def")
        patch.setenv("APPTAINER_USERNS", "1")
        yield str(path)
    shutil.rmtree(folder)
