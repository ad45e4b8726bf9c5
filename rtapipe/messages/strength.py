"""How strong a detection is, in words that say which figure is meant."""

import math
from collections.abc import Iterator
from typing import Any

from rtapipe import times
from rtapipe.model import Row


def describe(detection: Row, values: dict[str, Any]) -> str | None:
    """`values` are those of the analysis that made it. Only they can tell of trials."""
    entries, sigma = list(_entries(values)), detection.significance
    if sigma is None:
        time = times.iso(detection.start_us)
        for entry in entries:
            if entry.get("time") == time and isinstance(snr := entry.get("snr"), int | float):
                return f"a signal-to-noise ratio of {snr:.1f}"
        return None
    for entry in entries:
        after, before = entry.get("post_trials_significance"), entry.get("significance")
        if isinstance(after, int | float) and math.isclose(after, sigma):
            aside = f" ({before:.1f} before)" if isinstance(before, int | float) else ""
            return f"{sigma:.1f} sigma after trials{aside}"
    return f"{round(sigma, 1):g} sigma"


def _entries(value: Any) -> Iterator[dict[str, Any]]:
    """A result, and each finding that it lists."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        yield from _entries(each)
