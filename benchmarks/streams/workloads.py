"""The time-series workloads and the check of their outputs, for both sides. NumPy only.

Each input is one second of float64 noise, replayed from time 0 in frames of a second or a
sixteenth. The unit is one frame.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

NAMES = [
    *(f"{k}_{frame}" for k in ("amplify", "add", "gate", "threshold") for frame in ("1s", "16th")),
    *("resample_1ch", "resample_64ch", "correlate_bank", "matmul"),
]
_SHAPES = {"resample_64ch": (64, 16384), "correlate_bank": (2048,), "matmul": (256, 2048)}


@functools.cache
def noise(shape: tuple[int, ...], seed: int) -> Any:
    return np.random.default_rng(seed).standard_normal(shape)


def kernel(name: str) -> str:
    return name.partition("_")[0]


def frames_per_second(name: str) -> int:
    return 16 if name.endswith("16th") else 1


def inputs(name: str) -> list[Any]:
    """The second input of `gate` is its control, a gap for the second half of every frame."""
    count = 2 if kernel(name) in ("add", "gate") else 1
    return [noise(_SHAPES.get(name, (16384,)), seed) for seed in range(count)]


def bank() -> Any:
    return noise((256, 2048), 1)


def matrix() -> Any:
    return noise((1024, 256), 1)


def error(name: str, output: Any) -> float:
    """How far a whole second of output, with NaN for gaps, is from the truth, for its size.

    For `resample`, that is ripple and aliases together, up to 90% of the new Nyquist frequency.
    """
    x, *others = inputs(name)
    frame = x.shape[-1] // frames_per_second(name)
    if kernel(name) == "resample":
        output, truth = np.fft.rfft(output)[..., :922], np.fft.rfft(x)[..., :922] / 8
    else:
        truths: dict[str, Callable[[], Any]] = {
            "amplify": lambda: 2 * x,
            "add": lambda: x + others[0],
            "gate": lambda: np.where(np.arange(len(x)) % frame < frame // 2, x, np.nan),
            "threshold": lambda: np.where(abs(x) >= 3.5, x, np.nan),
            "correlate": lambda: bank() @ np.array([np.roll(x, 2047 - k) for k in range(2048)]),
            "matmul": lambda: matrix() @ x,
        }
        truth = truths[kernel(name)]()
    if (np.isnan(output) != np.isnan(truth)).any():
        return np.inf
    return float(np.nanmax(abs(output - truth)) / np.nanmax(abs(truth)))
