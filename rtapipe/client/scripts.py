"""Running a user's SQL, all or nothing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rtapipe.errors import InputError, unknown
from rtapipe.logic import rows
from rtapipe.model import Database

_LEADING = re.compile(r"(?:\s+|--[^\n]*|#[^\n]*|/\*.*?\*/)*", re.DOTALL)
_OWN_TRANSACTION = re.compile(
    r"(BEGIN|START\s+TRANSACTION|COMMIT|END)\b[\w\s]*;?\s*", re.IGNORECASE
)
_FAILED_CHECK = re.compile(r"(?:CHECK constraint failed: |CONSTRAINT `|Check constraint ')([^`']+)")
_TABLE = re.compile(r"\b(?:INTO|UPDATE)\s+[`\"]?(\w+)", re.IGNORECASE)


@dataclass(frozen=True)
class Answer:
    """The rows of one SELECT."""

    columns: list[str]
    rows: list[tuple[Any, ...]]


def run(db: Database, script: str) -> list[Answer]:
    answers = []
    with db.transaction():
        first_note = db.next_id("inbox")
        line = 1
        for piece in db.split_script(script):
            statement = _LEADING.sub("", piece, count=1)
            line += piece.count("\n") - statement.count("\n")
            if statement.strip("; \t\r\n") and not _OWN_TRANSACTION.fullmatch(statement):
                try:
                    cursor = db.run(statement)
                except InputError as error:
                    raise InputError(f"line {line}: {_explain(db, statement, error)}") from None
                if cursor.description:
                    columns = [column[0] for column in cursor.description]
                    answers.append(Answer(columns, list(cursor.fetchall())))
            line += statement.count("\n")
        _check_times(db, first_note)
    return answers


def _check_times(db: Database, first_note: int) -> None:
    """No constraint can read a time, so refuse here what the logic would set aside."""
    for table, read in rows.TIMES.items():
        sql = f"""SELECT t.* FROM inbox i JOIN {table} t ON t.id = i.row_id
            WHERE i.id >= :first AND i.kind = :kind"""
        for row in db.all(sql, first=first_note, kind=table):
            try:
                read(row)
            except InputError as error:
                raise InputError(f"{table}: {error}") from None


def _explain(db: Database, statement: str, error: InputError) -> str:
    """A database says that a constraint failed; users need the name or the choices."""
    from rtapipe.model.tables import metadata

    message = str(error)
    if choice := re.search(r"(\w+)\.(\w+) is not one of its choices", message):
        comment = metadata.tables[choice[1]].c[choice[2]].comment or ""
        return (
            f"{choice[1]}.{choice[2]} must be one of {comment.partition('One of ')[2].rstrip('.')}"
        )
    written = _TABLE.search(statement)
    if "foreign key" in message.lower() and written:
        return _unknown_name(db, statement, written[1].lower()) or message
    check = _FAILED_CHECK.match(message)
    return check[1] if check else message


def _unknown_name(db: Database, statement: str, table: str) -> str | None:
    """Repeat the statement with foreign keys relaxed, and look for what it left dangling."""
    from rtapipe.model.tables import metadata

    if table not in metadata.tables:
        return None
    try:
        with db.foreign_keys_relaxed():
            db.run(statement)
    except InputError:
        return None
    return next((problem for _, problem in unknown_names(db, table)), None)


def unknown_names(db: Database, table: str) -> Iterator[tuple[str, str]]:
    """Each column of a table that names a row which does not exist, and a message."""
    from rtapipe.model.tables import metadata

    for key in sorted(metadata.tables[table].foreign_keys, key=lambda key: key.parent.name):
        column, target = key.parent.name, key.column.table.name
        if key.column.name != "name":
            continue
        sql = f"""SELECT DISTINCT {column} FROM {table}
            WHERE {column} NOT IN (SELECT name FROM {target}) AND {column} IS NOT NULL"""
        for name in reversed(db.column(sql)):
            known = db.column(f"SELECT name FROM {target}")
            yield column, unknown(target.replace("_", " "), name, known)
