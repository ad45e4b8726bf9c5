"""LVK alerts as SCiMMA sends them: an Avro container with its schema and one record."""

import io
import itertools
from typing import Any

from rtapipe.alerts import documents
from rtapipe.alerts.statement import Statement
from rtapipe.errors import InputError


def read(raw: bytes) -> Statement:
    import fastavro

    try:
        reader = fastavro.reader(io.BytesIO(raw))
        if reader.codec != "null":  # the size limit would not hold
            raise InputError(
                f"the Avro container is compressed ({reader.codec:.20}); LVK's are not"
            )
        documents.check_depth(reader.writer_schema)
        _takes_space(reader.writer_schema, {})
        records = list(itertools.islice(reader, 2))
    except InputError:
        raise
    except Exception as error:  # fastavro has no common class for damaged input
        raise InputError(f"the Avro container is truncated or damaged: {error!r:.200}") from None
    if len(records) != 1:
        raise InputError("the Avro container must hold exactly one record")
    return documents.from_document(records[0])


def _takes_space(schema: Any, named: dict[str, bool | None]) -> bool:
    """Whether a value fills a byte or more. Refuses schemas that let few bytes decode for ever."""
    if isinstance(schema, list):
        for choice in schema:
            _takes_space(choice, named)
        return True
    if isinstance(schema, str):
        if (known := named.get(schema, schema != "null")) is None:
            raise InputError("the Avro schema contains itself, so its nesting has no limit")
        return known
    if "fields" in schema:
        named[schema["name"]] = None
        sizes = [_takes_space(field["type"], named) for field in schema["fields"]]
        if not any(sizes):
            raise InputError("the Avro schema has a record that holds nothing")
        named[schema["name"]] = True
    elif "items" in schema and not _takes_space(schema["items"], named):
        raise InputError("the Avro schema has an array of nothing, so its size has no limit")
    elif "values" in schema:
        _takes_space(schema["values"], named)
    elif schema.get("size") == 0:
        raise InputError("the Avro schema has a fixed type that holds nothing")
    return _takes_space(schema["type"], named)
