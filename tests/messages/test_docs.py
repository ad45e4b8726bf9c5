import re
from pathlib import Path

from rtapipe.messages import config
from tests.messages.support import alert, configure, mail_url, settle

PAGE = (Path(__file__).parents[2] / "docs/messages.md").read_text()


def test_the_settings_and_rules_work(sqlite_pipeline, mail):
    configure(sqlite_pipeline, "\n".join(re.findall(r"```toml\n(.*?)```", PAGE, re.S)))
    sqlite_pipeline.sql("".join(re.findall(r"```sql\n(.*?)```", PAGE, re.S)))
    (sqlite_pipeline.own.home / "team.url").write_text(mail_url(mail.port))
    alert(sqlite_pipeline, "LVK", "S1", far_hz=1e-9)
    settle(sqlite_pipeline)
    assert mail.subjects == ["Gravitational wave S1"]
    assert config.kafka(sqlite_pipeline.settings).sender == "Kite"
