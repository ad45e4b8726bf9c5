"""The schema reference: `python -m rtapipe.model.reference > docs/schema.md`."""

import re
from collections.abc import Iterator

import sqlalchemy as sa

from rtapipe.model.tables import GROUPS, configuration, inputs, tables_of
from rtapipe.model.views import VIEWS

_INTRODUCTION = """# Schema reference

The database is the pipeline's only state and its public interface, with the same tables on SQLite,
MariaDB and MySQL. You write the configuration and the inputs; the pipeline writes the rest, and
the [views](#views) read it for you. Names ignore case. Columns in **bold** are required.

`python -m rtapipe.model.reference > docs/schema.md` makes this page from `rtapipe/model/tables/`.
"""
_KINDS: dict[type, str] = {
    sa.Boolean: "flag",
    sa.Integer: "integer",
    sa.Double: "number",
    sa.LargeBinary: "bytes",
    sa.String: "text",
}
# What the pipeline writes has no foreign keys, since history outlives the configuration.
_LOOSE_LINKS = {
    "analysis_type": "analysis_type",
    "observation": "observation",
    "analysis_id": "analysis",
    "event_id": "event",
    "input_set_id": "input_set",
    "recipe": "recipe",
    "sky_map_id": "sky_map",
    "track_id": "track",
    "observation_id": "known_observation",
    "notification_id": "data_notification",
}


def page() -> str:
    return "\n".join([_INTRODUCTION, *_diagrams(), *_views(), *_groups()])


def _links(table: sa.Table) -> Iterator[str]:
    for column in table.columns:
        targets = [(key.column.table.name, "--") for key in column.foreign_keys]
        if not targets and column.name in _LOOSE_LINKS:
            targets = [(_LOOSE_LINKS[column.name], "..")]
        for target, line in targets:
            one = "|o" if column.nullable else "||"
            many = "o|" if list(table.primary_key) == [column] else "o{"
            yield f'    {target} {one}{line}{many} {table.name} : "{column.name}"'


def _diagrams() -> Iterator[str]:
    yield "## Diagram\n\nA solid line is a foreign key, and a dashed one a reference without one.\n"
    yours = (configuration, inputs)
    others = tuple(group for group in GROUPS if group not in yours)
    for title, groups in (("What you write:", yours), ("What the pipeline writes:", others)):
        yield f"{title}\n\n```mermaid\nerDiagram"
        tables = [table for group in groups for table in tables_of(group)]
        links = [link for table in tables for link in _links(table)]
        linked = {word for link in links for word in link.split()}
        yield from links
        yield from (f"    {table.name}" for table in tables if table.name not in linked)
        yield "```\n"


def _views() -> Iterator[str]:
    yield "## Views\n\nThey give times as UTC text.\n\n| View | Answers | Columns |\n|---|---|---|"
    for view in VIEWS:
        yield f"| `{view.name}` | {view.question} | {', '.join(view_columns(view.query))} |"
    yield ""


def view_columns(query: str) -> list[str]:
    """
    >>> view_columns("SELECT a.id, COALESCE(MAX(b), 0) AS most FROM a")
    ['id', 'most']
    """
    while (flat := re.sub(r"\([^()]*\)", "", query)) != query:
        query = flat
    return re.findall(r"(\w+)\s*(?:,|$)", re.split(r"\sFROM\s", query)[0].strip())


def _groups() -> Iterator[str]:
    for group in filter(tables_of, GROUPS):
        title, _, summary = " ".join((group.__doc__ or "").split()).partition(": ")
        yield f"## {title.rstrip('.')}\n"
        if summary:
            yield f"{summary[0].upper()}{summary[1:]}\n"
        for table in tables_of(group):
            yield from _table(table)


def _table(table: sa.Table) -> Iterator[str]:
    yield f"### `{table.name}`\n\n{table.comment}\n"
    yield "| Column | Type | Default | Meaning |\n|---|---|---|---|"
    for column in table.columns:
        default = _default(column)
        is_required = not (column.nullable or default or column is table.autoincrement_column)
        name = f"**`{column.name}`**" if is_required else f"`{column.name}`"
        meaning = (column.comment or "").replace("|", "\\|")
        yield f"| {name} | {_kind(column)} | {default} | {meaning} |"
    own = {f"{table.name}.{c.name} {c.info['check'][1]}" for c in table.c if "check" in c.info}
    checks = (each for each in table.constraints if isinstance(each, sa.CheckConstraint))
    rules = sorted({str(each.name) for each in checks} - own)
    yield ""
    if rules:
        yield f"Constraints: {'; '.join(rules)}.\n"


def _default(column: sa.Column[object]) -> str:
    if not isinstance(column.server_default, sa.DefaultClause):
        return ""
    value = str(column.server_default.arg)
    is_flag = isinstance(column.type, sa.Boolean)
    return f"`{('FALSE', 'TRUE')[int(value)] if is_flag else value}`"


def _kind(column: sa.Column[object]) -> str:
    words = [next(word for kind, word in _KINDS.items() if isinstance(column.type, kind))]
    demand = column.info.get("check", ("", ""))[1]
    words += re.findall(r"must be (\S+ to \S+)", demand)
    words += ["key"] * column.primary_key + ["unique"] * bool(column.unique)
    words += [f"from `{key.column.table.name}`" for key in column.foreign_keys]
    return ", ".join(words)


if __name__ == "__main__":
    print(page(), end="")
