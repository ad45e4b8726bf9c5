import doctest
import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]


def check_examples_in(page):
    outcome = doctest.testfile(str(ROOT / "docs" / page), module_relative=False)
    assert outcome.attempted and not outcome.failed


def test_the_manual():
    check_examples_in("streams.md")


def test_the_counter(capsys):
    runpy.run_path(ROOT / "examples" / "counter.py")
    assert capsys.readouterr().out == "1\n2\n3\n4\n5\n"
