import doctest
import os
import re
import runpy
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from rtapipe.errors import ConfigurationError, InputError
from rtapipe.series import Plot, Series, Signal, WriteHDF5, WriteText, plot, read_hdf5
from rtapipe.stream import Graph
from tests.series.support import assert_matches, cut, everywhere, noise, series

ROOT = Path(__file__).parents[2]


@everywhere
def test_text_has_exact_times_and_nan_in_gaps(place, tmp_path):
    frame = series([[0.1, 2, 3], [4, 5, 1e-21]], 3, 3 * 1_126_259_446, holes=[(1, 1)])
    Graph(cut(frame, [2, 0], place), WriteText(tmp_path / "out.txt")).run()
    assert (tmp_path / "out.txt").read_text().splitlines() == [
        "1126259446.000000000 0.1 4.0",
        "1126259446.333333333 nan nan",
        "1126259446.666666666 3.0 1e-21",
    ]


def test_text_goes_to_standard_output_by_default(capsys):
    Graph(Signal(7, 2, 1, start_s=-0.5, dtype=int), WriteText()).run()
    assert capsys.readouterr().out == "-0.500000000 7\n0.000000000 7\n"


@everywhere
def test_hdf5_keeps_samples_time_and_gaps(place, tmp_path):
    frame = series(noise(2, 99, dtype="complex64"), Fraction(100, 3), 7, holes=[(8, 20), (90, 9)])
    frame.epoch = Fraction(1, 1000)
    Graph(cut(frame, [10, 0], place), WriteHDF5(tmp_path / "out.h5")).run()
    back = read_hdf5(tmp_path / "out.h5")
    assert (back.rate, back.start_s, back.gaps) == (frame.rate, frame.start_s, frame.gaps)
    assert_matches(back, frame.filled(), "complex64")
    assert np.isnan(back.data[:, back.gap_mask()]).all()


def test_hdf5_files_begin_at_boundaries(tmp_path):
    frame = series(noise(250), 10, start=85, holes=[(10, 20)])
    Graph(cut(frame, [120]), WriteHDF5(tmp_path / "x-{start}.h5", file_s=10)).run()
    parts = [read_hdf5(tmp_path / f"x-{start}.h5") for start in (8, 10, 20, 30)]
    assert_matches(Series.join(parts), frame.filled())


@pytest.mark.parametrize(
    ("retention", "left"), [({"keep": 2}, {"20", "30"}), ({"max_age_s": 999}, {"10", "20", "30"})]
)
def test_retention_adopts_an_earlier_runs_files_and_no_others(tmp_path, retention, left):
    for name in "0", "notes":
        (tmp_path / f"[x]{name}.h5").touch()
        os.utime(tmp_path / f"[x]{name}.h5", (0, 0))
    sink = WriteHDF5(tmp_path / "[x]{start}.h5", file_s=10, **retention)
    Graph(Signal(1, 4, 30, start_s=10), sink).run()
    assert {path.stem[3:] for path in tmp_path.iterdir()} == {"notes", *left}


def test_hdf5_mistakes_name_their_cause(tmp_path):
    with pytest.raises(ConfigurationError, match="go together"):
        WriteHDF5("x.h5", file_s=10)
    with pytest.raises(InputError, match="not a series"):
        read_hdf5(__file__)


def test_a_plot_breaks_its_lines_at_gaps():
    axes = plot(series(noise(2, 50), 10, 10_005, holes=[(10, 5)]))
    assert axes.get_xlabel() == "Time after 1000 s"
    assert len(axes.lines) == 2
    time, values = axes.lines[1].get_xydata().T
    np.testing.assert_allclose(time[np.isnan(values)], [1.5, 1.6, 1.7, 1.8, 1.9])


def test_the_plot_sink_writes_an_image(tmp_path):
    Graph(cut(series(noise(50, dtype="complex128")), [9], "torch"), Plot(tmp_path / "a.png")).run()
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_the_downsampling_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples" / "downsample.py"))
    fast, slow = np.loadtxt("sine_128.txt"), np.loadtxt("sine_64.txt")
    assert (len(fast), len(slow)) == (384, 192)
    np.testing.assert_allclose(slow[32:-32], fast[::2][32:-32], atol=3e-5)


def test_the_examples_in_the_manual_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "series.md").read_text()
    examples = "".join(re.findall(r"```pycon\n(.*?)```", page, re.DOTALL))
    results = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(examples, {}, "series.md", None, 0)
    )
    assert results.attempted > 10
    assert not results.failed
