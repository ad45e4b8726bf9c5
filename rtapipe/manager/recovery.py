"""Picking up after an earlier manager, or after the database was away."""

from rtapipe import times
from rtapipe.logic.configuration import Configuration
from rtapipe.manager.collect import surviving_result
from rtapipe.manager.dispatch import Dispatcher, Flight
from rtapipe.model import Database
from rtapipe.model.vocabulary import SUBMITTED
from rtapipe.tasks import Listener, Report


def recover(
    db: Database, configuration: Configuration, dispatcher: Dispatcher, listener: Listener
) -> None:
    """Afterwards every submitted analysis has a flight, whose end will be reported as usual."""
    submitted = db.all(
        """SELECT a.id, a.job_id, a.analysis_type, a.queue, a.priority, j.directory
        FROM analysis a JOIN job j ON j.id = a.job_id WHERE a.state IN :states ORDER BY a.id""",
        states=SUBMITTED,
    )
    in_flight = {flight.job_id for flight in dispatcher.flights.values()}
    dispatcher.stop(in_flight - {row.job_id for row in submitted})
    for row in submitted:
        if row.job_id in in_flight:
            continue
        flight = Flight(row.job_id, row.id, dispatcher.queue_of(row.queue), row.priority, True)
        directory = f"{dispatcher.jobs}/{row.directory}"
        kind = configuration.type(row.analysis_type)
        if kind and not surviving_result(directory):
            dispatcher.adopt(flight, dispatcher.task(row.directory, kind))
        else:
            dispatcher.flights[directory] = flight
            listener(Report(directory, "ended", times.now(), ending="lost"))
