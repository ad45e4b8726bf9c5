"""Making a job folder."""

import functools
import json
import os
import types
from typing import Any

from rtapipe.errors import ConfigurationError, InputError
from rtapipe.job import files
from rtapipe.job.spec import JobSpec

_RESERVED = (files.RUN, files.COMMAND, files.RESULT, files.LOG, "", ".", "..")


def prepare(spec: JobSpec, directory: str) -> None:
    """Make the folder and write the job's files. A faulty template leaves nothing behind."""
    directory = os.fspath(directory)
    if not directory.startswith("/"):
        directory = os.path.abspath(directory)  # noqa: PTH100
    rendered = render(spec, directory)
    files.make_folder(directory)
    for name, text in rendered.items():
        mode = 0o777 if text.startswith("#!") else 0o666
        files.write(f"{directory}/{name}", text.encode(errors="surrogateescape"), mode)


def render(spec: JobSpec, directory: str = "/job") -> dict[str, str]:
    """The job's files by name, without writing them. Raises ConfigurationError."""
    tool = spec.tool
    templating = _templating()
    part = files.RUN
    try:
        if (tool.wrapper is None) == (tool.command is None):
            raise ConfigurationError("it needs either a wrapper or a command")
        tags = templating.Tags(spec, directory)
        if tool.command is None:
            rendered = {files.RUN: templating.extend_default(tool.template, tags)}
        else:
            rendered = {files.RUN: templating.fill(tool.template, tags, files.RUN)}
        for part, source in tool.files.items():
            if part in _RESERVED or "/" in part:
                raise ConfigurationError("a further template needs a plain file name of its own")
            rendered[part] = templating.fill(source, tags, part)
        part = "command"
        if tool.command is not None or tool.container:
            rendered[files.COMMAND] = json.dumps(_command(spec, tags), indent=2)
    except (ConfigurationError, InputError) as error:
        raise ConfigurationError(f"tool {tool.name}, {part}: {error}") from None
    return rendered


@functools.cache
def _templating() -> types.ModuleType:
    from rtapipe.job import templating

    return templating


def _command(spec: JobSpec, tags: Any) -> dict[str, Any]:
    from rtapipe.job.command import WRAPPER_IN_IMAGE

    tool = spec.tool
    command: dict[str, Any] = {
        "format": files.FORMAT,
        "arguments": WRAPPER_IN_IMAGE
        if tool.command is None
        else _templating().arguments(tool.command, tags),
        "version": tool.version,
        "container": tool.container,
        "files": list(tool.files),
        "directory": tags["directory"],
        "results": tags["diroutputresults"].rstrip("/"),
    }
    if tool.container:
        if "://" not in tool.container:
            command["container"] = os.path.join(tool.home or "", tool.container)  # noqa: PTH118
        wrapper_folder = os.path.dirname(tool.wrapper or "")  # noqa: PTH120
        reads = [tool.home, wrapper_folder, *(parent.directory for parent in spec.parents)]
        reads += [tags.path(each.uri) for each in spec.inputs]
        reads.append(tags.path(tags["skymap_uri"]))
        command["reads"] = sorted({path for path in reads if path and path.startswith("/")})
        command["gpus"] = tool.gpus
    return command
