"""Each example of docs/rules.md gives the analyses that the page lists."""

import re
from pathlib import Path

import pytest

from rtapipe import times
from tests.logic.driver import Driver, seconds

PAGE = Path(__file__).parents[2] / "docs" / "rules.md"
BLOCK = re.compile(r"```(sql|text)\n(.*?)```", re.DOTALL)
OPENING, *SECTIONS = PAGE.read_text().split("\n### ")
EXAMPLES = {text.partition("\n")[0]: text for text in SECTIONS if BLOCK.search(text)}


def listing(rta):
    lines = []
    for a in sorted(rta.analyses(), key=lambda a: (a.job_id is None, a.job_id, a.id)):
        start, stop = (times.iso(each)[14:19] for each in (a.start_us, a.stop_us))
        notes = [
            "partial" if a.partial else None,
            a.trigger_id or a.observation,
            a.source_name,
            None if a.ra_deg is None else f"at {a.ra_deg:.1f}, {a.dec_deg:.1f}",
            None if a.emin is None else f"energy {a.emin:g} to {a.emax:g}",
        ]
        line = (
            f"{a.analysis_type:8} {start} to {stop}  {a.state:10} {'  '.join(filter(None, notes))}"
        )
        lines.append(line.rstrip() + "\n")
    return "".join(lines)


def listings(rta, section):
    """What the page says, and what is so."""
    rta.now = 3600
    for language, text in BLOCK.findall(OPENING + section):
        if language == "text":
            yield text, listing(rta)
            continue
        rta.pipeline.sql(text)
        for job in rta.settle():
            if job.analysis_type == "search":
                rta.end(job, alerts=[{"time": seconds(job.start) + 5}])
        rta.run()


@pytest.mark.parametrize("title", EXAMPLES)
def test_example(rta, title):
    said, found = zip(*listings(rta, EXAMPLES[title]), strict=True)
    assert found == said


def test_the_same_sql_runs_on_each_database(pipeline):
    [(said, found)] = listings(Driver(pipeline), EXAMPLES["Positions"])
    assert found == said
