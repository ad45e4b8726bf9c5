"""Receivers of alerts and data, as chains that end in the database; see docs/feeds.md.

`supervisor` keeps a `process` running for each feed of the `settings`. There, the module of the
feed's kind builds its chains around a `Feed`, which stores what they bring and tells how they fare.
"""
