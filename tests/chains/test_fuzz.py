"""Whatever a file or a socket holds gives a result or a clear error, soon and in little memory."""

import json
import sys
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtapipe.chains import Follow, ZmqIn, load, wire
from rtapipe.errors import RtapipeError
from tests.chains.mutations import VALUES, YAML_WORDS, mutated
from tests.support import capped

# Loading a node calls what it names, so these name only what is harmless.
NODES = [
    b"""node: !Node
  - !chain:ticks
    - !from .Timer: &pace {interval_s: 1e-2, count: 5}
    - !reconnect {max_s: 30}
    - .Batch: {count: 2, seconds: $PAUSE}
    - !to [show, "queue://show"]
  - !chain:show
    - .Pool: {function: !obj .Print, workers: 2}
    - .Print: {prefix: !obj:.Timer {<<: *pace}}
""",
    b"""node:
  ticks: {source: {.Timer: {count: 1}}, steps: [.Log], to: [show]}
  show:
    steps:
      - .Print: {prefix: {obj@.Timer: {}}}
""",
]


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PAUSE", "0.5")
        patch.setattr(sys, "path", sys.path.copy())
        yield tmp_path_factory.mktemp("fuzz") / "node.yml"


@pytest.mark.parametrize("text", NODES, ids=["tags", "sections"])
def test_the_samples_are_sound(file, text):
    file.write_bytes(text)
    assert list(load(file).chains) == ["ticks", "show"]


@given(mutated(NODES, YAML_WORDS))
def test_a_file_of_nodes(file, text):
    file.write_bytes(text)
    with capped(), suppress(RtapipeError):
        load(file)


SENT = wire.encode({"a": np.arange(6.0).reshape(2, 3), "b": [b"raw", np.zeros(2, "i2,f4")]})
DESCRIBED = st.fixed_dictionaries({"$part": st.just(1) | VALUES, "dtype": VALUES, "shape": VALUES})


@given(
    mutated(SENT[:1], [b"O", b"-1", b"9" * 30, b"[" * 5000, b'"$part"', b"(9999999999,)f8"])
    | DESCRIBED.map(lambda value: json.dumps(value).encode()),
    st.just(SENT[1:]) | st.lists(st.binary(max_size=16), max_size=3),
)
def test_a_message_is_an_item_or_set_aside(first, parts):
    source = ZmqIn("tcp://unused")
    with capped():
        items = list(source._items(iter([[first, *parts]])))
    assert len(items) + source.malformed == 1 and "MemoryError" not in str(source.last_problem)


@given(
    st.lists(mutated([b"one\r\n\xef\xbb\xbftw\xc3\xb6\n", b"x" * 30], [b"\n", b"\r"]), max_size=5)
)
def test_followed_lines_do_not_depend_on_how_they_were_read(blocks):
    def lines(blocks):
        follow = Follow("unused", max_bytes=20)
        found = [line for block in blocks for line in follow._lines(block, ended=False)]
        return [*found, *follow._lines(b"", ended=True)], follow.malformed, follow.oversized

    assert lines(blocks) == lines([b"".join(blocks)])
