"""What a notice or a bare sky map says, as plain JSON values."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rtapipe import times
from rtapipe.alerts.notice import Notice
from rtapipe.alerts.reading import SKY_MAP_SIGNATURES, read
from rtapipe.errors import InputError

if TYPE_CHECKING:
    from rtapipe.sky.maps import SkyMap

_SHOWN = [field.name for field in dataclasses.fields(Notice) if field.repr]


def summarise(path: Path) -> dict[str, Any]:
    """The fields of a notice, with `skymap` for an embedded map. A bare map has only `skymap`."""
    if path.is_file() and _is_map(path):
        from rtapipe.sky.maps import SkyMap

        return dict.fromkeys(_SHOWN) | {"is_retraction": False, "skymap": _of(SkyMap.read(path))}
    notice = read(path)
    summary: dict[str, Any] = {name: getattr(notice, name) for name in _SHOWN}
    summary["skymap"] = None
    for name in ("event_time", "issued_at"):
        summary[name] = summary[name] and times.iso(summary[name])
    if notice.skymap_bytes:
        from rtapipe.sky.maps import SkyMap

        try:
            summary["skymap"] = _of(SkyMap.from_fits_bytes(notice.skymap_bytes))
        except InputError as error:
            summary["details"] = notice.details | {"problem": str(error)}
    return summary


def _is_map(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(16).startswith(SKY_MAP_SIGNATURES)


def _of(skymap: "SkyMap") -> dict[str, float]:
    return {
        "area50_deg2": skymap.area_deg2(0.5),
        "area90_deg2": skymap.area_deg2(0.9),
        "peak_ra_deg": skymap.peak[0],
        "peak_dec_deg": skymap.peak[1],
    }
