import gc
import sys
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rtapipe.errors import ConfigurationError, InputError
from rtapipe.series import (
    IIR,
    Add,
    Align,
    Apply,
    Correlate,
    Events,
    EventSource,
    Gate,
    Noise,
    Peaks,
    Resample,
    Series,
    Signal,
    Threshold,
    TorchModule,
    Whiten,
    gather,
)
from rtapipe.stream import Collect, Graph, Null, Subprocess
from tests.series.support import (
    assert_matches,
    cut,
    cuts,
    everywhere,
    holes,
    home,
    noise,
    run,
    series,
)
from tests.support import need_module


def aligned(sources, **options):
    """The frames on each output of an `Align`."""
    align = Align([str(index) for index in range(len(sources))], **options)
    graph = Graph(sources, align)
    sinks = [graph.connect(align[pad], Collect()) for pad in align.outputs]
    graph.run()
    return [sink.frames for sink in sinks]


@given(cuts, cuts, holes, st.sampled_from([Fraction(100, 3), 100, 441]), st.integers(-300, 300))
def test_align_gives_common_spans_and_loses_nothing(cut_a, cut_b, holes, rate, start):
    inputs = series(noise(500), holes=holes), series(noise(2, 400), rate, start, holes)
    outputs = aligned([cut(inputs[0], cut_a), cut(inputs[1], cut_b)])
    for first, second in zip(*outputs, strict=True):
        assert 0 <= second.start_s - first.start_s < 1 / Fraction(rate)
        assert 0 <= second.stop_s - first.stop_s < 1 / Fraction(rate)
    for given_frame, frames in zip(inputs, outputs, strict=True):
        whole = Series.join(frames)
        assert whole.good == given_frame.good
        assert_matches(whole.slice(given_frame.start, given_frame.stop), given_frame.filled())


def test_align_cuts_series_and_events_at_whole_seconds():
    events = Events.of({"time": [999_999, 1_000_000, 2_500_000]}, [(900_000, 2_600_000)])
    sources = [Signal(1, 100, 2, start_s=0.5, frame_s=0.3), EventSource(events, 0.4)]
    frames, lists = aligned(sources, frame_s=1)
    assert [frame.good for frame in frames] == [[(50, 100)], [(100, 200)], [(200, 250)]]
    assert [frame.start for frame in frames] == [0, 100, 200]
    assert [each.time.tolist() for each in lists] == [[999_999], [1_000_000], [2_500_000]]
    assert [each.good_s for each in lists] == [0.1, 1, 0.6]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (Series(np.ones(5), 100, 6), r"'in'.*discontinuity.*0.05 s.*0.06 s"),
        (Series(np.ones(5), 100, 4), "discontinuity"),
        (Series(np.ones(5), 200, 5), "changed from.*100 Hz.*200 Hz"),
        (Series(np.ones(5, "float32"), 100, 5), "changed from.*float64.*float32"),
        (Series(np.ones((2, 5)), 100, 5), r"changed from.*\[5\].*\[2, 5\]"),
    ],
)
def test_a_break_in_a_stream_is_reported(second, message):
    with pytest.raises(InputError, match=message):
        gather([Series(np.ones(5), 100), second], Resample(50))


def test_an_input_that_runs_away_from_a_stalled_one_is_an_error():
    stalled = iter([Series(np.ones(1), 1), *[None] * 200])
    with pytest.raises(InputError, match="'a' is more than 100 s ahead"):
        gather([Signal(1, 1), Graph().connect(stalled)], Add())


def test_sources_of_very_different_frames_and_starts_are_no_runaway():
    sources = [Signal(1, 1, 2000), Signal(1, 1, 1000, start_s=500, frame_s=400)]
    assert gather(sources, Add()).good == [(500, 1500)]


def test_inputs_on_different_clocks_are_refused_at_once():
    with pytest.raises(InputError, match="same clock"):
        gather([Signal(1, 16384, 3), Signal(1, 16384, 3, start_s=1_126_259_446)], Add())


def test_a_bare_array_is_refused():
    with pytest.raises(InputError, match="takes Series or Events, not ndarray"):
        gather([np.ones(4)], Resample(1))


@everywhere
@pytest.mark.parametrize("edges", ["zeros", "gap"])
@settings(max_examples=25)
@given(cuts, holes, st.integers(0, 30), st.integers(0, 30), st.none() | st.integers(1, 70))
def test_apply_gives_overlap_however_framed(place, edges, sizes, holes, before, after, stride):
    def ends(window):
        assert stride is None or len(window) == before + stride + after
        return window[before + after :] - 2 * window[: len(window) - before - after]

    frame = series(noise(500), start=13, holes=holes)
    frame.data[450] = np.nan
    options = {"stride": stride, "aligned": stride is not None, "edges": edges}
    output = run(frame, sizes, Apply(ends, overlap=(before, after), **options), place=place)
    padded = np.pad(
        frame.filled(), (before, after), constant_values=np.nan if edges == "gap" else 0
    )
    taps = np.zeros(before + 1 + after)
    taps[0] -= 2
    taps[-1] += 1
    assert output.start == 13
    assert_matches(output, np.correlate(padded, taps))


