"""The few values of a VOEvent's XML that matter, picked by XPath before any becomes an object.

pugixml reads no DTD, expands no entity and opens no file. Versions 1.1 and 2.0 differ in their
namespaces, so elements are matched by local name.
"""

from collections.abc import Iterable
from string import ascii_lowercase, ascii_uppercase

from pugixml import pugi

from rtapipe.alerts.statement import MAX_DEPTH, TOO_DEEP
from rtapipe.errors import InputError

_OPTIONS = pugi.PARSE_DEFAULT | pugi.PARSE_DOCTYPE | pugi.PARSE_MERGE_PCDATA
_TOO_DEEP = pugi.XPathQuery("/*" * (MAX_DEPTH + 1))
_NAME = f"translate(@name, '{ascii_uppercase}', '{ascii_lowercase}')"
_VALUE = "self::*[not(string(@value))]/*[local-name() = 'Value']"


def load(raw: bytes) -> pugi.XMLDocument:
    document = pugi.XMLDocument()
    if not (result := document.load_buffer(raw, len(raw), _OPTIONS)):
        line = raw.count(b"\n", 0, result.offset) + 1
        cause = f"{result.description().lower()}, line {line}"
        raise InputError(f"the XML is truncated or malformed: {cause}")
    if (first := document.first_child()) != document.last_child():
        if first.type() == pugi.NODE_DOCTYPE:
            raise InputError(
                "the XML has a DOCTYPE, which could define entities; notices have none"
            )
        raise InputError("the XML holds several documents; give each notice its own file")
    if _TOO_DEEP.evaluate_boolean(document):
        raise InputError(TOO_DEEP)
    return document


class Pairs:
    """A key and a value from each element that passes a test. Of equal keys the first counts."""

    def __init__(self, test: str, key: str, value: str) -> None:
        self._select = pugi.XPathQuery(f"//*{test}").evaluate_node_set
        self._read = pugi.XPathQuery(f"concat({key}, '\t', {value})").evaluate_string

    def __call__(self, document: pugi.XMLDocument) -> dict[str, str]:
        read = self._read
        return dict([read(node).split("\t", 1) for node in self._select(document)[::-1]])


def params(test: str, value: str = f"@value, {_VALUE}") -> Pairs:
    """Params from any Group, by lower-case name, which `{}` stands for in the test."""
    return Pairs(f"[local-name() = 'Param'][{test.format(_NAME)}]", _NAME, value)


def among(names: Iterable[str], name: str = "{}") -> str:
    """A test in XPath."""
    return f"contains(' {' '.join(names)} ', concat(' ', {name}, ' '))"
