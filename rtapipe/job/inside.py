"""Run by a container's own Python: the wrapper of the job in the current folder."""

import importlib.util
import sys
from pathlib import Path


def main() -> int:
    if importlib.util.find_spec("rtapipe") is None:  # running a wrapper needs no other library
        spec = importlib.util.spec_from_file_location("rtapipe", "/.rtapipe/__init__.py")
        assert spec
        sys.modules["rtapipe"] = importlib.util.module_from_spec(spec)
    from rtapipe.job.runner import run_wrapper

    return run_wrapper(str(Path.cwd()), None, None, lambda status: True)[1]


if __name__ == "__main__":
    sys.exit(main())
