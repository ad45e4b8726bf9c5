"""A counter, printed by a sink."""

from rtapipe.stream import Graph

Graph(range(1, 6), print).run()
