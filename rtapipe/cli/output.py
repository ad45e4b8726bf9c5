"""Printing, for people and for programs. Outside text stays text: no markup is read in it."""

import dataclasses
import json
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rtapipe import times

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON alone.")]

_CONTROL_CHARACTERS = {code: "?" for code in (*range(32), *range(127, 160)) if code != 10}
_CONTROL_CHARACTERS[9] = "    "


def print_json(value: Any) -> None:
    """An iterator is printed as a list, an item at a time."""
    if not isinstance(value, Iterator):
        print(json.dumps(value, indent=2, default=_plain))
        return
    print("[", end="")
    for count, item in enumerate(value):
        print(",\n " if count else "", json.dumps(item, default=_plain), sep="", end="")
    print("]")


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, datetime):
        return times.iso(times.parse(value))
    return value.hex() if isinstance(value, bytes) else str(value)


def console() -> "Console":
    from rich.console import Console

    screen = Console(markup=False, highlight=False, emoji=False)
    if not screen.is_terminal:
        screen.width = 200
    return screen


def cell(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, datetime):
        return value.isoformat(" ", "milliseconds")[:23].removesuffix(".000")
    if isinstance(value, float):
        return f"{value:.5g}" if abs(value) < 1e4 else f"{value:.14g}"
    return str(value).translate(_CONTROL_CHARACTERS)


def table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> "Table":
    from rich import box
    from rich.table import Table

    result = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(columns))
    for column in columns:
        result.add_column(column, overflow="fold")
    for row in rows:
        result.add_row(*map(cell, row))
    return result


def print_table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Rows whose words cannot stand side by side are printed as records, one under another."""
    screen, texts = console(), [list(map(cell, row)) for row in rows]
    widths = [
        max(map(len, " ".join(column).split()), default=0)
        for column in zip(columns, *texts, strict=False)
    ]
    if not (all(columns) and texts) or sum(widths) + 3 * (len(widths) - 1) <= screen.width:
        screen.print(table(columns, texts))
        return
    for count, row in enumerate(texts):
        print(end="\n" if count else "")
        print_facts(list(zip(columns, row, strict=True)))


def print_facts(facts: Sequence[tuple[str, Any]], indent: str = "") -> None:
    """Each value beside its name. A path or a time is never broken."""
    width = max((len(name) for name, _ in facts), default=0)
    for name, value in facts:
        print_paragraph(cell(value) or "-", f"{indent}{cell(name):{width}}  ")


def print_paragraph(text: str, lead: str = "", style: str | None = None) -> None:
    """On a terminal it is wrapped, under the end of `lead`; in a pipe it stays one line."""
    screen = console()
    for line in cell(text).splitlines():
        width = screen.width if screen.is_terminal else len(lead + line)
        indent = " " * len(lead)
        wrapper = textwrap.TextWrapper(
            max(width, 1), lead, indent, break_long_words=False, break_on_hyphens=False
        )
        screen.print(wrapper.fill(line), style=style, soft_wrap=True)
        lead = indent
