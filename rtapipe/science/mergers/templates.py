"""Waveform templates, cut down to the part that a search can see."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from rtapipe.errors import InputError
from rtapipe.files import open_binary
from rtapipe.science.readers.gwosc import hdf5

MAX_BANK_BYTES = 2 << 30
MAX_TEMPLATE_SAMPLES = 1 << 25  # half an hour at 16 kHz
TAPER_S = 0.5


@dataclass(frozen=True, slots=True)
class Template:
    """The plus polarisation. `merger` is the sample of the highest amplitude."""

    name: str
    samples: NDArray[np.float32]
    rate: int
    merger: int

    @property
    def lead_s(self) -> float:
        return self.merger / self.rate

    @property
    def tail_s(self) -> float:
        return (len(self.samples) - self.merger) / self.rate

    def spectrum(self, length: int, rate: int) -> NDArray[np.complex64]:
        """For `length` samples of strain at any rate, with the merger at time zero."""
        wrapped = np.zeros(length * self.rate // rate, np.float32)
        wrapped[: len(self.samples) - self.merger] = self.samples[self.merger :]
        wrapped[len(wrapped) - self.merger :] = self.samples[: self.merger]
        spectrum = fft.rfft(wrapped)[: length // 2 + 1]
        return np.pad(spectrum, (0, length // 2 + 1 - len(spectrum)))


def read_bank(paths: Sequence[Path], low_hz: float) -> list[Template]:
    """The templates in some files, or in the HDF5 files of some folders."""
    bank, size = [], 0
    for path in paths:
        files = sorted(file for file in path.glob("*") if {".h5", ".hdf5"} & {*file.suffixes})
        if path.is_dir() and not files:
            raise InputError(f"the folder {path} holds no .hdf5 template")
        for template in (each for file in files or [path] for each in _read(file, low_hz)):
            bank.append(template)
            if (size := size + template.samples.nbytes) > MAX_BANK_BYTES:
                raise InputError(f"the bank is over {MAX_BANK_BYTES >> 30} GiB: split it")
    return bank


def fade_in(samples: Any, length: int) -> None:
    samples[:length] *= np.sin(np.linspace(0, np.pi / 2, length)) ** 2


def _read(path: Path, low_hz: float) -> Iterator[Template]:
    with open_binary(path) as opened, hdf5(path, opened, "a template") as file:
        stored, rate = file["template"], int(file["meta"].attrs["fs"])
        if (
            stored.ndim not in (2, 3)
            or stored.shape[-2] != 2
            or not stored.size
            or rate <= 2 * low_hz
        ):
            raise InputError(
                f"{path} holds a template of shape {stored.shape} at {rate} Hz; it must be "
                f"(2, samples) or (templates, 2, samples), at over {2 * low_hz:g} Hz"
            )
        if stored.shape[-1] > MAX_TEMPLATE_SAMPLES or rate > MAX_TEMPLATE_SAMPLES:
            raise InputError(f"{path} holds a template of over {MAX_TEMPLATE_SAMPLES:,} samples")
        if stored.ndim == 2:
            yield _template(path.name, stored[()], rate, low_hz)
        else:
            for index, waves in enumerate(stored):
                yield _template(f"{path.name}[{index}]", waves, rate, low_hz)


def _template(name: str, waves: Any, rate: int, low_hz: float) -> Template:
    if not 0 < (peak := np.abs(waves[0]).max()) < np.inf or not np.isfinite(waves[1]).all():
        raise InputError(f"the template {name} is all zero, or not finite")
    plus, cross = (waves / peak).astype(np.float32)  # the square of a strain would underflow
    merger = int((plus**2 + cross**2).argmax())
    # A waveform that is cut off at its start would ring across the band.
    fade_in(plus, min(round(TAPER_S * rate), merger // 4))
    first, last = _audible(plus[: merger + rate], rate, low_hz)
    first, last = min(first, merger), max(last, merger + 1)
    ramp = min(round(TAPER_S * rate), first)
    samples = plus[first - ramp : last].copy()
    fade_in(samples, ramp)
    return Template(name, samples, rate, merger - first + ramp)


def _audible(plus: Any, rate: int, low_hz: float) -> tuple[int, int]:
    """The samples that hold all but a trace of the power above `low_hz`."""
    length = fft.next_fast_len(len(plus) + rate, real=True)
    spectrum = fft.rfft(plus, length)
    edge = round(low_hz * length / rate)
    spectrum[:edge] *= np.sin(np.pi / 2 * np.clip(np.linspace(-4, 1, edge), 0, 1)) ** 2
    power = np.cumsum(fft.irfft(spectrum, length)[: len(plus)] ** 2, dtype=np.float64)
    first, last = power.searchsorted(power[-1] * np.array([1e-3, 1 - 1e-6]))
    return int(first), int(last) + 1
