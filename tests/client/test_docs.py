import doctest
from pathlib import Path

from rtapipe.client import Pipeline

PAGE = Path(__file__).parents[2] / "docs/python.md"


def test_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert attempted and not failed


def test_every_action_is_described():
    actions = [name for name in dir(Pipeline) if not name.startswith("_")]
    assert [name for name in actions if f"{name}(" not in PAGE.read_text()] == []
