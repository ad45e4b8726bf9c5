"""Links between events. They follow from what is known now, so the order of arrival is nothing."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from rtapipe import times
from rtapipe.alerts.coincidence import LONGEST_WINDOW_S, coincidence
from rtapipe.alerts.origins import world
from rtapipe.messages import regions
from rtapipe.model import Database, Row

MOST_NEIGHBOURS = 100  # that an event is compared with, the closest in time first

_OF_EVENT = "FROM link WHERE first_id = :id OR second_id = :id"

Pairs = dict[tuple[int, int], dict[str, Any]]


@dataclass(frozen=True)
class Link:
    """The other event of a link."""

    event_id: int
    instrument: str
    trigger_id: str
    time: datetime
    origin: str
    delay_s: float  # its time, less that of the event asked about
    sky_overlap: float | None  # None: time alone decided
    chance_probability: float
    joint_far_hz: float | None


def of(db: Database, event_id: int) -> list[Link]:
    """An event's links, the least likely to be chance first."""
    found = []
    for row in db.all(f"SELECT * {_OF_EVENT} ORDER BY chance_probability", id=event_id):
        columns = row._asdict()
        pair = columns.pop("first_id"), columns.pop("second_id")
        sql = "SELECT * FROM event WHERE id = :id AND time_us IS NOT NULL"
        if other := db.one(sql, id=sum(pair) - event_id):
            found.append(leading_to(other, pair, columns))
    return found


def leading_to(other: Row, pair: tuple[int, int], columns: dict[str, Any]) -> Link:
    sign = 1 if other.id == pair[1] else -1
    named = other.id, other.instrument, other.trigger_id, times.to_datetime(other.time_us)
    return Link(*named, other.origin, **columns | {"delay_s": sign * columns["delay_s"]})


def stored(db: Database, event_id: int) -> set[tuple[int, int]]:
    sql = f"SELECT first_id, second_id {_OF_EVENT}"
    return set(map(tuple, db.all(sql, id=event_id)))


def find(db: Database, event: Row) -> Pairs:
    """The links that an event should have. This compares maps: keep it out of transactions."""
    if event.time_us is None or event.is_retracted or event.unconfirmed:
        return {}
    neighbours = db.all(
        """SELECT * FROM event WHERE time_us BETWEEN :time - :reach AND :time + :reach
        AND trigger_group <> :trigger_group AND is_test = :is_test
        AND origin IN :origins AND is_retracted = 0 AND unconfirmed = 0
        ORDER BY ABS(time_us - :time), id LIMIT :count""",
        time=event.time_us,
        reach=LONGEST_WINDOW_S * times.SECOND,
        trigger_group=event.trigger_group,
        is_test=event.is_test,
        origins=world(event.origin),
        count=MOST_NEIGHBOURS,
    )
    pairs: Pairs = {}
    sightings = {
        each.id: regions.sighting(db, each) for each in neighbours and [event, *neighbours]
    }
    for other in neighbours:
        first, second = sorted((event, other), key=lambda e: (e.time_us, e.trigger_group.lower()))
        if found := coincidence(sightings[first.id], sightings[second.id]):
            pairs[first.id, second.id] = {
                "delay_s": found.delay_s,
                "sky_overlap": found.sky_overlap,
                "chance_probability": found.chance_probability,
                "joint_far_hz": found.joint_far_hz,
            }
    return pairs


def replace(db: Database, event_id: int, pairs: Pairs) -> None:
    db.execute(f"DELETE {_OF_EVENT}", id=event_id)
    rows = [{"first_id": a, "second_id": b, **columns} for (a, b), columns in pairs.items()]
    db.insert_many("link", rows)
