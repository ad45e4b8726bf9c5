"""Filling a database with the history of a long-running pipeline."""

from rtapipe import times
from rtapipe.model import Database

_DIGITS = " UNION ALL ".join(f"SELECT {digit} AS d" for digit in range(10))
_START = times.parse("2020-01-01")


def fill(db: Database, finished: int = 1_000_000, per_event: int = 100) -> None:
    """Succeeded analyses of the type `noop`, with their jobs and events, in an empty pipeline."""
    places = len(str(finished - 1))
    tables = ", ".join(f"({_DIGITS}) AS d{place}" for place in range(places))
    number = " + ".join(f"d{place}.d * {10**place}" for place in range(places))
    numbers = f"(SELECT {number} + 1 AS n FROM {tables}) AS numbers WHERE n <= {finished}"
    divide = "/" if db.dialect == "sqlite" else "DIV"
    event = f"((n - 1) {divide} {per_event} + 1)"
    at = f"{_START} + {event} * {600 * times.SECOND}"

    def joined(text: str, value: str) -> str:
        return f"'{text}' || {value}" if db.dialect == "sqlite" else f"CONCAT('{text}', {value})"

    with db.transaction():
        db.run(
            f"""INSERT INTO event (id, trigger_group, trigger_id, instrument, role, notices,
                time_us, received_us)
            SELECT {event}, 'LVK', {joined("S", event)}, 'LVK', 'observation', 1, {at}, {at}
            FROM {numbers} AND (n - 1) % {per_event} = 0 ORDER BY n"""
        )
        db.run(
            """INSERT INTO notice (id, event_id, instrument, role, time_us, precedence)
            SELECT -id, id, instrument, role, time_us, 0 FROM event"""
        )
        db.run(
            f"""INSERT INTO analysis (id, analysis_type, state, event_id, trigger_id, scope, anchor,
                part, start_us, stop_us, window_start_us, window_stop_us, created_us, ready_us,
                ended_us, priority, queue, attempts, job_id, input_digest, result_values,
                outcome, significance)
            SELECT n, 'noop', 'succeeded', {event}, {joined("S", event)}, {joined("event ", event)},
                0, {joined("", "n")}, {at}, {at}, {at}, {at}, {at}, {at}, {at} + 9000, 0, 'default',
                1, n, '{"0" * 32}', '{{"significance": 1.5, "counts": 243}}', 'unstated', 1.5
            FROM {numbers} ORDER BY n"""
        )
        db.run(
            f"""INSERT INTO job (id, analysis_id, directory, recipe, queued_us, started_us,
                ended_us, ending, exit_status)
            SELECT id, id, {joined("old/", "id")}, input_digest, ready_us, ready_us + 1000,
                ended_us, 'exited', 0 FROM analysis"""
        )
