"""Items as multipart messages: JSON first, then the raw bytes of each array. Never pickle."""

import json
from collections.abc import Sequence
from typing import Any


def encode(item: Any) -> list[bytes]:
    """
    >>> encode({"n": 1, "raw": b"ab"})
    [b'{"n": 1, "raw": {"$part": 1}}', b'ab']
    """
    parts = [b""]

    def attach(value: Any) -> Any:
        if isinstance(value, bytes | bytearray):
            parts.append(bytes(value))
            return {"$part": len(parts) - 1}
        import numpy as np

        if isinstance(value, np.bool_ | np.integer | np.floating):
            return value.item()
        plain = isinstance(value, np.ndarray) and not isinstance(value, np.ma.MaskedArray)
        if not plain or value.dtype.hasobject or hasattr(value, "unit"):
            raise TypeError(f"cannot send a {type(value).__name__}: only JSON, bytes and arrays")
        parts.append(value.tobytes())
        dtype = np.lib.format.dtype_to_descr(value.dtype)
        return {"$part": len(parts) - 1, "dtype": dtype, "shape": value.shape}

    parts[0] = json.dumps(item, default=attach).encode()
    return parts


def decode(parts: Sequence[bytes]) -> Any:
    """The item that `encode` was given, with lists for tuples. A part may be used once."""
    unused = dict(enumerate(parts[1:], start=1))

    def detach(value: dict[str, Any]) -> Any:
        if "$part" not in value:
            return value
        if value["$part"] not in unused:
            raise ValueError(f"part {value['$part']!r} is missing")
        data = unused.pop(value["$part"])
        if "dtype" not in value:
            return data
        import numpy as np

        dtype = np.lib.format.descr_to_dtype(value["dtype"])
        return np.frombuffer(bytearray(data), dtype).reshape(value["shape"])

    item = json.loads(parts[0], object_hook=detach)
    if unused:
        raise ValueError(f"{len(unused)} parts are left over")
    return item
