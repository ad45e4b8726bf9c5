import pytest
from aiosmtpd.controller import Controller

from tests.messages.support import Inbox, add_recipient, configure, mail_url
from tests.support import free_port, need_module


@pytest.fixture
def mail():
    """A mail server's inbox. `connect(pipeline)` makes it the recipient `team`."""
    inbox = Inbox()
    inbox.port = free_port()
    inbox.connect = lambda pipeline: add_recipient(pipeline, "team", mail_url(inbox.port))
    server = Controller(inbox, "127.0.0.1", inbox.port, ready_timeout=60)
    server.start()
    yield inbox
    server.stop()


class Broker:
    def __init__(self):
        self._kafka = need_module("confluent_kafka")
        self._cluster = self._kafka.Producer({"test.mock.num.brokers": 1, "log_level": 0})
        (broker,) = self._cluster.list_topics(timeout=30).brokers.values()
        self.address = f"{broker.host}:{broker.port}"

    def connect(self, pipeline):
        configure(
            pipeline,
            f"""[messages.kafka]
            sender = "Kite"
            authority = "example.org"
            voevent_topic = "kite.voevent"
            json_topic = "kite.json"
            servers = "{self.address}"
            security_protocol = "plaintext"
            """,
        )

    def read(self, topic):
        """All that a topic holds."""
        options = {"bootstrap.servers": self.address, "group.id": "test"}
        consumer = self._kafka.Consumer(options | {"enable.partition.eof": True})
        partitions = self._cluster.list_topics(topic, timeout=30).topics[topic].partitions
        consumer.assign([self._kafka.TopicPartition(topic, each, 0) for each in partitions])
        records, ends = [], 0
        while ends < len(partitions):
            record = consumer.poll(30)
            ends += bool(record.error())
            records += [] if record.error() else [record.value()]
        consumer.close()
        return records


@pytest.fixture
def broker():
    return Broker()
