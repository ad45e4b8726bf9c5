"""The manual's tables of parameters, held to what each tool declares."""

import re

import pytest

from rtapipe.job import Tool, builtin_tools, parameter_model
from tests.presets.pages import ROOT

SHARED = "What all the tools share"
BUILT_ON = {
    "onoff": [SHARED],
    "significance_map": [SHARED],
    "light_curve": [SHARED, "onoff"],
    "gammapy": [SHARED, "onoff"],
}


def documented(heading):
    """The default, as written, of each parameter in a section."""
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("tools-*.md"))
    section = re.search(rf"^## {heading}\n(.*?)^##? |^## {heading}\n(.*)", manual, re.S | re.M)
    tables = re.findall(r"\| Parameter .*?\n\n", section[0], re.S)
    rows = [line.split("|") for line in "".join(tables).splitlines() if line]
    return {name: row[2] for row in rows for name in re.findall(r"`(\w+)`", row[1])}


@pytest.mark.parametrize("tool", builtin_tools())
def test_names_and_defaults(tool):
    written = {}
    for heading in (*BUILT_ON.get(tool, ()), tool):
        written |= documented(heading)
    fields = parameter_model(Tool(tool, tool)).model_fields
    assert written.keys() == fields.keys()
    for name, field in fields.items():
        assert field.description
        default = "required" if field.is_required() else field.default
        if default is not None:
            text = f"{default:g}" if isinstance(default, float) else str(default).lower()
            assert text in re.findall(r"[\w.]+", written[name]), name
