"""Stands in for an instrument that writes its counts, a row a second, to a table of its own."""

import sqlite3
import time

start = int(time.time()) // 10 * 10 - 20
with sqlite3.connect("archive.db") as archive:
    archive.execute("CREATE TABLE IF NOT EXISTS counts (second INTEGER PRIMARY KEY, n INTEGER)")
    rows = [(start + index, 100 + index) for index in range(20)]
    archive.executemany("INSERT OR IGNORE INTO counts VALUES (?, ?)", rows)
