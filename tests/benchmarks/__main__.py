"""Prints the tables of the manual's figures: `python tests/benchmarks [SECTION ...]`."""

import argparse
import importlib
import sys
import time
from pathlib import Path

SECTIONS = (
    "ranking",
    "symbols",
    "scan",
    "evidence",
    "languages",
    "across_languages",
    "queries",
    "site_library",
    "indexing",
    "containers",
    "embedding",
    "window",
    "reader",
    "reading",
    "claims",
    "redaction",
    "cells",
    "filings",
    "endurance",
    "kills",
)


def main():
    parser = argparse.ArgumentParser(prog="python tests/benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    chosen = parser.parse_args().sections or SECTIONS
    if unknown := set(chosen) - set(SECTIONS):
        parser.error(f"there is no section {', '.join(unknown)}")
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    del sys.argv[1:]
    from benchmarks.cache import MissingInputError

    skipped = False
    for section in chosen:
        print(f"\n## {section.capitalize()}\n", flush=True)
        started = time.monotonic()
        try:
            importlib.import_module(f"benchmarks.{section}").main()
        except MissingInputError as missing:
            print(f"Not run: {missing}.")
            skipped = True
        print(f"({section}: {time.monotonic() - started:.0f} s)", file=sys.stderr)
    return int(skipped)


if __name__ == "__main__":
    sys.exit(main())
