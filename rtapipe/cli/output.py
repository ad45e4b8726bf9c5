"""Printing, for people and for programs. Outside text stays text: no markup is read in it."""

import json
import sys
import textwrap
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rtapipe import times

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON alone.")]

_GAP = "   "
_CONTROL_CHARACTERS = {code: "?" for code in (*range(32), *range(127, 160)) if code != 10}
_CONTROL_CHARACTERS[9] = "    "


def print_json(value: Any) -> None:
    """An iterator is printed as a list, with an item on each line."""
    if not isinstance(value, Iterator):
        print(json.dumps(value, indent=2, default=_plain))
        return
    items, lead = map(json.JSONEncoder(default=_plain, check_circular=False).encode, value), ""
    print("[", end="")
    while page := list(islice(items, 1000)):
        print(lead + ",\n ".join(page), end="")
        lead = ",\n "
    print("]")


def _plain(value: Any) -> Any:
    if isinstance(value, datetime):
        if value.tzinfo is not UTC:
            value = times.to_datetime(times.parse(value))
        return value.isoformat("T", "microseconds")[:-6] + "Z"
    if names := getattr(value, "__dataclass_fields__", None):
        return {name: getattr(value, name) for name in names}
    if isinstance(value, Decimal):  # a server's SUM or AVG
        return int(value) if value == int(value) else float(value)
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
    text = str(value)
    return text if text.isprintable() else text.translate(_CONTROL_CHARACTERS)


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
    """On a narrow screen cells are folded or, if words would break, rows become records."""
    screen, texts = console(), [list(map(cell, row)) for row in rows]
    by_column = list(zip(columns, *texts, strict=False))

    def fits(widths: Sequence[int]) -> bool:
        return sum(widths) + len(_GAP) * (len(widths) - 1) <= screen.width

    widths = [max(map(width_of, column)) for column in by_column]
    has_breaks = any("\n" in "".join(column) for column in by_column)
    if not has_breaks and (fits(widths) or not screen.is_terminal):
        # Rich takes half a millisecond for a row.
        if any(columns):
            print_header(columns, widths)
        sys.stdout.writelines(aligned(row, widths) + "\n" for row in texts)
    elif not all(columns) or fits([max(map(len, " ".join(c).split())) for c in by_column]):
        screen.print(table(columns, texts))
    else:
        for count, row in enumerate(texts):
            print(end="\n" if count else "")
            print_facts(list(zip(columns, row, strict=True)))


def width_of(text: str) -> int:
    """The columns that it takes on a screen."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def aligned(cells: Sequence[str], widths: Iterable[int], gap: str = _GAP) -> str:
    return gap.join(
        [text + " " * (width - width_of(text)) for text, width in zip(cells, widths, strict=True)]
    ).rstrip()


def print_header(columns: Sequence[str], widths: Collection[int], gap: str = _GAP) -> None:
    rule = "-" if console().options.ascii_only else "─"
    print_line(aligned(columns, widths, gap), "bold")
    print_line(gap.join(rule * width for width in widths), "dim")


def print_line(text: str, style: str | None = None) -> None:
    if style:
        console().print(text, style=style, soft_wrap=True)
    else:
        print(text)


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
        print_line(wrapper.fill(line), style)
        lead = indent
