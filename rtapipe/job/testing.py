"""Test a wrapper under pytest, with no database. It runs just as it would in a pipeline."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from rtapipe import times
from rtapipe.job import InputSpec, Job, JobSpec, ParentSpec, Result, Tool, prepare, run_folder
from rtapipe.job.loading import Wrapper

File = str | os.PathLike[str]


def run_wrapper(
    wrapper: File | Callable[[Job], Any],
    directory: File,
    *,
    tstart: str | datetime = "2020-01-01T00:00:00",
    tstop: str | datetime | None = None,
    inputs: Mapping[str, File] | Sequence[InputSpec] = (),
    parents: Sequence[Mapping[str, Any] | ParentSpec] = (),
    check: bool = True,
    **fields: Any,
) -> Result:
    """Run a function, a file or a wrapper's name as a job in `directory`.

    The window is 100 s long unless `tstop` is given. `inputs` maps each data type to a file that
    covers it, `parents` lists the values of earlier analyses, and `fields` are those of `JobSpec`,
    such as `parameters` and `ra_deg`. With `check`, a failed job fails the test.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     run_wrapper(lambda job: {"length": job.tstop - job.tstart}, folder).values
    {'length': 100.0}
    """
    __tracebackhide__ = True
    folder = str(Path(directory).absolute())
    start = times.parse(tstart)
    stop = start + 100 * times.SECOND if tstop is None else times.parse(tstop)
    if isinstance(inputs, Mapping):
        inputs = [
            InputSpec(name, str(Path(path).absolute()), start, stop)
            for name, path in inputs.items()
        ]
    earlier = [
        each if isinstance(each, ParentSpec) else ParentSpec(n, "parent", folder, each, start, stop)
        for n, each in enumerate(parents, 1)
    ]
    if callable(wrapper):
        loaded = Wrapper(wrapper, sys.modules[wrapper.__module__ or __name__], None)
        name = f"{wrapper.__module__}:{getattr(wrapper, '__name__', 'run')}"
    else:
        loaded, name = None, os.fspath(wrapper)
    tool = Tool("test", name, home=str(Path.cwd()))
    prepare(JobSpec(tool, start, stop, inputs=inputs, parents=earlier, **fields), folder)
    result = run_folder(folder, wrapper=loaded)
    if check and not result.succeeded:
        raise AssertionError(f"the job failed: {result.error}\n\n{result.traceback or ''}")
    return result
