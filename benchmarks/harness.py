"""What the suites share: the shape of a figure, and environments that hold the peers."""

import hashlib
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("RTAPIPE_TEST_DATA", ROOT.parent / "shared" / "data"))
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "rtapipe-benchmarks"


@dataclass(frozen=True)
class Figure:
    """Seconds per unit of work, for rtapipe and for the peer's fastest option in the same run."""

    workload: str
    seconds: float
    peer: str | None = None
    peer_seconds: float | None = None
    note: str | None = None


def peer_python(*requirements: str) -> Path:
    """The interpreter of a virtual environment that holds these packages, made on first use."""
    home = CACHE / hashlib.sha256(" ".join(requirements).encode()).hexdigest()[:12]
    python = home / "bin" / "python"
    if not (home / "complete").exists():
        print(f"installing {' '.join(requirements)}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", home], check=True)
        install = [str(python), "-m", "pip", "install", "--quiet", *requirements]
        subprocess.run(install, check=True, stdout=sys.stderr)
        (home / "complete").touch()
    return python
