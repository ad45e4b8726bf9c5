"""What the pages show and the API returns, as plain data. Nothing here writes or takes a lock.

A view reads what it shows through an index, so a long history does not slow it.
"""
