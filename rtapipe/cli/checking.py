"""What `check` adds to the client's checks: the settings of the packages above the client."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from rtapipe.client import Finding, Pipeline, inputs
from rtapipe.errors import RtapipeError
from rtapipe.feeds.settings import Feeds, FolderSettings
from rtapipe.settings import local_path


def findings(pipeline: Pipeline) -> Iterator[Finding]:
    checks: dict[str, Callable[[Pipeline], list[str]]] = {
        "feeds": _feeds,
        "messages": _messages,
        "web": _web,
    }
    file = pipeline.settings.path.name
    for section, check in checks.items():
        try:
            problems = check(pipeline)
        except RtapipeError as error:
            problems = [str(error)]
        for problem in dict.fromkeys(each.removeprefix(f"{file}: ") for each in problems):
            yield Finding("mistake", file, problem, f"correct its [{section}] table")
    with suppress(RtapipeError):  # reported above
        yield from _absent_folders(pipeline)


def _absent_folders(pipeline: Pipeline) -> Iterator[Finding]:
    """A feed waits for its folder, which may yet be mounted."""
    for name, feed in Feeds(pipeline.settings).of(pipeline.own.name).items():
        folder = isinstance(feed, FolderSettings) and local_path(feed.path, pipeline.own.home)
        if folder and not folder.is_dir():
            remedy = "make it, or correct `path`"
            yield Finding("warning", f"feed {name}", f"there is no folder {folder}", remedy)


def _feeds(pipeline: Pipeline) -> list[str]:
    for feed in Feeds(pipeline.settings).of(pipeline.own.name).values():
        feed.check()
        if data_type := getattr(feed, "data_type", None):
            inputs.canonical(pipeline.db, "data_type", data_type)
    return []


def _messages(pipeline: Pipeline) -> list[str]:
    from rtapipe.messages import config

    problems = config.problems(pipeline.db, pipeline.settings)
    for name in config.read(pipeline.settings).recipients:  # also those that no rule names yet
        try:
            config.url_of(pipeline.settings, name)
        except RtapipeError as error:
            problems.append(str(error))
    return problems


def _web(pipeline: Pipeline) -> list[str]:
    if pipeline.settings.has_section("web"):
        from rtapipe.web.site import WebSettings

        pipeline.settings.section("web", WebSettings)
    return []
