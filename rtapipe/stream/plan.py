"""A checked graph: its elements in the order in which they run, with numbered links."""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

from rtapipe.errors import ConfigurationError, RtapipeError
from rtapipe.stream.elements import Element, Pad


class Link(NamedTuple):
    output: Pad
    input: Pad


class Node:
    """An element's place in a plan. A slot is an index into the list of one pass's frames."""

    def __init__(self, name: str, element: Element) -> None:
        self.name = name
        self.element = element
        self.reads: list[int] = []
        self.writes: list[int] = []
        self.result = 0  # The slot for what `process` returns; with one output, that output's.

    def blame(self, error: BaseException) -> None:
        """Name this element in an error, unless one further down already is."""
        if not any(note.startswith("in element ") for note in getattr(error, "__notes__", ())):
            error.add_note(f"in element {self.name!r}")


class Plan:
    """Refuses dangling pads and cycles, then sorts: sources first, and the same on every run."""

    def __init__(self, elements: Mapping[str, Element], links: Iterable[Link]) -> None:
        nodes = {id(element): Node(name, element) for name, element in elements.items()}
        feeds = {(id(link.input.element), link.input.name): link.output for link in links}
        _refuse_dangling_pads(nodes.values(), feeds)
        self.nodes = _sort(nodes, feeds)
        self.slots = 0
        for node in self.nodes:
            for pad in node.element.inputs:
                feeder, output = feeds[id(node.element), pad]
                node.reads.append(nodes[id(feeder)].writes[feeder.outputs.index(output)])
            width = len(node.element.outputs)
            node.result = self.slots
            self.slots += 1 if width <= 1 else 1 + width
            node.writes = list(range(self.slots - width, self.slots))

    def negotiate(self) -> None:
        """Pass specs down the links, so that each element can refuse or prepare for its input."""
        specs: list[Any] = [None] * self.slots
        for node in self.nodes:
            try:
                spec = node.element.negotiate(*(specs[slot] for slot in node.reads))
            except RtapipeError as error:
                error.args = (f"{node.name}: {error}",)
                raise
            except ValueError as error:
                raise ConfigurationError(f"{node.name}: {error}") from error
            except Exception as error:
                node.blame(error)
                raise
            separate = len(node.writes) > 1 and type(spec) is tuple
            for index, slot in enumerate(node.writes):
                specs[slot] = spec[index] if separate else spec


def _refuse_dangling_pads(nodes: Iterable[Node], feeds: Mapping[tuple[int, str], Pad]) -> None:
    used = {(id(pad.element), pad.name) for pad in feeds.values()}
    dangling = []
    for node in nodes:
        element = node.element
        dangling += [
            f"input {pad!r} of {node.name}"
            for pad in element.inputs
            if (id(element), pad) not in feeds
        ]
        if not element.may_end_chain:
            dangling += [
                f"output {pad!r} of {node.name}"
                for pad in element.outputs
                if (id(element), pad) not in used
            ]
    if dangling:
        raise ConfigurationError(f"not linked: {', '.join(dangling)}")
    if not feeds:
        raise ConfigurationError("the graph has no links: connect a source to a sink")


def _sort(nodes: Mapping[int, Node], feeds: Mapping[tuple[int, str], Pad]) -> list[Node]:
    sorter = TopologicalSorter[Node](dict.fromkeys(nodes.values(), ()))
    for (consumer, _), feeder in feeds.items():
        sorter.add(nodes[consumer], nodes[id(feeder.element)])
    try:
        return list(sorter.static_order())
    except CycleError as error:
        cycle = " -> ".join(node.name for node in error.args[1])
        raise ConfigurationError(f"the graph has a cycle: {cycle}") from None
