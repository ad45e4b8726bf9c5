"""A demonstration's steps and findings, for a terminal."""

import csv
import math
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console, Group, RenderableType
from rich.panel import Panel
from rich.text import Text

from rtapipe import times
from rtapipe.cli.output import table

_WIDTH, _HEIGHT = 64, 8
_BEFORE_S, _AFTER_S = 6, 10


def step(screen: Console, heading: str, text: str) -> None:
    screen.print(Text.assemble((f"{heading:<10}", "bold cyan"), text), soft_wrap=True)


def finding(
    screen: Console, title: str, facts: Sequence[tuple[str, str]], *above: RenderableType
) -> None:
    panel = Panel(
        Group(*above, table(["", ""], facts)),
        title=Text(title, "bold green"),
        subtitle=Text("SIMULATED DATA", "bold yellow"),
        border_style="green",
        padding=(1, 2),
        expand=False,
    )
    screen.print("", panel)


def light_curve(screen: Console, path: Path, zero: int) -> Text:
    """The counts that `rate_search` wrote, over all detectors, as columns around an instant."""
    counts, background, exposure = ([0.0] * _WIDTH for _ in range(3))
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    detectors = len({row["detector"] for row in rows})
    for row in rows:
        seconds = (times.parse(row["start"]) - zero) / times.SECOND
        if 0 <= (column := _column(seconds)) < _WIDTH:
            counts[column] += float(row["counts"])
            background[column] += float(row["background"])
            exposure[column] += float(row["exposure_s"]) / detectors
    rates = [n / s if s else 0.0 for n, s in zip(counts, exposure, strict=True)]
    loud = [n - b > 3 * math.sqrt(b) for n, b in zip(counts, background, strict=True)]
    blocks = " ....####" if screen.options.ascii_only else " ▁▂▃▄▅▆▇█"
    top, chart = max(rates), Text(no_wrap=True, overflow="crop")
    chart.append("counts/s\n", "dim")
    for level in reversed(range(_HEIGHT)):
        label = f"{top * (level + 1) / _HEIGHT:,.0f}" if level % 2 else ""
        chart.append(f"{label:>7} ", "dim")
        for rate, is_loud in zip(rates, loud, strict=True):
            eighths = min(max(round(8 * (_HEIGHT * rate / top - level)), 0), 8)
            chart.append(blocks[eighths], "bright_yellow" if is_loud else "blue")
        chart.append("\n")
    axis = ""
    for seconds in range(-4, _AFTER_S, 4):
        axis = axis.ljust(8 + _column(seconds)) + (f"{seconds:+} s" if seconds else "^ alert")
    return chart.append(f"{axis}\n", "dim")


def _column(seconds: float) -> int:
    return math.floor(_WIDTH * (seconds + _BEFORE_S) / (_BEFORE_S + _AFTER_S))
