"""What `check` finds."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Level = Literal["mistake", "warning"]


@dataclass(frozen=True)
class Finding:
    """A mistake keeps analyses from starting or succeeding; a warning may be meant."""

    level: Level
    subject: str  # such as "analysis type prompt"
    problem: str
    remedy: str


class Flaw(NamedTuple):
    """A finding whose subject is still to be named."""

    problem: str
    remedy: str
    is_mistake: bool = True

    def of(self, subject: str, *, in_use: bool = True) -> Finding:
        level: Level = "mistake" if self.is_mistake and in_use else "warning"
        return Finding(level, subject, self.problem, self.remedy)
