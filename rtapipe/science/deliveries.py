"""A job's inputs, opened and sorted by detector."""

from collections import Counter
from dataclasses import dataclass
from typing import Generic, TypeVar

from rtapipe import intervals
from rtapipe.errors import InputError
from rtapipe.intervals import Span
from rtapipe.job import Job
from rtapipe.science.readers import CountFile, PhotonFile, StrainFile, open_data

File = TypeVar("File", bound=PhotonFile | CountFile | StrainFile)

_HOLDS = {PhotonFile: "photons", CountFile: "a light curve", StrainFile: "strain"}


@dataclass(frozen=True, slots=True)
class Detector(Generic[File]):
    """The files of one detector in time order, each with the span that may be read from it."""

    name: str
    parts: list[tuple[File, Span]]
    bad_time: list[Span]


def by_detector(job: Job, *kinds: type[File]) -> list[Detector[File]]:
    """Open the inputs, which must be of these kinds. No instant of a detector is read twice."""
    found: dict[tuple[str, str | None], list[tuple[File, Span]]] = {}
    for each in sorted(job.inputs, key=lambda each: each.span):
        file = open_data(each.path)
        if not isinstance(file, kinds):
            wanted = " or ".join(_HOLDS[kind] for kind in kinds)
            raise InputError(
                f"{file.path} holds {_HOLDS[type(file)]}, but this tool needs {wanted}"
            )
        start, stop = max(each.span[0], file.span[0]), min(each.span[1], file.span[1], job.span[1])
        parts = found.setdefault((each.data_type, file.detector), [])
        if (
            parts
            and not file.detector
            and file.path != parts[-1][0].path
            and (start + stop) // 2 < parts[-1][1][1]
        ):
            # Only by hand do inputs overlap: files that name no detector are then one each.
            parts = found.setdefault((each.data_type, file.path.name), [])
        start = max(start, parts[-1][1][1]) if parts else start
        if start < stop:
            parts.append((file, (start, stop)))
    uses = Counter(detector or data_type for data_type, detector in found)
    return [
        Detector(
            name if uses[name := detector or data_type] == 1 else f"{data_type}.{name}",
            parts,
            intervals.merge(job.bad_time.get(data_type, ())),
        )
        for (data_type, detector), parts in found.items()
        if parts
    ]
