"""Bringing forward, out of a backlog, the notifications that events wait for."""

from rtapipe import intervals, times
from rtapipe.logic.configuration import Configuration
from rtapipe.model import Database
from rtapipe.model.vocabulary import Urgency

_NEWEST = """SELECT analysis_type, MIN(start_us), MAX(stop_us) FROM analysis
    WHERE state = 'pending' AND event_id IS NOT NULL
    GROUP BY event_id, analysis_type ORDER BY event_id DESC LIMIT 200"""


class FastLane:
    """For the analyses that are pending when it is made. It only orders work."""

    def __init__(self, db: Database, configuration: Configuration) -> None:
        self._db = db
        self._seen = 0  # the last inbox row that it has looked at
        self._data_types: set[str] = set()
        spans = []
        for name, start, stop in db.all(_NEWEST):
            if kind := configuration.type(name):
                self._data_types.update(kind.inputs)
                spans.append(((start - kind.lookback) // times.SECOND, stop // times.SECOND + 1))
        self._overlaps = " OR ".join(
            f"(start_hint < {stop} AND stop_hint >= {start})"
            for start, stop in intervals.merge(spans)
        )

    def promote(self) -> bool:
        """Return whether any of the rows that came since the last call was wanted."""
        if not self._data_types:
            return False
        after, self._seen = self._seen, self._db.next_id("inbox") - 1
        ids = self._db.column(
            f"""SELECT id FROM inbox
            WHERE id > :after AND ({self._overlaps}) AND data_type IN :names""",
            after=after,
            names=self._data_types,
        )
        self._db.update("inbox", ids, urgency=Urgency.FOR_ALERT.value)
        return bool(ids)
