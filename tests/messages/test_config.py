import sys

import pytest

from rtapipe.errors import ConfigurationError
from rtapipe.manager import Manager
from rtapipe.messages import config
from tests.messages.support import add_recipient, configure, detect, rule, settle


def test_rules_that_can_reach_nobody_are_named(sqlite_pipeline):
    add_recipient(sqlite_pipeline, "team", "json://127.0.0.1")
    rule(sqlite_pipeline, "alert", "Team")
    assert config.problems(sqlite_pipeline.db, sqlite_pipeline.settings) == []
    rule(sqlite_pipeline, "alert", "taem")
    sqlite_pipeline.db.insert("publish_rule", detected_by="find", min_significance=5)
    add_recipient(sqlite_pipeline, "x", "mailto://127.0.0.1?to=team@rta.test")
    rule(sqlite_pipeline, "alert", "x", template="Alert\r\n{{ time")
    misspelt, url, no_broker, slip = config.problems(sqlite_pipeline.db, sqlite_pipeline.settings)
    assert "from=ADDRESS" in url and "rule 3, line 2" in slip
    assert "closest is 'team'" in misspelt and "[messages.kafka]" in no_broker


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("[messages.recipients.team]", "one of url_env and url_file"),
        ("[messages.recipients.team]\nurl = 'json://me:s3cr3t@127.0.0.1'", "unknown setting 'url'"),
        ("[messages.kafka]\nsender = 'a'\nauthority = 'b'\njson_topic = 'c'", "or the servers"),
    ],
)
def test_bad_settings_say_why(sqlite_pipeline, text, says):
    configure(sqlite_pipeline, text)
    (problem,) = config.problems(sqlite_pipeline.db, sqlite_pipeline.settings)
    assert says in problem and "s3cr3t" not in problem
    with pytest.raises(ConfigurationError, match=says):
        Manager(sqlite_pipeline.settings)


def test_a_missing_extra_is_named_before_the_first_notice(sqlite_pipeline, broker, monkeypatch):
    broker.connect(sqlite_pipeline)
    monkeypatch.setitem(sys.modules, "gcn_kafka", None)
    (problem,) = config.problems(sqlite_pipeline.db, sqlite_pipeline.settings)
    assert "rtapipe[kafka]" in problem


def test_a_slip_in_the_brokers_table_does_not_stop_the_mail(sqlite_pipeline, mail):
    mail.connect(sqlite_pipeline)
    rule(sqlite_pipeline, "detection", template="Found")
    configure(sqlite_pipeline, "[messages.kafka]\nsender = 7")
    detect(sqlite_pipeline)
    settle(sqlite_pipeline)
    assert mail.subjects == ["Found"]


def test_the_protocol_may_be_spelt_as_kafka_spells_it():
    table = {"sender": "a", "authority": "b", "json_topic": "c", "servers": "d"}
    assert config.Kafka(**table, security_protocol="PLAINTEXT").security_protocol == "plaintext"
