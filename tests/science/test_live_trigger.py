import numpy as np
import pytest

from rtapipe import times
from rtapipe.errors import ConfigurationError
from rtapipe.science import simulate
from rtapipe.science.bursts.counting import count_photons
from rtapipe.science.bursts.live import RateTrigger
from rtapipe.science.readers import Band, open_data
from rtapipe.series import Bin, Bins, Events, EventSource
from rtapipe.stream import Graph, Stepper
from tests.science.jobs import T0, at, expected


def triggers(rate, length_s, frame_s=None, good=None, bursts=(), **options):
    time, _ = simulate.photons(T0, at(length_s), lambda t: rate((t - T0) / 1e6), bursts)
    events = Events.of({"time": time}, good or [(T0, at(length_s))])
    return Graph(EventSource(events, frame_s), Bin(0.064), RateTrigger(**options)).collect()


@pytest.mark.parametrize("index", [0, 1])
def test_real_bursts_trigger_once_and_when_the_reference_does(data, index):
    reference = expected(data / "grb")["bursts"][index]
    file = open_data(data / "grb" / reference["file"])
    origin = times.from_clock(reference["trigger_met"], "met")
    count = Bin(0.064, origin, weights=Band(50, 300).holds)
    chain = EventSource(file.photons(file.span), 1), count, RateTrigger(threshold_sigma=5)
    (trigger,) = Graph(*chain).collect()
    assert trigger.stop == at(reference["trailing"]["first_alarm_s"], origin)


def test_the_trigger_comes_with_the_frame_that_ends_its_window(data):
    file = open_data(data / "grb/glg_tte_n5_bn170817529_v00.fit")
    middle = times.parse("2017-08-17T12:41:06")
    frames = Graph(EventSource(file.photons((at(-30, middle), at(5, middle))), 0.01)).collect()
    with Stepper(count_photons(Band(50, 300), 0.064), RateTrigger()) as stepper:
        ((now, trigger),) = [(f.stop, trigger) for f in frames for trigger in stepper.send(f)]
    assert 0 <= now - trigger.stop < 10_000 and abs(trigger.stop - middle) < 1e6


def test_one_trigger_per_burst_whatever_the_frames():
    bursts = [simulate.Burst(at(40), 60, 900), simulate.Burst(at(170), 0.3, 900)]
    whole = triggers(lambda t: 300, 200, bursts=bursts)
    assert [round((trigger.stop - T0) / 1e6) for trigger in whole] == [40, 170]
    cut = triggers(lambda t: 300, 200, 0.37, bursts=bursts)
    assert [trigger.stop for trigger in cut] == [trigger.stop for trigger in whole]


@pytest.mark.parametrize(
    ("rate", "good"),
    [
        (lambda t: 1000 * (t > 30), None),
        (lambda t: 1000 * np.clip(t / 25, 0, 1), None),
        (lambda t: 1000 * (abs(t - 40) > 2), None),
        (lambda t: 1000 + 1000 * (t > 45), [(T0, at(40)), (at(50), at(90))]),
    ],
)
def test_gaps_and_turn_on_do_not_trigger(rate, good):
    assert triggers(rate, 90, 1, good) == []


def test_the_false_alarm_rate_is_as_stated():
    edges = T0 + 64_000 * np.arange(400_001)
    counts = np.random.default_rng(1).poisson(20, 400_000)
    bins = Bins(edges[:-1], edges[1:], counts, np.full(len(counts), 0.064))
    found = Graph([bins], RateTrigger(threshold_sigma=4, separation_s=4)).collect()
    stated = max(trigger.far_hz for trigger in found) * 400_000 * 0.064
    assert 0.6 * stated < len(found) < 1.2 * stated


def test_timescales_are_checked():
    with pytest.raises(ConfigurationError, match="timescales"):
        RateTrigger(1, 0.1)
