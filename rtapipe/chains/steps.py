"""Ready-made steps that pass each item on unchanged."""

import asyncio
import logging
import os
import shlex
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from time import monotonic
from typing import Any

from rtapipe.chains.support import Stream, positive
from rtapipe.errors import ConfigurationError, RtapipeError, unknown
from rtapipe.stream import Controlled


class Print:
    def __init__(self, prefix: str = "") -> None:
        self.prefix = prefix

    def __call__(self, item: Any) -> Any:
        print(f"{self.prefix}{item}", flush=True)
        return item


class Log:
    def __init__(
        self, prefix: str = "", level: str = "info", logger: str = "rtapipe.chains"
    ) -> None:
        self.prefix = prefix
        self.level = log_level(level)
        self.logger = logging.getLogger(logger)

    def __call__(self, item: Any) -> Any:
        self.logger.log(self.level, "%s%r", self.prefix, item)
        return item


def log_level(name: str) -> int:
    levels = {known.lower(): level for known, level in logging.getLevelNamesMapping().items()}
    if str(name).lower() not in levels:
        raise ConfigurationError(unknown("log level", str(name), levels))
    return levels[name.lower()]


class Throttle(Controlled):
    """At most one item every `interval_s`. Early ones wait or, with `drop`, are only counted."""

    settings = ("interval_s",)
    readings = ("dropped",)

    def __init__(self, interval_s: float, drop: bool = False) -> None:
        self.interval_s = float(positive("interval_s", interval_s))
        self.drop = drop
        self.dropped = 0

    def validate(self, setting: str, value: Any) -> None:
        positive(setting, value)

    async def __call__(self, upstream: Stream) -> Stream:
        last = float("-inf")
        async for item in upstream:
            if (early_s := last + self.interval_s - monotonic()) > 0:
                if self.drop:
                    self.dropped += 1
                    continue
                await asyncio.sleep(early_s)
            last = monotonic()
            yield item


class Command:
    """Run a program for each item. `{}` stands for the item, and `{key}` for a field of it.

    The line is split into arguments before they are filled in, and no shell sees them.
    """

    def __init__(self, command: str | Sequence[str], timeout_s: float = 60.0) -> None:
        self.words = shlex.split(command) if isinstance(command, str) else list(map(str, command))
        self.timeout_s = positive("timeout_s", timeout_s)
        if not self.words:
            raise ConfigurationError("the command is empty")

    async def __call__(self, item: Any) -> Any:
        fields = {str(key): item[key] for key in item} if isinstance(item, Mapping) else {}
        program, *arguments = (word.format(item, **fields) for word in self.words)
        process = await asyncio.create_subprocess_exec(
            program, *arguments, stdin=asyncio.subprocess.DEVNULL, process_group=0
        )
        try:
            status = await asyncio.wait_for(process.wait(), self.timeout_s)
        except TimeoutError:
            raise RtapipeError(f"{program} ran for more than {self.timeout_s:g} s") from None
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)  # With whatever it has started.
                await process.wait()
        if status:
            raise RtapipeError(f"{program} exited with status {status}")
        return item
