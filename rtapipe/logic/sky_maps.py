"""Reading the sky maps that notices name. This is slow, so it happens beside the logic."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

from rtapipe.errors import InputError
from rtapipe.model import Database


def read_local(db: Database, home: Path) -> None:
    for row in db.all("SELECT id, uri FROM sky_map WHERE state = 'local' ORDER BY id DESC"):
        name = unquote(urlsplit(row.uri).path) if row.uri.startswith("file://") else row.uri
        store(db, row.id, home / name)


def store(db: Database, sky_map_id: int, path: Path) -> None:
    """Keep a file's map, or why it has none. The table's trigger tells the logic."""
    from rtapipe.sky.maps import SkyMap

    try:
        if not path.is_file():
            raise InputError(f"{path} is not a file")
        sky_map = SkyMap.read(path)
    except (ValueError, OSError) as error:
        db.update("sky_map", [sky_map_id], state="failed", error=str(error))
        return
    db.update(
        "sky_map",
        [sky_map_id],
        state="ready",
        error=None,
        peak_ra_deg=sky_map.peak[0],
        peak_dec_deg=sky_map.peak[1],
        area90_deg2=sky_map.area_deg2(0.9),
        content=sky_map.to_bytes(),
    )
