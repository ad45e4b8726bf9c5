import random
import threading
from concurrent.futures import ThreadPoolExecutor

from rtapipe.client import Pipeline
from tests.logic.driver import Driver, at
from tests.support import running, wait_for

WRITERS, EVENTS = 4, 15


def test_concurrent_writers_leave_nothing_pending_that_could_run(pipeline, tmp_path):
    """An alert, its observation and each half of its data are committed at the same moment."""
    rta = Driver(pipeline)
    rta.define("x", "alert", inputs=["a", "b"], windows=[(0, 10)])
    rta.define("y", inputs=["a", "b"], windowing="observation")
    rta.define("post", "analyses", parents=["x", "y"])
    together = threading.Barrier(WRITERS, timeout=60)

    def write(role):
        with Pipeline.open(tmp_path / "rtapipe.toml") as client:
            for number in random.Random(0).sample(range(EVENTS), EVENTS):
                name, start, stop = f"o{number}", at(20 * number), at(20 * number + 10)
                together.wait()
                match (role + number) % WRITERS:
                    case 0:
                        client.add_alert("LVK", name, start)
                    case 1:
                        client.begin_observation(name, start)
                        client.end_observation(name, stop)
                    case other:
                        client.notify("ab"[other - 2], start, stop, name, observation=name)

    def states():
        return [a.state for a in rta.analyses()]

    with running(tmp_path), ThreadPoolExecutor(WRITERS) as pool:
        wait_for(lambda: rta.db.one("SELECT * FROM heartbeat"))
        list(pool.map(write, range(WRITERS)))
        wait_for(lambda: states() == ["succeeded"] * 4 * EVENTS)
    assert len(rta.analyses(superseded=True)) == 4 * EVENTS
    assert not rta.set_aside()
