"""Graphs of elements that run in lock-step. Standard library only; see docs/streams.md.

>>> Graph(range(4), lambda n: n * n).collect()
[0, 1, 4, 9]

**Frames.** Any object but None is a frame, and the engine never looks inside one. `Frame` is
a ready-made envelope. None means "nothing on this pass", and a source returns `END` when done.

**Elements.** Subclass `Source`, `Transform` or `Sink` and write `process`, which takes one
argument per pad in `inputs` and returns a frame (a tuple, with several `outputs`), or None. Write
it as a generator to emit any number of frames. No `super().__init__()` is needed, and
dataclasses work. `Element` describes the optional hooks, which are called in this order:
`negotiate` (specs, before the run), `start`, `process`, `input_ended`, `flush`, `close`.

>>> class Pairs(Transform):
...     held = None
...     def process(self, frame):
...         if self.held is None:
...             self.held = frame
...             return None
...         pair, self.held = (self.held, frame), None
...         return pair
...     def flush(self):
...         if self.held is not None:
...             yield (self.held,)
>>> Graph("abcde", Pairs()).collect()
[('a', 'b'), ('c', 'd'), ('e',)]

**Wiring.** `Graph(a, b, c)` and `graph.connect(a, b, c)` link neighbours. Each may be an element,
a pad (`element["name"]`), a list of those, a plain function or, in first place, an iterable.

>>> graph, numbers = Graph(), Iterate([1, 2, 3])
>>> squares = graph.connect(numbers, lambda n: n * n)
>>> sums = graph.connect([numbers, squares], lambda n, square: n + square, Collect())
>>> graph.run()
>>> sums.frames
[2, 6, 12]

**Several inputs.** By default `process` gets the n-th frame of every input together. An element
that aligns for itself sets `paired = False`: it is then called whenever any input has a frame,
with None for the others, and `input_ended` tells it when each one ends. Sources that keep a
`position` advance together in time, whatever their frame sizes.

**Running.** `graph.run()` works in any thread. In the main one, SIGINT and SIGTERM end the
stream early and flush it, except in a pipeline's job or with `signals=False`.
`Stepper` pushes frames through by hand.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rtapipe.stream.basic import Collect, Function, Iterate, Map, Null, Usage
from rtapipe.stream.elements import END, Controlled, Element, Frame, Pad, Sink, Source, Transform
from rtapipe.stream.graph import Graph, Group
from rtapipe.stream.stepper import Stepper

if TYPE_CHECKING:
    from rtapipe.stream.control import Control
    from rtapipe.stream.profile import Profile
    from rtapipe.stream.workers import Subprocess, Threaded, WorkerError

__all__ = [
    "END",
    "Collect",
    "Control",
    "Controlled",
    "Element",
    "Frame",
    "Function",
    "Graph",
    "Group",
    "Iterate",
    "Map",
    "Null",
    "Pad",
    "Profile",
    "Sink",
    "Source",
    "Stepper",
    "Subprocess",
    "Threaded",
    "Transform",
    "Usage",
    "WorkerError",
]

_ON_FIRST_USE = {
    "Control": "control",
    "Profile": "profile",
    "Subprocess": "workers",
    "Threaded": "workers",
    "WorkerError": "workers",
}


def __getattr__(name: str) -> Any:
    if name not in _ON_FIRST_USE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_ON_FIRST_USE[name]}"), name)
