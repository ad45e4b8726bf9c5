"""Data that live in a database table: a feed that announces them, and a tool that reads them.

The pipeline never opens a URI, so its form is for these two to agree on.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from rtapipe.chains import Chain, Timer
from rtapipe.times import SECOND

SCHEME = "sqlite://"

# Each unbroken run of seconds, from a given one on.
RUNS = """SELECT MIN(second), MAX(second) + 1 FROM (
    SELECT second, second - ROW_NUMBER() OVER (ORDER BY second) AS run
    FROM counts WHERE second >= ?) GROUP BY run ORDER BY run"""


def query(uri, sql, *arguments):
    with closing(sqlite3.connect(f"file:{uri.removeprefix(SCHEME)}?mode=ro", uri=True)) as archive:
        return archive.execute(sql, arguments).fetchall()


def chains(feed, database):
    uri = SCHEME + Path(database).absolute().as_uri().removeprefix("file://")
    reached = 0  # after a restart all is announced again, which changes nothing

    async def announce(_tick):
        nonlocal reached
        for start, stop in query(uri, RUNS, reached):
            span = start * SECOND, stop * SECOND
            await feed.store(lambda db, span=span: feed.notify(db, "counts", span, uri))
            reached = stop
            feed.heard()

    return [Chain("rows", announce, source=Timer(0.5))]


def total(job):
    sql = "SELECT TOTAL(n) FROM counts WHERE second >= ? AND second < ?"
    sums = [query(i.uri, sql, i.tstart.timestamp(), i.tstop.timestamp())[0][0] for i in job.inputs]
    return {"counts": sum(sums)}
