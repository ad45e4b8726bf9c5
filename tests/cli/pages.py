"""Typing the commands of a page of the manual, and comparing what they print."""

import doctest
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def follow(text, folder):
    """Run the `console` blocks, add the `toml` blocks to the settings, and count the commands."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    count = 0
    for language, block in re.findall(r"```(console|toml)\n(.*?)```", text, re.DOTALL):
        if language == "toml":
            with (folder / "rtapipe.toml").open("a") as settings:
                settings.write(block)
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            count += 1
            if command.startswith("export "):
                environment.update([shlex.split(command)[1].split("=", 1)])
                continue
            done = subprocess.run(
                f"exec 2>&1; {command}",
                shell=True,
                cwd=folder,
                env=environment,
                text=True,
                stdout=subprocess.PIPE,
            )
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(shown, done.stdout, flags), done.stdout
            assert bool(done.returncode) == ("rtapipe: " in shown), (command, done.stdout)
    return count
