"""A rehearsal stays apart from what happened: in notices, events, detections and links."""

REAL_ORIGINS = ("live", "backfill")


def world(origin: str) -> tuple[str, ...]:
    """The origins that mix with this one, the most real first.

    >>> world("backfill"), world("drill")
    (('live', 'backfill'), ('drill',))
    """
    return REAL_ORIGINS if origin in REAL_ORIGINS else (origin,)
