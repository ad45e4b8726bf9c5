"""Copying every table of one database into another, of any dialect."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from rtapipe.errors import ConfigurationError, InputError, UnavailableError
from rtapipe.model import schema
from rtapipe.model.database import Database
from rtapipe.model.tables import metadata

BATCH_ROWS = 2000
BATCH_BYTES = 4_000_000

_TABLE_NAMES = {
    "sqlite": "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'",
    "mysql": """SELECT table_name FROM information_schema.tables
        WHERE table_schema = DATABASE() AND table_type = 'BASE TABLE'""",
}
_SNAPSHOT = {
    "sqlite": ["BEGIN"],
    "mysql": [
        "SET SESSION net_write_timeout = 3600, wait_timeout = 3600",  # the target may be slow
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
        "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
    ],
}
# Rows are taken as they are, even one that names nothing, or else refused: never adjusted.
_VERBATIM = {
    "sqlite": "PRAGMA foreign_keys = OFF",
    "mysql": "SET SESSION foreign_key_checks = 0, "
    "sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO'",
}


@dataclass(frozen=True)
class Copied:
    database: str  # the target, with no password
    rows: dict[str, int]  # by table
    foreign_tables: list[str]  # the source's own, which are left behind
    late_rows: int  # inputs that reached the source during the copy, and are only there


def copy(source: Database, target: Database, blank: Database) -> Copied:
    """Write all or nothing. The target may hold the rows of `blank`, a new pipeline, and no more.

    Both connections keep the manager's lock and changed settings, so close them afterwards.
    """
    _require_blank(target, blank)
    for db in (source, target):
        if not db.try_lock():
            raise ConfigurationError(f"a manager is serving {db.label}; stop it first")
    schema.upgrade(target)
    for statement in _SNAPSHOT[source.dialect]:
        source.run(statement)
    unread = source.value("SELECT COUNT(*) FROM inbox")
    # The target's triggers fill its inbox as rows arrive, so the inbox is replaced last.
    tables = sorted(metadata.sorted_tables, key=lambda table: table.name == "inbox")
    for table in tables:
        if last_id := _last_id(source, table):
            _set_last_id(target, table, last_id)
    target.run(_VERBATIM[target.dialect])
    with target.transaction():
        rows = {table.name: _copy_table(source, target, table) for table in tables}
    source.run("COMMIT")
    late_rows = source.value("SELECT COUNT(*) FROM inbox") - unread
    return Copied(target.label, rows, _foreign_tables(source), late_rows)


def _foreign_tables(db: Database) -> list[str]:
    return sorted(set(db.column(_TABLE_NAMES[db.dialect])) - {*metadata.tables, "alembic_version"})


def _require_blank(target: Database, blank: Database) -> None:
    used = _foreign_tables(target)
    for name in sorted(set(target.column(_TABLE_NAMES[target.dialect])) & set(metadata.tables)):
        allowed = set(blank.all(f"SELECT * FROM {name}"))
        rows = target.all(f"SELECT * FROM {name} LIMIT {len(allowed) + 1}")
        if name not in ("inbox", "heartbeat") and not allowed.issuperset(rows):
            used.append(name)
    if used:
        raise ConfigurationError(
            f"{target.label} holds data already (table {used[0]}); copy to an empty database"
        )


def _last_id(db: Database, table: sa.Table) -> int | None:
    """The highest id ever handed out, where the database remembers it: its row may be gone."""
    if db.dialect == "sqlite":
        last = db.value("SELECT seq FROM sqlite_sequence WHERE name = :name", name=table.name)
        return last and int(last)
    # MySQL's information_schema gives a cached value.
    definition = db.all(f"SHOW CREATE TABLE {table.name}")[0][1]
    counter = re.search(r"^\) ENGINE=\w+ AUTO_INCREMENT=(\d+)", definition, re.MULTILINE)
    return int(counter[1]) - 1 if counter else None


def _set_last_id(db: Database, table: sa.Table, last_id: int) -> None:
    if db.dialect == "mysql":  # DDL, so it comes before the transaction
        db.run(f"ALTER TABLE {table.name} AUTO_INCREMENT = {last_id + 1}")
    elif table.dialect_options["sqlite"]["autoincrement"]:
        db.execute("DELETE FROM sqlite_sequence WHERE name = :name", name=table.name)
        db.insert("sqlite_sequence", name=table.name, seq=last_id)


def _copy_table(source: Database, target: Database, table: sa.Table) -> int:
    columns = ", ".join(f"`{column.name}`" for column in table.columns)
    marks = ", ".join([target.placeholder] * len(table.columns))
    target.run(f"DELETE FROM {table.name}")
    count = 0
    for batch in _batches(source, f"SELECT {columns} FROM {table.name}"):
        try:
            target.run(f"INSERT INTO {table.name} ({columns}) VALUES ({marks})", batch, many=True)
        except InputError as error:
            raise InputError(
                f"{target.label} refuses a row of {table.name}: {error} (nothing was copied)"
            ) from None
        count += len(batch)
    return count


def _batches(db: Database, sql: str) -> Iterator[list[tuple[Any, ...]]]:
    batch: list[tuple[Any, ...]] = []
    size = 0
    for row in _stream(db, sql):
        batch.append(row)
        size += sum([len(value) for value in row if type(value) in (str, bytes)])
        if len(batch) == BATCH_ROWS or size > BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _stream(db: Database, sql: str) -> Iterator[tuple[Any, ...]]:
    """PyMySQL's usual cursor would hold the whole table."""
    from pymysql.cursors import SSCursor

    cursor = db.connection.cursor(*([SSCursor] if db.dialect == "mysql" else []))
    try:
        cursor.execute(sql)
        yield from cursor
    except db.driver_errors as error:
        raise UnavailableError(f"{db.label}: {error.args[-1]} (nothing was copied)") from None
