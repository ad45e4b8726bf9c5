"""Reading XML by XPath, so that only the values that matter become Python objects.

pugixml reads no DTD, expands no entity and opens no file.
"""

import re
from collections.abc import Callable
from typing import TypeAlias

from pugixml import pugi

from rtapipe.alerts.statement import MAX_DEPTH, TOO_DEEP
from rtapipe.errors import InputError

Node: TypeAlias = pugi.XMLNode

_OPTIONS = pugi.PARSE_DEFAULT | pugi.PARSE_DOCTYPE | pugi.PARSE_MERGE_PCDATA
# Real notices are nine deep, and the short path is the quicker to rule out.
_IS_DEEP = f"{'/*' * 10} and {'/*' * (MAX_DEPTH + 1)}"
_IS_ODD = pugi.XPathQuery(f"/node()[2] or {_IS_DEEP}").evaluate_boolean


def load(raw: bytes) -> Node:
    document = pugi.XMLDocument()
    if not (result := document.load_buffer(raw, len(raw), _OPTIONS)):
        line = raw.count(b"\n", 0, result.offset) + 1
        cause = f"{result.description().lower()}, line {line}"
        raise InputError(f"the XML is truncated or malformed: {cause}")
    if not _IS_ODD(document):
        return document
    if (first := document.first_child()).type() == pugi.NODE_DOCTYPE:
        raise InputError("the XML has a DOCTYPE, which could define entities; notices have none")
    if first.next_sibling():
        raise InputError("the XML holds several documents; give each notice its own file")
    raise InputError(TOO_DEEP)


def query(path: str) -> pugi.XPathQuery:
    """Compile XPath in which `*:Name` matches in any namespace, as in XPath 2."""
    return pugi.XPathQuery(re.sub(r"\*:(\w+)", r"*[local-name() = '\1']", path))


def texts(*paths: str) -> Callable[[Node], list[str]]:
    """What reads the text of the first match of each path, with its white space tidied."""
    parts = ", '\t', ".join(f"normalize-space({path})" for path in paths)
    read = query(f"concat({parts}, '')").evaluate_string
    return lambda node: read(node).split("\t")


def mapping(path: str, key: str, value: str) -> Callable[[Node], dict[str, str]]:
    """What reads a key and a value from each match. Of equal keys the first counts."""
    select = query(path).evaluate_node_set
    read = query(f"concat({key}, '\t', {value})").evaluate_string
    return lambda node: dict([read(each).split("\t", 1) for each in select(node)[::-1]])
