"""What the pages show and the API returns, as plain data. Nothing here writes or takes a lock.

The work of a view must not grow with the pipeline's history.
"""
