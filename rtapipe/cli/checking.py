"""What `check` adds to the client's checks: the settings of the packages above the client."""

from collections.abc import Callable, Iterator

from rtapipe.client import Finding, Pipeline, inputs
from rtapipe.errors import RtapipeError


def findings(pipeline: Pipeline) -> Iterator[Finding]:
    checks: dict[str, Callable[[Pipeline], None]] = {
        "feeds": _feeds,
        "messages": _messages,
        "web": _web,
    }
    file = pipeline.settings.path.name
    for section, check in checks.items():
        try:
            check(pipeline)
        except RtapipeError as error:
            problem = str(error).removeprefix(f"{file}: ")
            yield Finding("mistake", file, problem, f"correct its [{section}] table")


def _feeds(pipeline: Pipeline) -> None:
    from rtapipe.feeds.settings import Feeds

    for feed in Feeds(pipeline.settings).of(pipeline.own.name).values():
        if data_type := getattr(feed, "data_type", None):
            inputs.canonical(pipeline.db, "data_type", data_type)


def _messages(pipeline: Pipeline) -> None:
    from rtapipe.messages import config

    named = pipeline.db.column("SELECT recipient FROM message_rule WHERE enabled = 1")
    for name in (*config.read(pipeline.settings).recipients, *named):
        config.url_of(pipeline.settings, name)


def _web(pipeline: Pipeline) -> None:
    if pipeline.settings.has_section("web"):
        from rtapipe.web.site import WebSettings

        pipeline.settings.section("web", WebSettings)
