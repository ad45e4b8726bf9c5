"""Photons from a socket: into chunks on disk for the tools, and through a live trigger."""

import asyncio
import json
from collections import OrderedDict
from collections.abc import AsyncIterator, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from rtapipe import times
from rtapipe.chains import Chain, ZmqIn
from rtapipe.chains.support import in_thread
from rtapipe.errors import InputError, unknown
from rtapipe.feeds import chunks
from rtapipe.feeds.chunks import Chunk, Chunker, Packet
from rtapipe.feeds.feed import Feed, observation_name
from rtapipe.feeds.settings import PhotonSettings, TriggerSettings
from rtapipe.feeds.spool import Spool
from rtapipe.job import Detection
from rtapipe.logic import detections
from rtapipe.model import Database

MAX_CHUNKS = 1000
"""How many chunks one packet's span may cover, and how many its late photons may fall in."""
MAX_AHEAD_S = 60
_EARLIEST = times.parse("1980-01-01")  # seconds or milliseconds, taken for microseconds, are less
_QUEUED_PACKETS = 64
_REMEMBERED_PACKETS = 20_000
_RETRY_S = 1.0


def chains(feed: Feed, settings: PhotonSettings) -> list[Chain]:
    def parse(item: Any) -> Packet:
        packet = read_packet(item, settings)
        feed.heard()
        return packet

    seen = OrderedDict[int, None]()

    def unless_repeated(packet: Packet) -> Iterator[Packet]:
        """A sender that reconnects may repeat its last packets, which would look like a burst."""
        key = hash((*packet[:2], *(column.tobytes() for column in packet.columns.values())))
        if key in seen:
            feed.counts["repeats"] += 1
            return
        seen[key] = None
        if len(seen) > _REMEMBERED_PACKETS:
            seen.popitem(last=False)
        feed.counts["photons"] += len(packet.columns["time"])
        yield packet

    socket = ZmqIn(settings.address, parse=parse, set_aside=feed.folder / "set-aside")
    feed.readings = lambda: {name: getattr(socket, name) for name in socket.readings}
    readers = [_trigger(feed, settings.trigger)] if settings.trigger else []
    readers.append(_archive(feed, settings))
    targets = [chain.name for chain in readers]
    return [Chain("socket", unless_repeated, source=socket, to=targets), *readers]