@pytest.mark.parametrize(
    ("policy", "gaps"), [("spread", [(25, 28)]), ("blank", [(20, 30)]), ("zero", [])]
)
def test_gap_policies(policy, gaps):
    element = Apply(lambda x: x[1:], overlap=(1, 0), stride=10, gaps=policy)
    output = run(series(np.ones(50), holes=[(25, 2)]), [7], element)
    assert output.gaps == gaps
    assert output.data[25:28].tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("on_boundary", "start_s", "means"),
    [(False, "0.03", [5, 10, 15, np.nan]), (True, "0", [np.nan, 7, 12, 17])],
)
def test_apply_decimates(on_boundary, start_s, means):
    options = {"stride": 10, "decimate": 5, "aligned": on_boundary, "edges": "gap"}
    element = Apply(lambda x: x.reshape(-1, 5).mean(1), **options)
    output = run(series(np.arange(3.0, 20), start=3), [4], element)
    assert (output.rate, output.start_s) == (20, Fraction(start_s))
    assert_matches(output, np.array(means))


def test_a_function_that_works_in_place_harms_no_other_branch():
    frame = series(np.ones(9))
    assert run(frame, [4], Apply(lambda x: np.negative(x, out=x))).data.sum() == -9
    assert frame.data.sum() == 9


def test_an_empty_stream_gives_an_empty_one_but_a_missing_input_is_an_error():
    assert Graph([series(np.ones(0))], Whiten()).collect() == []
    with pytest.raises(InputError, match="'b' ended before its first frame"):
        gather([Signal(1, 1, 3), Signal(1, 1, 0)], Add())


def test_apply_takes_several_inputs():
    a, b = series(noise(90), holes=[(5, 5)]), series(noise(90, seed=1), holes=[(50, 1)])
    output = gather([cut(a, [7]), cut(b, [40])], Apply(np.multiply, ["a", "b"]))
    assert_matches(output, a.filled() * b.filled())


def test_apply_refuses_what_would_depend_on_framing_or_lose_time():
    with pytest.raises(ConfigurationError, match="need a stride"):
        Apply(abs, gaps="blank")
    with pytest.raises(ConfigurationError, match=r"stride is 0.5; it must be a whole number"):
        Apply(abs, stride=0.5)
    with pytest.raises(InputError, match=r"must return 9 samples, not \[10\]"):
        run(series(noise(9)), [9], Apply(abs, overlap=(1, 0)))


@everywhere
def test_a_torch_module_is_an_element(place):
    torch = need_module("torch")
    torch.manual_seed(0)
    layers = torch.nn.Conv1d(2, 3, 5), torch.nn.Dropout(), torch.nn.Tanh()
    module, frame = torch.nn.Sequential(*layers).double(), series(noise(2, 200), holes=[(50, 9)])
    padded = torch.from_numpy(np.pad(frame.filled(), [(0, 0), (2, 2)]))
    expected = torch.tanh(layers[0](padded)).detach().numpy()
    device = "cuda" if place == "cuda" else "cpu"
    output = gather(cut(frame, [33], place), TorchModule(module.to(device), overlap=(2, 2)))
    assert not output.data.requires_grad
    assert_matches(home(output, device), expected)


def test_sources_and_kernels_run_in_a_subprocess_unchanged():
    def chain():
        return Noise(400, 5, seed=1, segments=[(0, 2), (2.5, 5)]), Resample(100), Whiten(0.2)

    assert_matches(gather(*map(Subprocess, chain())), gather(*chain()).filled())


def assert_flat_memory(graph_from, frames):
    """Objects are counted over most of the run; bytes, which is slow, over its last part."""
    samples, blocks, traced = noise(2), [], []

    def source():
        for index in range(frames + 1):
            if index in (frames // 10, frames - 8000):
                gc.collect()
                blocks.append(sys.getallocatedblocks())
            if index == frames - 8000:
                tracemalloc.start()
            if index in (frames - 4000, frames):
                gc.collect()
                traced.append(tracemalloc.get_traced_memory()[0])
            gaps = [(2 * index, 2 * index + 1)] if index % 500 == 7 else ()
            yield Series(samples, 1000, 2 * index, gaps)
        tracemalloc.stop()

    graph_from(source()).run()
    assert blocks[1] - blocks[0] < 300
    assert traced[1] - traced[0] < 16_000  # Keeping the samples would take 64,000.


def test_memory_is_flat_over_a_million_frames():
    def graph(source):
        return Graph(source, Apply(lambda x: x[3:], overlap=(3, 0), stride=64), Null())

    assert_flat_memory(graph, 1_000_000)


def test_memory_is_flat_in_every_kernel_that_keeps_state():
    def graph(source):
        graph = Graph()
        source = graph.connect(source, Align(frame_s=0.01))
        slow = graph.connect(source, Resample(300, half_width=2), Threshold(0, keep=(1, 1)))
        white = graph.connect(source, Whiten(0.064), IIR([1, 0, 0, 1, -0.1, 0]), Correlate([1, 2]))
        graph.connect([white, slow], Gate(), Peaks(1, 0.01), Null())
        return graph

    assert_flat_memory(graph, 16_000)
