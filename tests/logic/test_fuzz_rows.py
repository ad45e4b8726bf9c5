"""Whatever rows get past the constraints are used or set aside, and stop nothing."""

import os
from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rtapipe.errors import InputError
from rtapipe.logic.inbox import Logic
from tests.logic.driver import T0, at
from tests.support import capped

EXAMPLES = int(os.environ.get("RTAPIPE_FUZZ_EXAMPLES", 200))
SPAN = {"tstart": at(0), "tstop": at(25)}
PLACE = {"ra_deg": 10, "dec_deg": 20}
SOUND = {
    "observation": {"name": "run", "mode": "on", "target_ra_deg": 1, "target_dec_deg": 2} | SPAN,
    "data_notification": {"data_type": "a", "uri": "f", "observation": "run", "version": 0} | SPAN,
    "bad_time": {"data_type": "a", "observation": "run"} | SPAN,
    "backfill": {"analysis_type": "fixed"} | SPAN,
    "science_alert": {"instrument": "LVK", "trigger_id": "1", "event_time": at(5), **PLACE}
    | dict.fromkeys(["issued_at", "error_deg", "lineage", "details", "detected_by", "skymap_uri"])
    | {"role": "observation", "precedence": 0, "origin": "live"},
    "analysis_type_window": {"analysis_type": "prompt", "start_s": 0, "stop_s": 1},
    "analysis_type": {"name": "new", "science_tool": "tool", "starts_on": "alert"}
    | dict.fromkeys(["parameters", "window_s", "bin_s", "max_wait_s", "grid_nside", "queue"])
    | {"priority": 0},
}
VALUES = st.one_of(
    st.sampled_from(
        ["0001-01-01", "9999-12-31T23:59:59-23:00", "2024-03-01t00:00:10z", "2024-061"]
    ),
    st.sampled_from(
        ["", " ", "RUN", "A", "LIVE", "[]", "[[1]]", "{}", "null", "1e999", "file://["]
    ),
    st.sampled_from([None, b"\xff", 0, 1, -1, 1.5, 1e-6, 1e9, 2**62, float("inf")]),
    st.text(max_size=12),
    st.datetimes().map(str),
)


def mutations(table):
    changes = st.dictionaries(st.sampled_from(list(SOUND[table])), VALUES, max_size=2)
    return changes.map(lambda changed: (table, SOUND[table] | changed))


def test_any_rows(rta):
    rta.define("fixed", inputs=["a"], window_s=10, position="target")
    rta.define("flexible", inputs=["a"], windowing="flexible", window_s=5)
    rta.define("so_far", inputs=["a"], windowing="cumulative", step_s=10)
    rta.define("prompt", "alert", inputs=["a"], windows=[(-1, 1)], position="alert", partial=True)
    rta.define("post", "analyses", parents=["fixed"], windowing="observation")
    rta.settle()
    db = rta.db
    db.run("PRAGMA foreign_keys = OFF")

    @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))
    @given(st.lists(st.one_of(*map(mutations, SOUND)), min_size=1, max_size=6))
    def consume(written):
        db.run("BEGIN")
        try:
            logic = Logic(db, rta.pipeline.own.home)
            for table, row in written:
                with suppress(InputError):
                    db.insert(table, **row)
                with capped(seconds=10, megabytes=512):
                    for _ in range(4):  # a few turns are enough to meet each row
                        logic.consume(logic.batch(T0))
            assert not db.all("SELECT * FROM inbox WHERE kind <> 'touch' AND urgency < 2")
        finally:
            db.run("ROLLBACK")

    consume()
