"""The grants and the units that docs/deployment.md describes."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from rtapipe.errors import RtapipeError
from rtapipe.model import connect
from tests.servers import Server
from tests.support import need_program, rtapipe, rtapipe_json

ROOT = Path(__file__).parents[2]
CONFIGURATION = """
INSERT INTO data_type (name) VALUES ('events');
INSERT INTO science_tool (name, command) VALUES ('nothing', 'true');
INSERT INTO analysis_type (name, science_tool, starts_on, windowing)
  VALUES ('whole', 'nothing', 'data', 'observation'), ('prompt', 'nothing', 'alert', NULL);
INSERT INTO analysis_type_input VALUES ('whole', 'events');
INSERT INTO analysis_type_window (analysis_type, start_s, stop_s) VALUES ('prompt', 0, 1);
"""
ANNOUNCEMENTS = (
    "INSERT INTO observation (name, tstart) VALUES ('night', '2030-01-01')",
    """INSERT INTO data_notification (data_type, tstart, tstop, observation)
    VALUES ('events', '2030-01-01', '2030-01-02', 'night')""",
    "UPDATE observation SET tstop = '2030-01-02' WHERE name = 'night'",
    """INSERT INTO science_alert (instrument, trigger_id, event_time)
    VALUES ('LVK', 'a', '2030-01-01')""",
)


def test_each_database_user_can_do_its_work_and_no_more(tmp_path, monkeypatch):
    blocks = re.findall(r"```sql\n(.*?);\n```", (ROOT / "docs/deployment.md").read_text(), re.S)
    monkeypatch.setenv("RTAPIPE_DB_PASSWORD", "password")
    monkeypatch.chdir(tmp_path)

    def become(user):
        url = f"mariadb://{user}@127.0.0.1:{server.port}/rta"
        Path("rtapipe.toml").write_text(f'database = "{url}"')
        return connect(url, "password")

    def assert_denied(db, *statements):
        for statement in statements:
            with pytest.raises(RtapipeError, match="denied"):
                db.run(statement)

    with Server("mariadb") as server:
        server.as_root(*blocks[0].split(";"))
        become("rta_owner").close()
        rtapipe("init")
        server.as_root(*blocks[1].split(";"))
        with become("rta_manager") as db:
            rtapipe("sql", stdin=CONFIGURATION)
            assert_denied(db, "DROP TABLE analysis", "DROP TRIGGER science_alert_insert")
        with become("rta_source") as db:
            for statement in ANNOUNCEMENTS:
                db.run(statement)
            assert_denied(db, "SELECT * FROM analysis", "DELETE FROM data_notification")
            assert_denied(db, "UPDATE science_tool SET command = 'false'")
        become("rta_manager").close()
        rtapipe("run", "--until-idle")
        assert rtapipe_json("prune", "--days=0")["folders"] == 2
        with become("rta_reader") as db:
            assert [each["state"] for each in rtapipe_json("results")] == ["succeeded"] * 2
            assert rtapipe_json("status")
            assert len(db.all("SELECT * FROM current_results")) == 2
            assert_denied(db, *ANNOUNCEMENTS)


def test_the_units_are_sound_and_name_real_commands(tmp_path):
    for unit in (ROOT / "containers/systemd").iterdir():
        text = unit.read_text()
        for arguments in re.findall(r"^ExecStart=\S+/rtapipe (.*)", text, re.M):
            rtapipe(*arguments.split(), "--help")
        text = re.sub(r"^ExecStart=\S+", f"ExecStart={sys.executable}", text, flags=re.M)
        (tmp_path / unit.name).write_text(text)
    verify = [need_program("systemd-analyze"), "verify", *tmp_path.iterdir()]
    done = subprocess.run(verify, capture_output=True, text=True)
    assert done.returncode == 0
    assert "rtapipe" not in done.stderr
