import doctest
import re
from pathlib import Path

from rtapipe.alerts import missions

PAGE = Path(__file__).parents[2] / "docs/notices.md"


def test_examples_run():
    failed, attempted = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert attempted and not failed


def test_the_names_for_filters_are_real_and_in_order():
    section = PAGE.read_text().partition("## Names for filters")[2].partition("\n## ")[0]
    rows = [re.findall(r"`(.+?)`", line) for line in section.splitlines() if line.startswith("| ")]
    assert len(rows) > 10
    for instrument, *notice_types in rows[1:]:
        kinds = [missions.kind_named(instrument, name) for name in notice_types]
        assert set(kinds) <= set(missions.PACKET_TYPES.values())
        assert kinds == sorted(kinds, key=lambda kind: kind.precedence)
