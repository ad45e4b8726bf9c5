"""Moving a pipeline to another database."""

from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from rtapipe.client.setup import register_builtins
from rtapipe.errors import ConfigurationError
from rtapipe.model import connect, open_pipeline, schema
from rtapipe.model.copy import Copied, copy
from rtapipe.settings import PipelineSettings, database_url


def copy_to(own: PipelineSettings, database: str, password: str | None) -> Copied:
    url = database_url(database, own.home)
    if url == own.url:
        raise ConfigurationError("that is the pipeline's own database")
    if password is None and not urlsplit(url).password:
        password = replace(own, password_env=None, password_file=None).password()
    file = Path(url.removeprefix("sqlite:///")) if url.startswith("sqlite:///") else None
    is_new = bool(file and not (file.exists() and file.stat().st_size))
    try:
        with (
            open_pipeline(own) as source,
            connect(url, password, create=is_new) as target,
            connect("sqlite:///:memory:", create=True) as blank,
        ):
            schema.upgrade(blank)
            register_builtins(blank)
            return copy(source, target, blank)
    except BaseException:
        for suffix in ("", "-wal", "-shm", ".lock") if is_new else ():
            Path(f"{file}{suffix}").unlink(missing_ok=True)
        raise
