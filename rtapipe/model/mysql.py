"""MariaDB and MySQL, through PyMySQL: for several hosts."""

import functools
import json
import re
import select
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import pymysql
from pymysql.constants import CLIENT, ER
from sqlalchemy import make_url
from sqlalchemy.dialects.mysql.pymysql import MySQLDialect_pymysql
from sqlalchemy.exc import ArgumentError

from rtapipe.errors import ConfigurationError, InputError, RtapipeError, UnavailableError
from rtapipe.model.database import Database
from rtapipe.settings import PASSWORD_VARIABLE

_POLL_S = 0.01
_ANSWER_TIMEOUT_S = 120
_CLIENT_ERRORS = range(2000, 3000)
_PASSING_ERRORS = {
    *(ER.CON_COUNT_ERROR, ER.TOO_MANY_USER_CONNECTIONS, ER.SERVER_SHUTDOWN, ER.QUERY_INTERRUPTED),
    *(ER.LOCK_WAIT_TIMEOUT, ER.LOCK_DEADLOCK, ER.OPTION_PREVENTS_STATEMENT, ER.UNKNOWN_COM_ERROR),
    *(ER.DISK_FULL, ER.RECORD_FILE_FULL, ER.GET_ERRNO, ER.ERROR_DURING_COMMIT, ER.OUTOFMEMORY),
    1927,  # MariaDB: the connection was killed
    4031,  # MySQL: disconnected for inactivity
}
_ACCESS_ERRORS = {ER.ACCESS_DENIED_ERROR, ER.DBACCESS_DENIED_ERROR, ER.BAD_DB_ERROR}

_PARAMETER = re.compile(r"(?<![\w']):([a-z_]\w*)")
_LIST = re.compile(r"\bIN :(\w+)")
_STATEMENT = re.compile(
    r"""(?: '(?:[^'\\]|\\.)*' | "(?:[^"\\]|\\.)*" | `[^`]*` | /\*.*?\*/
          | (?:--\s|\#)[^\n]* | [^;] )*+ ;?""",
    re.DOTALL | re.VERBOSE,
)


@functools.lru_cache(maxsize=512)
def _format_style(sql: str) -> tuple[str, list[str]]:
    return _PARAMETER.sub(r"%(\1)s", sql.replace("%", "%%")), _LIST.findall(sql)


class MySQL(Database):
    dialect = "mysql"
    driver_errors = (pymysql.Error, UnicodeEncodeError)
    placeholder = "%s"
    has_one_writer = False

    def __init__(self, url: str, password: str | None = None) -> None:
        try:
            address = make_url(url)
        except (ArgumentError, ValueError):
            address = None
        if not address or address.get_backend_name() not in ("mysql", "mariadb"):
            raise ConfigurationError(
                "a database is a file name, or a URL such as mariadb://USER@HOST:PORT/NAME"
            )
        self.label = address.set(query={}).render_as_string(hide_password=True)
        if {"password", "passwd"} & address.query.keys():
            raise ConfigurationError(f"{self.label}: give the password by password_env or _file")
        if not address.database:
            raise ConfigurationError(f"{self.label} names no database")
        options: dict[str, Any] = {
            "charset": "utf8mb4",
            "connect_timeout": 5,
            "read_timeout": _ANSWER_TIMEOUT_S,
            "write_timeout": _ANSWER_TIMEOUT_S,
            **MySQLDialect_pymysql().create_connect_args(address)[1],
            "autocommit": True,
            "client_flag": CLIENT.FOUND_ROWS,
        }
        options["password"] = (password or address.password or "").encode()
        try:
            self.connection = pymysql.connect(**options)
        except pymysql.Error as error:
            raise self._translate(error) from None
        # The default, REPEATABLE READ, hides new rows from a poller and takes gap locks.
        self.run("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")

    def try_lock(self) -> bool:
        locked = self.value("SELECT GET_LOCK(LEFT(CONCAT('rtapipe.', DATABASE()), 64), 0)")
        if locked:
            # If this host dies without a word, the server must let go of its lock.
            self.run("SET SESSION wait_timeout = 60")
        return bool(locked)

    def wait(self, wake_fd: int, timeout: float) -> bool:
        deadline = time.monotonic() + timeout
        while (left := deadline - time.monotonic()) > 0:
            if select.select([wake_fd], [], [], min(_POLL_S, left))[0]:
                return True
            if self.run("SELECT 1 FROM inbox LIMIT 1").rowcount:
                break
        return False

    def delete(self, table: str, ids: Collection[int]) -> None:
        # Given `id IN (...)` the server may scan, and then waits for others' uncommitted rows.
        self.execute(
            f"""DELETE doomed
            FROM JSON_TABLE(:ids, '$[*]' COLUMNS (id BIGINT PATH '$')) AS listed
            STRAIGHT_JOIN {table} AS doomed FORCE INDEX (PRIMARY) ON doomed.id = listed.id""",
            ids=json.dumps(list(ids)),
        )

    def split_script(self, script: str) -> Iterator[str]:
        return (statement[0] for statement in _STATEMENT.finditer(script))

    @contextmanager
    def foreign_keys_relaxed(self) -> Iterator[None]:
        self.run("SET SESSION foreign_key_checks = 0")
        try:
            yield
        finally:
            self.run("SET SESSION foreign_key_checks = 1")

    def _begin(self, exclusive: bool, durable: bool) -> None:
        self.run("START TRANSACTION")
        if exclusive:
            self.run("SELECT id FROM turn FOR UPDATE")

    def _adapt(self, sql: str, parameters: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        sql, lists = _format_style(sql)
        return sql, parameters | {name: tuple(parameters[name]) or (None,) for name in lists}

    def _translate(self, error: Exception) -> RtapipeError:
        if isinstance(error, UnicodeEncodeError):
            return InputError(str(error))
        code, message = error.args[0], error.args[-1] or "the connection is closed"
        if code in _ACCESS_ERRORS:
            if "using password: NO" in message:
                message += f"; put the password in {PASSWORD_VARIABLE}"
            return ConfigurationError(f"{self.label}: {message}")
        is_lost = isinstance(error, pymysql.InterfaceError | pymysql.InternalError)
        if is_lost or code in _PASSING_ERRORS or code in _CLIENT_ERRORS:
            return UnavailableError(f"{self.label}: {message}")
        return InputError(message)
