"""Run suites. Each is a package here whose `run()` yields figures."""

import argparse
import dataclasses
import importlib
import pkgutil

import benchmarks
from benchmarks.harness import Figure
from rtapipe.cli.output import print_json, print_table


def row(figure: Figure) -> list[object]:
    ratio = figure.peer_seconds and f"{figure.peer_seconds / figure.seconds:.2f}x"
    return [figure.workload, figure.seconds, figure.peer, figure.peer_seconds, ratio, figure.note]


def main() -> None:
    suites = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.ispkg]
    suites.remove("soak")  # it measures no speed, and has a command of its own
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=benchmarks.__doc__)
    parser.add_argument("suite", nargs="?", choices=suites, help="default: all of them")
    parser.add_argument("--json", action="store_true", help="print JSON alone")
    arguments = parser.parse_args()
    figures = [
        figure
        for suite in ([arguments.suite] if arguments.suite else suites)
        for figure in importlib.import_module(f"benchmarks.{suite}").run()
    ]
    if arguments.json:
        print_json([dataclasses.asdict(figure) for figure in figures])
    else:
        columns = ["workload", "seconds", "peer", "peer seconds", "speed-up", "note"]
        print_table(columns, map(row, figures))


main()
