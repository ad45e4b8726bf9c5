"""The photon feed under `rtapipe run`, held to one core, with its default chunks and trigger."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
import psutil
import zmq

from benchmarks.harness import Figure
from benchmarks.pipeline.rig import Rig, rig
from rtapipe import fits, times
from rtapipe.chains import wire
from rtapipe.times import SECOND

RATE_HZ = 100_000
PACKET = SECOND // 100
SUSTAINED_S = 20
BURSTS = 9
SETTINGS = """
[feeds.eye]
kind = "photons"
data_type = "photons"
address = "tcp://127.0.0.1:*"
trigger = {}
"""


class Detector:
    """Its clock starts in the past, so that it may run fast between the timed stretches."""

    def __init__(self, socket: zmq.Socket[bytes]) -> None:
        self._socket, self._random = socket, np.random.default_rng(5)
        self.clock = times.parse("2024-03-15T10:00:00")
        self.sent = 0

    def packet(self, rate_hz: float) -> list[bytes]:
        start, self.clock = self.clock, self.clock + PACKET
        count = self._random.poisson(rate_hz * PACKET / SECOND)
        self.sent += count
        instants = np.sort(self._random.integers(start, self.clock, count))
        columns = {"time": instants, "energy_kev": self._random.uniform(10, 1000, count)}
        return wire.encode({"start": start, "stop": self.clock, **columns})

    def hurry(self, seconds: float) -> None:
        for _ in range(times.micros(seconds) // PACKET):
            self._socket.send_multipart(self.packet(RATE_HZ))

    def observe(
        self, seconds: float, rate_hz: float = RATE_HZ, is_done: Callable[[], object] = bool
    ) -> float:
        """In real time, each packet sent as it ends. Returns the monotonic time of clock zero."""
        zero = time.monotonic() - self.clock / SECOND
        for _ in range(times.micros(seconds) // PACKET):
            packet = self.packet(rate_hz)
            while (left := zero + self.clock / SECOND - time.monotonic()) > 0:
                if is_done():
                    self._socket.send_multipart(packet)
                    return zero
                time.sleep(min(left, 0.001))
            self._socket.send_multipart(packet)
        return zero


def catch_up(each: Rig, detector: Detector) -> None:
    """Wait until all but the chunk that is still open has been notified."""
    needed, deadline = times.iso(detector.clock - 2 * SECOND), time.monotonic() + 60
    while (each.pipeline.db.value("SELECT MAX(tstop) FROM data_notification") or "") < needed:
        if time.monotonic() > deadline:
            raise TimeoutError((each.home / "manager.log").read_text())
        time.sleep(0.005)


def burst_latency(each: Rig, detector: Detector) -> float:
    """From the end of the window that triggers to the alert's row being visible to a client."""
    db = each.pipeline.db
    detector.hurry(35)
    catch_up(each, detector)
    detector.observe(0.53)
    before = db.next_id("science_alert")
    zero = detector.observe(2, 1.2 * RATE_HZ, lambda: db.next_id("science_alert") > before)
    seen = time.monotonic()
    if db.next_id("science_alert") != before + 1:
        raise RuntimeError("a burst did not raise exactly one alert")
    return seen - zero - int(db.value("SELECT MAX(stop_us) FROM detection")) / SECOND


def run() -> Iterator[Figure]:
    with rig(settings=SETTINGS) as each, zmq.Context() as context:
        each.pipeline.sql("INSERT INTO data_type (name) VALUES ('photons')")
        with context.socket(zmq.PUSH) as socket, each.manager():
            while not (feeds := each.pipeline.status().feeds):
                time.sleep(0.02)
            socket.connect(feeds[0].detail["endpoint"])
            detector = Detector(socket)
            detector.hurry(5)
            catch_up(each, detector)
            feed = psutil.Process(feeds[0].detail["pid"])
            core = feed.cpu_affinity()[-1:]
            for thread in feed.threads():
                with suppress(psutil.NoSuchProcess):  # some last for one write
                    psutil.Process(thread.id).cpu_affinity(core)
            used, sent = sum(feed.cpu_times()[:2]), detector.sent
            detector.observe(SUSTAINED_S)
            used, sent = sum(feed.cpu_times()[:2]) - used, detector.sent - sent
            latencies = [burst_latency(each, detector) for _ in range(BURSTS)]
            memory_mb = feed.memory_info().rss / 1e6
        uris = each.pipeline.db.column("SELECT uri FROM data_notification ORDER BY version")
        newest = {uri.rpartition("_v")[0]: uri for uri in uris}  # a stall makes a second version
        stored = sum(len(fits.read(uri).table("EVENTS")) for uri in newest.values())
    if stored != detector.sent:
        raise RuntimeError(f"{detector.sent:,} photons were sent, and {stored:,} notified")
    note = f"{used / SUSTAINED_S:.0%} of a core at {RATE_HZ:,} a second, in {memory_mb:.0f} MB"
    yield Figure("photon_feed", used / sent, note=f"{note}; none of {stored:,} lost")
    note = f"median of {BURSTS}, at the same rate; the slowest took {max(latencies):.3f} s"
    yield Figure("burst_to_alert", statistics.median(latencies), note=note)
