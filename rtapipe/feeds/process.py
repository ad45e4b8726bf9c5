"""One feed's process: `python -m rtapipe.feeds.process SETTINGS PIPELINE NAME`.

It drains and ends when its standard input closes, as that does when the manager dies. If it
fails, it says why on its standard output.
"""

import asyncio
import fcntl
import importlib
import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from rtapipe.chains import Chain, Node
from rtapipe.chains.support import beside, in_thread
from rtapipe.errors import ConfigurationError, RtapipeError
from rtapipe.feeds.feed import Feed
from rtapipe.feeds.link import Link, remove_heartbeat, write_heartbeat
from rtapipe.feeds.settings import MAPS, Feeds, PythonSettings
from rtapipe.settings import Settings
from rtapipe.stream.signals import stop_on_signals

log = logging.getLogger("rtapipe.feeds")

DRAIN_S = 10.0
_BEAT_S = 2.0
_FIRST_BEAT_S = 0.3  # a feed that cannot even start must not look well first


def build(settings: Settings, pipeline: str, name: str) -> tuple[Feed, Callable[[], list[Chain]]]:
    """A feed, and what makes its chains. They are made only once no other process runs it."""
    feeds, own = Feeds(settings), settings.pipeline(pipeline)
    if name == MAPS:
        from rtapipe.feeds import maps

        feed = Feed(name, MAPS, own)
        return feed, lambda: maps.chains(feed, feeds.maps)
    if not (options := feeds.of(own.name).get(name)):
        raise ConfigurationError(f"{settings.path.name} no longer lists it")
    feed = Feed(name, options.kind.lower(), own, options.origin, options.silence_s)
    if isinstance(options, PythonSettings):
        from rtapipe.job.loading import load

        make: Callable[..., list[Chain]] = load(options.chains, str(own.home)).function
        return feed, lambda: make(feed, **options.parameters)
    module = importlib.import_module(f"rtapipe.feeds.{feed.kind}")
    return feed, lambda: module.chains(feed, options)


async def serve(feed: Feed, chains: list[Chain]) -> None:
    """Run the chains, with a heartbeat, until they end or the feed is `stopping`."""
    node, link = Node(*chains, drain_s=DRAIN_S), Link(feed.pipeline)

    async def beat() -> None:
        await asyncio.sleep(_FIRST_BEAT_S)
        while True:
            with suppress(RtapipeError):  # the database is down; a beat that is missed says so
                await in_thread(link.call, write_heartbeat, feed.name, feed.detail())
            await asyncio.sleep(_BEAT_S)

    async def stop_when_asked() -> None:
        await in_thread(feed.stopping.wait)
        node.stop()

    async with beside(beat()), beside(stop_when_asked()):
        await node.serve()
    with suppress(RtapipeError):
        link.call(remove_heartbeat, feed.name)
    link.close()


def _stop_with_parent(feed: Feed) -> None:
    while os.read(0, 1):
        pass
    feed.stopping.set()
    time.sleep(DRAIN_S + 5)
    os._exit(1)


def _run(config: str, pipeline: str, name: str) -> None:
    feed, make_chains = build(Settings(config), pipeline, name)
    threading.Thread(target=_stop_with_parent, args=[feed], daemon=True).start()
    feed.folder.mkdir(parents=True, exist_ok=True)
    with (feed.folder / "lock").open("w") as lock, stop_on_signals(feed.stopping.set):
        while True:  # its predecessor may still be draining
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            if feed.stopping.wait(0.05):
                return
        asyncio.run(serve(feed, make_chains()))


def main(config: str, pipeline: str, name: str) -> int:
    last_words = os.dup(1)
    os.dup2(2, 1)
    logging.Formatter.converter = time.gmtime
    logging.basicConfig(
        format=f"%(asctime)sZ feed {name}: %(message)s", datefmt="%Y-%m-%dT%H:%M:%S"
    )
    logging.getLogger("rtapipe").setLevel(logging.INFO)
    try:
        _run(config, pipeline, name)
    except Exception as error:
        is_known = isinstance(error, RtapipeError | OSError)
        if not is_known:
            log.exception("failed")
        with suppress(BrokenPipeError):
            os.write(last_words, (str if is_known else repr)(error)[:500].encode(errors="replace"))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
