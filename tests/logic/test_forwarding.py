"""What another pipeline hears of a detection."""

import pytest

from rtapipe.client import Pipeline
from rtapipe.messages import outbox
from tests.logic.driver import Driver


@pytest.mark.parametrize("is_read", [True, False])
def test_it_hears_when_a_detection_is_lost_and_found_again(database, tmp_path, is_read):
    config = tmp_path / "rtapipe.toml"
    Pipeline.init(config, "near").close()
    with Pipeline.init(config, "far", database) as target, Pipeline.open(config, "near") as sender:
        near, far = Driver(sender), Driver(target)
        near.define("search", inputs=["a"], window_s=10)
        near.db.insert("analysis_type_forward", analysis_type="search", pipeline="far")
        far.define("zoom", "alert", filters=[{"detected_by": "search"}])

        def search(version, alerts):
            near.notify("a", 0, 10, f"v{version}", version=version)
            near.end(*near.settle(), alerts=alerts)
            near.settle()
            outbox.deliver(sender.db, sender.settings, sender.own)

        def is_unconfirmed():
            far.run()
            [event] = target.why_event("near-20240301T000005-1")
            return "unconfirmed" in {reason.code for reason in event.reasons}

        search(0, [{"time": 5}])
        if is_read:
            assert not is_unconfirmed()
        search(1, [])
        assert is_unconfirmed()
        search(2, [{"time": 5}])
        assert not is_unconfirmed()
        assert len(far.started) == 1
