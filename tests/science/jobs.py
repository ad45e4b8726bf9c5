"""Running a built-in tool on files, as a pipeline would."""

import json
import tempfile
from pathlib import Path

from rtapipe import times
from rtapipe.job import InputSpec
from rtapipe.job.testing import run_wrapper
from rtapipe.science import span_of

T0 = times.parse("2024-03-15T10:00:00")


def at(seconds, origin=T0):
    return origin + times.micros(seconds)


def seconds(iso, origin=T0):
    return (times.parse(iso) - origin) / times.SECOND


def expected(folder):
    return json.loads((folder / "expected.json").read_text())


def run_tool(tool, folder, *files, span=None, lookback_s=0, fields=(), check=True, **parameters):
    """Each file is a data type named after it, cut to the window and its look-back."""
    spans = [span_of(file) for file in files] if span is None else []
    start, stop = span or (min(s[0] for s in spans), max(s[1] for s in spans))
    inputs = [InputSpec(file.stem, str(file), at(-lookback_s, start), stop) for file in files]
    directory = Path(tempfile.mkdtemp(dir=folder)) if (folder / "run.xml").exists() else folder
    return run_wrapper(
        tool,
        directory,
        tstart=times.iso(start),
        tstop=times.iso(stop),
        parameters=parameters,
        check=check,
        **{"inputs": inputs, **dict(fields)},
    )
