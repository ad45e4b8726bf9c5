"""A pipeline's status, as people read it."""

from typing import TYPE_CHECKING

from rtapipe.cli.output import cell, print_table

if TYPE_CHECKING:
    from rtapipe.client import Status
    from rtapipe.client.status import Event, Heartbeat


def print_status(name: str, status: "Status") -> None:
    counts = [f"{count:,} {state}" for state, count in status.analyses.items() if count]
    rows = [
        ("pipeline", name),
        ("manager", _life(status.manager) if status.manager else "not running"),
        *((f"feed {feed.name}", _life(feed)) for feed in status.feeds),
        ("analyses", ", ".join(counts) or "none"),
        ("inbox", f"{status.inbox:,} rows to read"),
    ]
    if status.undelivered:
        rows.append(("outbox", f"{status.undelivered:,} messages to deliver"))
    print_table(["", ""], rows)
    if status.events:
        print("\nLatest events")
        events = [(e.instrument, e.trigger_id, e.time, _marks(e)) for e in status.events]
        print_table(["instrument", "trigger id", "time (UTC)", ""], events)
    if status.set_aside:
        print(f"\nRows set aside: {status.set_aside_count:,}")
        aside = [(row.table, row.row_id, row.reason) for row in status.set_aside]
        print_table(["table", "id", "reason"], aside)


def _life(beat: "Heartbeat") -> str:
    detail = ", ".join(f"{key} {cell(value)}" for key, value in beat.detail.items())
    return f"{'running' if beat.alive else f'SILENT for {beat.age_s:.0f} s'} ({detail})"


def _marks(event: "Event") -> str:
    marks = {
        "RETRACTED": event.retracted,
        "UNCONFIRMED": event.unconfirmed,
        event.role: event.role != "observation",
        event.origin: event.origin != "live",
    }
    return ", ".join(mark for mark, applies in marks.items() if applies)