def read_packet(item: Any, settings: PhotonSettings) -> Packet:
    names = ("time", "energy_kev", *settings.columns)
    if not isinstance(item, dict):
        raise InputError(f"a packet is an object with start, stop, {', '.join(names)}")
    fields = "start", "stop", "observation", *names
    if strange := item.keys() - fields:
        raise InputError(unknown("field", min(strange), fields))
    observation = None if item.get("observation") is None else observation_name(item["observation"])
    start, stop, width = item.get("start"), item.get("stop"), times.micros(settings.chunk_s)
    if not (type(start) is type(stop) is int and _EARLIEST <= start <= stop):
        raise InputError("start and stop must be whole Unix microseconds, in that order")
    if stop > times.now() + MAX_AHEAD_S * times.SECOND:
        raise InputError(f"stop is over {MAX_AHEAD_S} s ahead of this host's clock")
    if stop - start > MAX_CHUNKS * width:
        raise InputError(f"the packet spans more than {MAX_CHUNKS} chunks")
    time = np.asarray(item.get("time", ()))
    if time.ndim != 1 or (time.size and time.dtype.kind not in "iu"):
        raise InputError("time must be a list of whole Unix microseconds")
    columns = {"time": time.astype(np.int64, copy=False)}
    for name in names[1:]:
        column = np.asarray(item.get(name, ()))
        if column.shape != time.shape or column.dtype.kind not in "fiub":
            raise InputError(f"{name} must hold a number for each of the {len(time)} times")
        columns[name] = column.astype(np.float64, copy=False)
    if time.size and not _EARLIEST <= time.min() <= time.max() < stop:
        raise InputError("each time must be in Unix microseconds, and before stop")
    if len(np.unique(time[time < start] // width)) > MAX_CHUNKS:
        raise InputError(f"the late photons fall in more than {MAX_CHUNKS} chunks")
    return Packet(start, stop, columns, observation)


def _archive(feed: Feed, settings: PhotonSettings) -> Chain:
    folder = feed.folder / "chunks"
    if settings.path:  # feeds that shared a folder would take each other's chunks for their own
        folder = feed.pipeline.home / Path(settings.path).expanduser() / feed.name

    async def write(chunk: Chunk) -> bytes:
        while True:
            try:
                written = await in_thread(chunks.write, chunk, folder, settings.data_type)
                break
            except OSError as error:  # the sender is held back until there is room again
                feed.trouble("disk", f"cannot write to {folder}: {error.strerror}")
                await asyncio.sleep(_RETRY_S)
        feed.trouble("disk", None)
        feed.counts["rewritten" if written.version else "chunks"] += 1
        return json.dumps(written).encode()

    def notify(db: Database, notes: list[bytes]) -> None:
        for note in notes:
            path, version, good, observation = chunks.Written(*json.loads(note))
            for span in good:
                feed.notify(db, settings.data_type, span, path, version, observation)

    spool = Spool(feed.folder / "to-notify", lambda notes: feed.store(lambda db: notify(db, notes)))
    chunker = Chunker(settings.chunk_s, settings.wait_s)
    return Chain("chunks", chunker, write, spool, spool.deliver, capacity=_QUEUED_PACKETS)


def _trigger(feed: Feed, settings: TriggerSettings) -> Chain:
    from rtapipe.science.bursts.counting import count_photons
    from rtapipe.science.bursts.live import RateTrigger, Trigger
    from rtapipe.science.readers import Band
    from rtapipe.science.readers.kinds import photon_columns
    from rtapipe.series import Events
    from rtapipe.stream import Stepper

    async def frames(packets: AsyncIterator[Packet]) -> AsyncIterator[Events]:
        """Consecutive frames. The graph waits for nothing, so what is late is left to the jobs."""
        reached = 0
        async for start, stop, columns, _ in packets:
            if stop > max(start, reached):
                photons = photon_columns(columns["time"], columns["energy_kev"])
                yield Events.of(photons, [(max(start, reached), stop)], (reached or start, stop))
                reached = stop

    def describe(trigger: Trigger) -> bytes:
        feed.counts["triggers"] += 1
        found = Detection(
            trigger.start,
            far_hz=trigger.far_hz,
            significance=trigger.significance,
            duration_s=(trigger.stop - trigger.start) / times.SECOND,
        )
        return json.dumps(asdict(found)).encode()

    async def record(notes: list[bytes]) -> None:
        found = [Detection(**json.loads(note)) for note in notes]
        await feed.store(lambda db: _record_once(db, feed, found), exclusive=True)

    graph = Stepper(
        count_photons(Band(settings.emin_kev, settings.emax_kev), settings.min_timescale_s),
        RateTrigger(**settings.model_dump(exclude={"emin_kev", "emax_kev"})),
    )
    spool = Spool(feed.folder / "to-raise", record)
    return Chain("trigger", frames, graph, describe, spool, spool.deliver, capacity=_QUEUED_PACKETS)


def _record_once(db: Database, feed: Feed, found: list[Detection]) -> None:
    """After a crash, the spool gives again what may have been stored already."""
    sql = """SELECT id FROM detection WHERE stop_us >= :start AND start_us = :start
        AND detected_by = :name AND significance = :significance AND origin = :origin"""
    for each in found:
        same = {"start": each.time, "significance": each.significance, "origin": feed.origin}
        if not db.all(sql, name=feed.name, **same):
            detections.record(db, detections.Finder(feed.name, origin=feed.origin), each)
