"""Messages between a graph and its own subprocess, with large arrays in shared memory."""

import os
import pickle
import socket
import struct
from typing import Any, BinaryIO, NamedTuple

SHARED_FROM_BYTES = 1 << 17

_HEADER = struct.Struct("QQ")  # The length of the pickle, and the number of shared buffers.


class Parcel(NamedTuple):
    """A message ready to send. Its memory has no name, so nothing outlives a killed process."""

    data: bytes
    memory: BinaryIO | None


def pack(message: Any) -> Parcel:
    shared: list[memoryview] = []

    def keep_inline(buffer: pickle.PickleBuffer) -> bool:
        if (view := buffer.raw()).nbytes < SHARED_FROM_BYTES:
            return True
        shared.append(view)
        return False

    body = pickle.dumps(message, protocol=5, buffer_callback=keep_inline)
    memory = None
    if shared:
        memory = os.fdopen(os.memfd_create("rtapipe-frame"), "wb")
        memory.writelines(shared)
        memory.seek(0)
    sizes = struct.pack(f"{len(shared)}Q", *(view.nbytes for view in shared))
    return Parcel(_HEADER.pack(len(body), len(shared)) + sizes + body, memory)


def send(channel: socket.socket, parcel: Parcel) -> None:
    sent = 0
    if parcel.memory:
        with parcel.memory:
            sent = socket.send_fds(channel, [parcel.data[:1]], [parcel.memory.fileno()])
    channel.sendall(memoryview(parcel.data)[sent:])


def receive(channel: socket.socket) -> Any:
    """The next message, or EOFError."""
    start, descriptors, _, _ = socket.recv_fds(channel, _HEADER.size, 1)
    length, count = _HEADER.unpack(start + _read(channel, _HEADER.size - len(start)))
    buffers = [bytearray(size) for size in struct.unpack(f"{count}Q", _read(channel, 8 * count))]
    if buffers:
        with os.fdopen(descriptors[0], "rb") as memory:
            for buffer in buffers:
                memory.readinto(buffer)
    return pickle.loads(_read(channel, length), buffers=buffers)


def _read(channel: socket.socket, size: int) -> bytearray:
    data = bytearray(size)
    rest = memoryview(data)
    while rest:
        if not (count := channel.recv_into(rest)):
            raise EOFError
        rest = rest[count:]
    return data
