"""The three ways out: to another pipeline, to the team through Apprise, and to Kafka."""

import json
import logging
import re
from typing import Any
from urllib.parse import unquote

from rtapipe.errors import UnavailableError
from rtapipe.messages import config
from rtapipe.messages.templates import Text
from rtapipe.model import Database, Row
from rtapipe.settings import Settings

_KAFKA_TIMEOUT_S = 10
_SYSTEM_ERROR = re.compile(r"\[Errno -?\d+\] [A-Za-z ]+")
_URL_PIECE = re.compile(r"[^/:@?&=,]{3,}")


def forward(target: Database, sender: str, row: Row) -> None:
    """An alert, or word of how its detection stands. A second delivery is harmless."""
    content = json.loads(row.content)
    trigger_id = f"{sender}-{content.pop('trigger_id')}"
    with target.transaction():
        if "fingerprint" in content:
            target.insert_new("science_alert", "fingerprint", trigger_id=trigger_id, **content)
            return
        # It goes in the alert, which may yet be unread.
        sql = "SELECT * FROM science_alert WHERE trigger_id = :id AND detected_by IS NOT NULL"
        for alert in target.all(sql, id=trigger_id):
            details = json.loads(alert.details or "{}")
            if details | content != details:  # or two pipelines could echo it for ever
                target.update("science_alert", [alert.id], details=json.dumps(details | content))


def notify(settings: Settings, recipient: str, text: Text) -> None:
    url, service = config.url_of(settings, recipient), config.service(settings, recipient)
    body = text.body or text.subject
    result = service.notify(body, text.subject, body_format="text", log_level=logging.DEBUG)
    if not result:
        # Only its debugging lines give the system's error, and the rest of them may hold secrets.
        said = " ".join(
            " ".join(_SYSTEM_ERROR.findall(entry.message))
            if entry.level in ("DEBUG", "INFO")
            else entry.message
            for entry in result.logs()
        )
        said = " ".join(said.split())
        pieces = {form for piece in _URL_PIECE.findall(url) for form in (piece, unquote(piece))}
        for piece in sorted(pieces, key=len, reverse=True):
            said = said.replace(piece, "...")
        raise UnavailableError(said[:500] or "the service did not accept the message")


def publish(settings: Settings, row: Row) -> None:
    """Return once the broker has the notice. Those of one detection share a key, so keep order."""
    kafka = config.kafka(settings)
    from confluent_kafka import KafkaException
    from gcn_kafka import Producer

    options = {
        "security.protocol": kafka.security_protocol,
        "message.timeout.ms": _KAFKA_TIMEOUT_S * 1000,
        "log_level": 0,
    } | ({"bootstrap.servers": kafka.servers} if kafka.servers else {})
    secret = config.credential(settings, kafka.client_secret_env, kafka.client_secret_file)
    errors: list[Any] = []
    try:
        producer = Producer(options, kafka.client_id, secret, kafka.domain)
        producer.produce(
            row.recipient,
            json.loads(row.content)["notice"],
            row.trigger_id,
            on_delivery=lambda error, _: errors.append(error),
        )
        producer.flush(_KAFKA_TIMEOUT_S + 5)
    except KafkaException as error:
        raise UnavailableError(f"Kafka: {error}") from None
    if not errors or errors[0] is not None:
        raise UnavailableError(f"Kafka: {errors[0].str() if errors else 'no answer'}")
