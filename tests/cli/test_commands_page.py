import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_session_on_the_page_is_real(data, tmp_path):
    shutil.copy(ROOT / "examples/follow_up.sql", tmp_path)
    for name in ("alerts/voevent/gw170817_lvc_initial.xml", "grb/glg_tte_n5_bn170817529_v00.fit"):
        (tmp_path / Path(name).name).symlink_to(data / name)
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs/commands.md").read_text(), re.DOTALL)
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks), re.MULTILINE)
    assert len(steps) > 10
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for command, shown in steps:
        done = subprocess.run(
            f"{command} 2>&1",
            shell=True,
            cwd=tmp_path,
            env=environment,
            text=True,
            capture_output=True,
        )
        assert doctest.OutputChecker().check_output(shown, done.stdout, doctest.ELLIPSIS), (
            done.stdout
        )
        assert bool(done.returncode) == ("rtapipe: " in shown), command
