"""Write a sine sampled at 128 Hz to a file, beside its downsampling to 64 Hz."""

from rtapipe.series import Resample, Wave, WriteText
from rtapipe.stream import Graph

sine = Wave(5, rate=128, duration_s=3)
graph = Graph(sine, WriteText("sine_128.txt"))
graph.connect(sine, Resample(64), WriteText("sine_64.txt"))
graph.run()
