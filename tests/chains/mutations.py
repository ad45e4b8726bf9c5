"""Hypothesis strategies that damage valid samples."""

from hypothesis import strategies as st

YAML_WORDS = [
    *b"! !! !!int !!set !!binary !obj !from !to !Node !chain: &a *a *pace <<: ? - : , ~ |".split(),
    *rb"""[ ] { } [] {} " ' "\UFFFFFFFF" "\0" "\ud800" $ ${A} --- %YAML .nan .inf -1 0""".split(),
    *(b"\n", b"\n  ", b" ", b"\t", b"[" * 2000, b"9" * 5000, b"2020-13-45", b"x0variable9x"),
]

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=5,
)
"""What JSON can hold."""


@st.composite
def mutated(draw, samples, words):
    """A sample, or any bytes, with a few stretches replaced by words or by other bytes."""
    content = draw(st.sampled_from(samples) if draw(st.integers(0, 9)) < 9 else st.binary())
    for _ in range(draw(st.integers(1, 3))):
        at, length = draw(st.integers(0, len(content))), draw(st.integers(0, 12))
        new = draw(st.sampled_from([b"", *words]) | st.binary(max_size=2))
        content = content[:at] + new + content[at + length :]
    return content
