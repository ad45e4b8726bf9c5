"""Sends 40 s of simulated photons, with a burst after 30 s: `python send_photons.py ADDRESS`."""

import sys

import numpy as np

from rtapipe import times
from rtapipe.chains import Chain, Node, ZmqOut
from rtapipe.science import simulate

PACKET = times.SECOND // 50


def packets():
    first = times.now() // times.SECOND * times.SECOND - 40 * times.SECOND
    last = first + 40 * times.SECOND
    burst = simulate.Burst(first + 30 * times.SECOND, duration_s=1, rate_hz=2000)
    time, _ = simulate.photons(first, last, 1000, [burst])
    for start in range(first, last, PACKET):
        part = time[slice(*time.searchsorted([start, start + PACKET]))]
        energy = np.full(len(part), 100.0)
        yield {"start": start, "stop": start + PACKET, "time": part, "energy_kev": energy}


Node(Chain("send", ZmqOut(sys.argv[1]), source=packets)).run()
