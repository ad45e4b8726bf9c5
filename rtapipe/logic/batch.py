"""What one transaction of the logic works with, and what it leaves for the manager to do."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rtapipe import intervals, times
from rtapipe.intervals import Span
from rtapipe.logic import knowledge
from rtapipe.logic.agenda import Agenda, Source, event_scope
from rtapipe.logic.configuration import Configuration
from rtapipe.logic.fast_lane import Need
from rtapipe.logic.rules.types import ALWAYS, AnalysisType
from rtapipe.model import Database


@dataclass
class Batch:
    db: Database
    configuration: Configuration
    now: int = field(default_factory=times.now)
    agenda: Agenda = field(default_factory=Agenda)
    stopped: list[int] = field(default_factory=list)  # jobs that must be ended
    needs: set[Need] = field(default_factory=set)  # the windows of events that lack data
    has_errands: bool = False  # a map to read or a message to deliver
    scopes: dict[str, knowledge.Scope] = field(default_factory=dict)

    def view(self, kind: AnalysisType, scope: str) -> knowledge.View:
        if scope not in self.scopes:
            self.scopes[scope] = knowledge.scope(self.db, scope)
        return knowledge.View(self.db, self.configuration, kind, self.scopes[scope])

    def touch_events(self, kind: AnalysisType, spans: Sequence[Span], source: Source) -> None:
        """Touch an alert-started type for the events whose windows overlap these spans."""
        if not kind.windows:
            return
        before, after = kind.windows[0][0] - kind.lookback, max(stop for _, stop in kind.windows)
        for low, high in intervals.merge((start - after, stop - before) for start, stop in spans):
            for event_id in self.events_during(low, high):
                self.agenda.touch(kind, event_scope(event_id), spans, source)

    def touch_children(self, kind: AnalysisType, scope: str, anchors: Sequence[Span]) -> None:
        if scope.startswith("event"):
            anchors = [ALWAYS]
        for child in self.configuration.children.get(kind.name.lower(), ()):
            self.agenda.touch(child, scope, anchors, ("analysis", None))

    def events_during(self, start: int, stop: int) -> list[int]:
        return self.db.column(
            "SELECT id FROM event WHERE time_us >= :start AND time_us < :stop ORDER BY time_us",
            start=start,
            stop=stop,
        )
