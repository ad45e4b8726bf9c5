"""One connection, and what every dialect offers on it."""

import functools
from abc import ABC, abstractmethod
from collections import namedtuple
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, Self

from rtapipe.errors import ConfigurationError, InputError, RtapipeError
from rtapipe.model.vocabulary import REVISION

Row = Any  # a named tuple of the selected columns


@functools.lru_cache(maxsize=512)
def _row_type(description: tuple[tuple[Any, ...], ...]) -> Any:
    return namedtuple("Row", [column[0] for column in description], rename=True)


class Database(ABC):
    """A connection, for one thread at a time. Outside `transaction` each statement commits.

    In a query, `IN :names` takes a list. A statement that the database refuses raises
    `InputError`; a database that is down, locked or full raises `UnavailableError`.
    """

    dialect: str
    label: str  # names the database in messages, with no password
    connection: Any
    driver_errors: tuple[type[Exception], ...]
    placeholder: str
    has_one_writer: bool

    @abstractmethod
    def try_lock(self) -> bool:
        """Become this database's one manager until `close`, unless it has another."""

    @abstractmethod
    def wait(self, wake_fd: int, timeout: float) -> bool:
        """Until the inbox may have grown, the time is up, or (then True) `wake_fd` is readable."""

    @abstractmethod
    def split_script(self, script: str) -> Iterator[str]:
        """Cut a script into consecutive pieces, one statement in each."""

    @abstractmethod
    def foreign_keys_relaxed(self) -> AbstractContextManager[None]:
        """Inside a transaction, let statements name rows that do not exist."""

    @abstractmethod
    def _begin(self, exclusive: bool, durable: bool) -> None: ...

    @abstractmethod
    def _adapt(self, sql: str, parameters: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        """Put a query in the driver's terms."""

    @abstractmethod
    def _translate(self, error: Exception) -> RtapipeError: ...

    def close(self) -> None:
        with suppress(*self.driver_errors):
            self.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def transaction(self, *, exclusive: bool = False, durable: bool = True) -> Iterator[None]:
        """Write all or nothing.

        Whoever changes analyses or events is `exclusive`, and so takes turns with the manager.
        A commit that is not `durable` may be undone, whole, by a power cut.
        """
        try:
            self._begin(exclusive, durable)
            yield
            self.run("COMMIT")
        except BaseException:
            with suppress(*self.driver_errors):
                self.connection.rollback()
            raise

    def run(self, sql: str, *arguments: Any, many: bool = False) -> Any:
        """Hand a statement to the driver as it is, and return the cursor."""
        try:
            cursor = self.connection.cursor()
            (cursor.executemany if many else cursor.execute)(sql, *arguments)
        except self.driver_errors as error:
            raise self._translate(error) from None
        return cursor

    def all(self, sql: str, /, **parameters: Any) -> list[Row]:
        cursor = self.run(*self._adapt(sql, parameters))
        try:
            rows = cursor.fetchall()
        except self.driver_errors as error:
            raise self._translate(error) from None
        return list(map(_row_type(cursor.description)._make, rows)) if rows else []

    def one(self, sql: str, /, **parameters: Any) -> Row | None:
        rows = self.all(sql, **parameters)
        return rows[0] if rows else None

    def value(self, sql: str, /, **parameters: Any) -> Any:
        row = self.one(sql, **parameters)
        return row[0] if row else None

    def column(self, sql: str, /, **parameters: Any) -> list[Any]:
        return [row[0] for row in self.all(sql, **parameters)]

    def execute(self, sql: str, /, **parameters: Any) -> int:
        """Return the number of rows that matched."""
        return int(self.run(*self._adapt(sql, parameters)).rowcount)

    def insert(self, table: str, /, **values: Any) -> int:
        """Return the new row's id."""
        return int(self.run(self._insert_sql(table, values), tuple(values.values())).lastrowid)

    def insert_new(self, table: str, unique: str, /, **values: Any) -> int | None:
        """Insert a row, or return None if one has its value in the `unique` column already."""
        find = f"SELECT 1 FROM {table} WHERE {unique} = :key"
        try:
            return None if self.one(find, key=values[unique]) else self.insert(table, **values)
        except InputError:
            if self.one(find, key=values[unique]):  # another connection was quicker
                return None
            raise

    def insert_many(self, table: str, rows: Sequence[Mapping[str, Any]]) -> None:
        """The rows must have the same columns, in the same order."""
        if rows:
            values = [tuple(row.values()) for row in rows]
            self.run(self._insert_sql(table, rows[0]), values, many=True)

    def update(self, table: str, ids: Collection[int], /, **values: Any) -> None:
        changes = ", ".join([f"{name} = :{name}" for name in values])
        if len(ids) == 1:
            self.execute(f"UPDATE {table} SET {changes} WHERE id = :id", id=min(ids), **values)
        elif ids:
            self.execute(f"UPDATE {table} SET {changes} WHERE id IN :ids", ids=ids, **values)

    def delete(self, table: str, ids: Collection[int]) -> None:
        self.execute(f"DELETE FROM {table} WHERE id IN :ids", ids=ids)

    def next_id(self, table: str) -> int:
        """The first free id, for rows written in bulk inside an exclusive transaction."""
        return int(self.value(f"SELECT MAX(id) FROM {table}") or 0) + 1

    def _insert_sql(self, table: str, columns: Collection[str]) -> str:
        marks = ", ".join([self.placeholder] * len(columns))
        return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})"

    def require_schema(self) -> None:
        try:
            revision = self.value("SELECT version_num FROM alembic_version")
        except InputError:
            revision = None
        if revision is None:
            raise ConfigurationError(f"{self.label} holds no pipeline; run `rtapipe init`")
        if revision != REVISION:
            advice = (
                "run `rtapipe init` to upgrade it" if revision < REVISION else "upgrade rtapipe"
            )
            raise ConfigurationError(
                f"{self.label} has schema {revision}, not {REVISION}; {advice}"
            )
