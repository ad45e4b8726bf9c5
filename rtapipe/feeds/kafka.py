"""Notices from GCN, or another Kafka broker. Offsets are committed once notices are stored."""

import json
import logging
import time
import uuid
from contextlib import suppress
from typing import Any

import gcn_kafka
from confluent_kafka import KafkaError, KafkaException, TopicPartition

from rtapipe.chains import Chain, Source
from rtapipe.chains.support import Stream, in_thread
from rtapipe.client import files
from rtapipe.errors import ConfigurationError, UnavailableError
from rtapipe.feeds.feed import Feed
from rtapipe.feeds.settings import GCN_HEARTBEAT, KafkaSettings

log = logging.getLogger(__name__)

OUTAGE_S = 10.0
"""How long the brokers may be out of reach before that is a warning."""
_GCN_SILENCE_S = 60.0
_POLL_S = 0.2
_AT_ONCE = 250


def chains(feed: Feed, settings: KafkaSettings) -> list[Chain]:
    return [Chain("notices", feed.store_notices, source=Subscription(feed, settings))]


def client_config(feed: Feed, settings: KafkaSettings) -> dict[str, Any]:
    """What `gcn_kafka.Consumer` takes. With a client id, librdkafka gets and renews the token."""
    config: dict[str, Any] = {
        "group.id": settings.group or _own_group(feed),
        "enable.auto.commit": False,
        "auto.offset.reset": "earliest",
        # After a crash nothing is delivered until the old session ends: by default in 45 s.
        "session.timeout.ms": 6000,
        "heartbeat.interval.ms": 1000,
        # A topic that did not exist is looked for again: by default only after five minutes.
        "topic.metadata.refresh.interval.ms": 5000,
        "metadata.max.age.ms": 900_000,
        "socket.keepalive.enable": True,
        "socket.nagle.disable": True,
        "fetch.queue.backoff.ms": 10,
        "statistics.interval.ms": 1000,
        "domain": settings.domain,
        "client_id": settings.client_id,
    }
    options = settings.client_options()
    if settings.servers:
        config["bootstrap.servers"] = settings.servers
    # A password or a certificate in the options means TLS. gcn-kafka knows only the lower case.
    kinds = {key.partition(".")[0] for key in options}
    implied = (
        "sasl_ssl" if settings.client_id or "sasl" in kinds else "ssl" if "ssl" in kinds else ""
    )
    protocol = options.get("security.protocol", implied or "plaintext")
    return config | options | {"security.protocol": str(protocol).lower()}


def _own_group(feed: Feed) -> str:
    """A group that outlasts restarts, and that nobody shares: its members would split the notices.

    A copy of the pipeline's folder has another inode here, and so a group of its own.
    """
    path = feed.folder / "group"
    if not path.exists():
        files.write(path, f"rtapipe-{uuid.uuid4()}".encode())
    return f"{path.read_text().strip()}-{path.stat().st_ino}"


def _offsets_after(messages: list[Any]) -> list[TopicPartition]:
    """Given none, a commit that runs later would take in messages that were read meanwhile."""
    last = {(each.topic(), each.partition()): each.offset() for each in messages}
    return [TopicPartition(*place, offset + 1) for place, offset in last.items()]


class Subscription(Source):
    """Lists of messages. A list is committed when the chain asks for the next."""

    drains = True

    def __init__(self, feed: Feed, settings: KafkaSettings) -> None:
        self._feed, self._config = feed, client_config(feed, settings)
        self._topics = {*settings.topics, *([] if settings.servers else [GCN_HEARTBEAT])}
        if GCN_HEARTBEAT in self._topics:
            feed.silence_s = feed.silence_s or _GCN_SILENCE_S
        self._in_touch = time.monotonic()
        self._last_error = ""
        self._absent: set[str] = set()
        feed.readings = lambda: {"absent topics": " ".join(sorted(self._absent.copy()))}

    async def __aiter__(self) -> Stream:
        callbacks = {"error_cb": self._on_error, "stats_cb": self._on_statistics, "logger": log}
        try:
            consumer = gcn_kafka.Consumer(self._config | callbacks)
        except KafkaException as error:
            raise ConfigurationError(error.args[0].str()) from None
        consumer.subscribe(sorted(self._topics))
        try:
            while not self.finishing.is_set():
                messages = await in_thread(self._poll, consumer)
                if notices := [m.value() or b"" for m in messages if m.topic() != GCN_HEARTBEAT]:
                    yield notices
                if messages:
                    with suppress(KafkaException):  # they come again, and are known for copies
                        consumer.commit(offsets=_offsets_after(messages), asynchronous=True)
        finally:
            await in_thread(consumer.close)

    def _poll(self, consumer: Any) -> list[Any]:
        """The next message as soon as it arrives, with those that wait behind it."""
        first = consumer.poll(_POLL_S)
        messages = []
        for message in [] if first is None else [first, *consumer.consume(_AT_ONCE - 1, 0)]:
            if error := message.error():
                self._on_refusal(error, message.topic())
            else:
                messages.append(message)
        for topic in {message.topic() for message in messages}:
            self._absent.discard(topic)
            self._feed.heard()
            self._feed.trouble(f"topic {topic}", None)
        return messages

    def _on_refusal(self, error: KafkaError, topic: str | None) -> None:
        """An error in place of a message. GCN calls a topic unknown while that has been quiet."""
        if error.code() == KafkaError.UNKNOWN_TOPIC_OR_PART and topic:
            self._absent.add(topic)
        elif error.code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
            self._feed.trouble(f"topic {topic}", error.str())
        else:
            self._on_error(error)
            self._feed.trouble("subscription", error.str())

    def _on_error(self, error: KafkaError) -> None:
        """The client heals what it can."""
        if error.fatal():
            raise UnavailableError(f"Kafka: {error.str()}")
        if error.code() != KafkaError._ALL_BROKERS_DOWN or not self._last_error:
            self._last_error = error.name().strip("_").replace("_", " ").lower()

    def _on_statistics(self, report: str) -> None:
        statistics = json.loads(report)
        if statistics.get("cgrp", {}).get("join_state") == "steady":
            self._feed.trouble("subscription", None)
        brokers = statistics["brokers"].values()
        if any(each["state"] == "UP" and each["source"] != "internal" for each in brokers):
            self._in_touch, self._last_error = time.monotonic(), ""
        is_cut_off = time.monotonic() - self._in_touch > OUTAGE_S
        warning = f"no broker is in reach ({self._last_error or 'no answer'})"
        self._feed.trouble("broker", warning if is_cut_off else None)
