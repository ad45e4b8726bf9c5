"""Changing the sample rate by any ratio."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from rtapipe.errors import ConfigurationError
from rtapipe.series.adapter import Edges, at_least, choice
from rtapipe.series.arrays import (
    Array,
    coefficients,
    contiguous,
    extended,
    namespace,
    on_cpu,
    windows,
)
from rtapipe.series.clock import Exact, Number, Sampled, exact_rate
from rtapipe.series.frames import Series
from rtapipe.series.linear import FiniteFilter, chunk_length

MAX_TAPS = 1 << 24
_KAISER_BETA = 10.0  # About 100 dB.
_KAISER_WIDTH = 6.6  # The transition band of that window, in cycles over its length.


def lowpass(cutoff_hz: float, rate: Number, half_width: int) -> Array:
    """A Kaiser-windowed sinc of `2 * half_width + 1` taps and unit gain at 0 Hz.

    Its transition band is `3.3 * rate / half_width` wide, and it rejects about 100 dB.
    """
    cutoff = 2 * cutoff_hz / float(exact_rate(rate))
    if not 0 < cutoff <= 1:
        raise ConfigurationError(f"a cutoff of {cutoff_hz} Hz is not within half of {rate} Hz")
    offsets = np.arange(-half_width, half_width + 1)
    taps = np.sinc(cutoff * offsets) * np.kaiser(len(offsets), _KAISER_BETA)
    return taps / taps.sum()


class Polyphase:
    """Up by `up`, a centred filter, down by `down`, as products with a banded matrix.

    Outputs are made a block at a time. Blocks that start at different phases of the filter
    have different matrices, which repeat after `up` outputs.
    """

    def __init__(self, taps: Array, up: int, down: int) -> None:
        self.taps, self.up, self.down = taps, up, down
        self.half = len(taps) // 2
        if up <= 32 or down <= 256:
            self._block = up * -(-(16 if len(taps) > 32 * down else 8) // up)
        else:
            self._block = max(size for size in range(1, 33) if up % size == 0)
        self._length = ((self._block - 1) * down + 2 * self.half) // up + 1
        blocks = np.arange(max(up // self._block, 1))
        outputs = (blocks[:, None] * self._block + np.arange(self._block))[:, None, :]
        inputs = (self._first_input(blocks)[:, None] + np.arange(self._length))[:, :, None]
        index = (self.half + outputs * down - inputs * up).clip(-1, len(taps))
        self._exact = np.append(taps, 0)[index]
        self._matrices: Array = None

    def _first_input(self, block: Any) -> Any:
        return -((block * self._block * self.down - self.half) // -self.up)

    def inputs_for(self, start: int, stop: int) -> tuple[int, int]:
        """The inputs that the blocks holding these outputs read."""
        last = self._first_input((stop - 1) // self._block)
        return self._first_input(start // self._block), last + self._length

    def __call__(self, data: Array, origin: int, start: int, stop: int) -> Array:
        if self._matrices is None:
            self._matrices = coefficients(self._exact, data)
        low, high = self.inputs_for(start, stop)
        rows = extended(data, low - origin, high - origin).reshape(-1, high - low)
        first, last = start // self._block, (stop - 1) // self._block + 1
        blocks = self._one_phase(rows) if len(self._exact) == 1 else self._phases(rows, first, last)
        skipped = start - first * self._block
        return blocks.reshape(*data.shape[:-1], -1)[..., skipped : skipped + stop - start]

    def _one_phase(self, rows: Array) -> Array:
        stretches = windows(rows, self._length, self._block * self.down // self.up)
        if len(rows) < 8 or not on_cpu(rows):
            return contiguous(stretches) @ self._matrices[0]
        # Stretches of one channel overlap, but BLAS reads the same one of every channel in place.
        xp = namespace(rows)
        if xp is not np:
            matrices = self._matrices.expand(stretches.shape[1], -1, -1)
            return xp.bmm(stretches.swapaxes(0, 1), matrices).swapaxes(0, 1)
        output = np.empty((*stretches.shape[:2], self._block), rows.dtype)
        np.matmul(stretches.swapaxes(0, 1), self._matrices[0], out=output.swapaxes(0, 1))
        return output

    def _phases(self, rows: Array, first: int, last: int) -> Array:
        period = len(self._exact)
        first, last = first % period, first % period + last - first
        stretches = windows(rows, self._length, 1).swapaxes(0, 1)
        starts = self._first_input(np.arange(first, last)) - self._first_input(first)
        parts = []
        for turn in range(0, last, period):
            low, high = max(first, turn), min(last, turn + period)
            matrices = self._matrices[low - turn : high - turn]
            parts.append(stretches[starts[low - first : high - first]] @ matrices)
        return namespace(rows).concatenate(parts).swapaxes(0, 1)


def design(up: int, down: int, half_width: int) -> list[Polyphase]:
    """The stages of a resampler.

    A large decimation starts with a short filter that only has to protect the final band, which
    leaves the sharp one a fraction of the samples.
    """
    if 2 * half_width * max(up, down) > MAX_TAPS:
        raise ConfigurationError(
            f"resampling by {up}/{down} needs more than {MAX_TAPS} taps; "
            "choose rates with a simpler ratio, or resample in two steps"
        )
    if up == down:
        return [Polyphase(np.ones(1), 1, 1)]
    stages = []
    coarse = max((n for n in range(3, down // (2 * up) + 1) if down % n == 0), default=1)
    if coarse > 1:
        transition = 1 / coarse - 1.1 * up / down
        taps = lowpass(0.5 / coarse, 1, math.ceil(_KAISER_WIDTH / transition / 2))
        stages.append(Polyphase(taps, 1, coarse))
        down //= coarse
    taps = lowpass(0.5 / max(up, down), 1, half_width * max(up, down))
    phases = np.arange(len(taps)) % up
    taps /= np.bincount(phases, taps)[phases]  # A constant stays exactly that.
    return [*stages, Polyphase(taps, up, down)]


class Resample(FiniteFilter):
    """Change to any rate, with unit gain and no delay.

    The filter reaches `half_width` samples of the lower rate to each side. With the default, up
    to 90% of the lower Nyquist frequency the gain is within 3e-5 of one, and aliases 95 dB down.
    """

    def __init__(self, rate: Number, *, half_width: int = 32, edges: Edges = "zeros") -> None:
        self.rate = exact_rate(rate)
        self.half_width = at_least("half_width", half_width, 1)
        self.edges = choice("edges", edges, "zeros", "gap")

    def negotiate(self, spec: Any) -> Sampled:
        return Sampled(self.rate)

    def configure(self, frame: Series) -> None:
        ratio: Exact = Fraction(self.rate) / frame.rate
        self.up, self.down = ratio.numerator, ratio.denominator
        self.stages = design(self.up, self.down, self.half_width)
        *coarse, sharp = self.stages
        half = sharp.half
        for stage in coarse:
            half = half * stage.down + stage.half * self.up
        self.reach(half, half)
        channels = math.prod(frame.data.shape[:-1]) * math.ceil(ratio)
        self.longest = chunk_length(frame.data, channels, self.before + self.after)

    def filter(self, data: Array, origin: int, start: int, stop: int) -> Array:
        *coarse, sharp = self.stages
        for stage in coarse:
            low, high = sharp.inputs_for(start, stop)
            data, origin = stage(data, origin, low, high), low
        return sharp(data, origin, start, stop)
