"""A job's inputs, opened and sorted by detector."""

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
    """Open the inputs, which must be of these kinds. No instant of a detector is read twice.

    A detector is what its files call it or, if they give no name, a data type.
    """
    found: dict[str, Detector[File]] = {}
    for each in sorted(job.inputs, key=lambda each: each.span):
        file = open_data(each.path)
        if not isinstance(file, kinds):
            wanted = " or ".join(_HOLDS[kind] for kind in kinds)
            raise InputError(
                f"{file.path} holds {_HOLDS[type(file)]}, but this tool needs {wanted}"
            )
        name = file.detector or each.data_type
        detector = found.setdefault(name, Detector(name, [], []))
        start = max(each.span[0], file.span[0], *(stop for _, (_, stop) in detector.parts[-1:]))
        if start < (stop := min(each.span[1], file.span[1], job.span[1])):
            detector.parts.append((file, (start, stop)))
            bad = intervals.merge([*detector.bad_time, *job.bad_time.get(each.data_type, ())])
            detector.bad_time[:] = bad
    return [detector for detector in found.values() if detector.parts]
