"""What must hold at the end. Each check returns its breaches, for people."""

import json
import statistics
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from benchmarks.soak.mischief import Sample
from benchmarks.soak.scenario import BINS, Scenario
from rtapipe.model import Database

JUDGED_LIFE_S = 120  # a shorter one is mostly warming up
MOST_GROWTH = {"memory_mb": 2.0, "descriptors": 2, "children": 2}

# An internal event is named by when it was found, so events are told apart by time and place.
_CURRENT = """SELECT a.id, a.state, a.partial, a.result_values, a.analysis_type, a.observation,
        a.start_us, a.stop_us, a.ra_deg, e.time_us, e.ra_deg AS event_ra_deg
    FROM analysis a LEFT JOIN event e ON e.id = a.event_id
    WHERE a.is_current = 1 AND (e.id IS NULL OR e.is_retracted = 0)"""
_REPEATS = {
    "has two jobs that succeeded": """SELECT analysis_id FROM job
        WHERE ending = 'exited' AND error IS NULL GROUP BY analysis_id HAVING COUNT(*) > 1""",
    "has raised its detection twice": """SELECT analysis_id FROM detection
        GROUP BY analysis_id, start_us HAVING COUNT(*) > 1""",
}


class Outcome(NamedTuple):
    """What a database holds. How far a retracted event was analysed is a matter of timing."""

    results: dict[tuple[Any, ...], dict[str, int]]  # current and whole, by what they analyse
    retracted: set[str]
    unfinished: list[str]
    repeats: list[str]


def outcome(db: Database) -> Outcome:
    current = db.all(_CURRENT)
    results = {row[4:]: json.loads(row.result_values) for row in current if _is_final(row)}
    unfinished = [
        f"analysis {row.id} is {row.state}{', partial' if row.partial else ''}"
        for row in current
        if not _is_final(row)
    ]
    sql = "SELECT id FROM analysis WHERE state = 'failed' OR ended_us IS NULL"
    unfinished += [f"analysis {each} failed or never ended" for each in db.column(sql)]
    unfinished += db.column("SELECT reason FROM set_aside")
    copies = Counter(row[4:] for row in current if _is_final(row))
    repeats = [f"{key} has {count} current results" for key, count in copies.items() if count > 1]
    repeats += [f"analysis {n} {what}" for what, sql in _REPEATS.items() for n in db.column(sql)]
    retracted = db.column("SELECT trigger_id FROM event WHERE is_retracted = 1")
    return Outcome(results, set(retracted), unfinished, repeats)


def _is_final(analysis: Any) -> bool:
    return analysis.state == "succeeded" and not analysis.partial


def lost(scenario: Scenario, found: Outcome) -> list[str]:
    """Judged by the inputs alone, so that a fault of both runs shows too."""
    counts = [values["counts"] for key, values in found.results.items() if key[0] == "bin"]
    got = len(counts), sum(counts)
    wanted = BINS * len(scenario.counts), sum(scenario.counts.values())
    return found.unfinished + [f"bins and their counts are {got}, not {wanted}"] * (got != wanted)


def differences(found: Outcome, wanted: Outcome) -> list[str]:
    return [
        f"{key} gave {found.results.get(key)}, not {wanted.results.get(key)}"
        for key in found.results | wanted.results
        if found.results.get(key) != wanted.results.get(key)
    ] + [f"{each} is retracted in one run only" for each in found.retracted ^ wanted.retracted]


def messages(scenario: Scenario, mailbox: Mapping[str, int]) -> list[str]:
    """A crash may repeat a message."""
    missing = [f"{each} never came" for each in scenario.messages - mailbox.keys()]
    strange = mailbox.keys() - scenario.messages - scenario.overtaken
    return sorted(missing + [f"{each} should not have come" for each in strange])


def growth(lives: Iterable[tuple[str, list[Sample]]]) -> dict[str, dict[str, float]]:
    """Over each role's longest life, if that is long enough."""
    longest = dict(sorted(lives, key=lambda life: len(life[1])))
    grown = {}
    for role, samples in sorted(longest.items()):
        if (life_s := samples[-1].at_s - samples[0].at_s) >= JUDGED_LIFE_S:
            grown[role] = {"life_s": round(life_s), "size_mb": round(samples[-1].memory_mb, 1)}
            grown[role] |= {n: _rise([getattr(each, n) for each in samples]) for n in MOST_GROWTH}
    return grown


def _rise(values: list[float]) -> float:
    """From the second quarter's median to the last's lowest decile: a busy spell is no leak."""
    quarter = len(values) // 4
    usual = statistics.median(values[quarter : 2 * quarter])
    return round(sorted(values[-quarter:])[quarter // 10] - usual, 2)


def leaks(grown: Mapping[str, Mapping[str, float]]) -> list[str]:
    return [
        f"{role}: {name} grew by {figures[name]:g}"
        for role, figures in grown.items()
        for name, most in MOST_GROWTH.items()
        if figures[name] > most
    ]
