"""How often a symbol lands on its definition, with a snippet that starts there.

The labels are the manuals' own: Sphinx's inventory of Python, and PostgreSQL's parameter anchors.
"""

import random
import re
import zlib
from collections import Counter
from pathlib import Path

from benchmarks.cache import MissingInputError, home_of, open_home
from benchmarks.labelled import POSTGRESQL_MANUAL
from benchmarks.table import print_table

PYTHON_MANUAL = Path("/usr/share/doc/python3.11/html")
SAMPLE = 150


def python_symbols():
    inventory = PYTHON_MANUAL / "objects.inv"
    if not inventory.exists():
        raise MissingInputError("python3.11-doc is not installed")
    lines = zlib.decompress(inventory.read_bytes().split(b"\n", 4)[4]).decode()
    return re.findall(r"(?m)^(\w+\.[\w.]+) py:(?:class|method|function) \S+ (\S+?)\.html", lines)


def parameters():
    for page in sorted(POSTGRESQL_MANUAL.glob("runtime-config-*.html")):
        text = page.read_text(encoding="utf-8")
        for name in re.findall(r'<dt id="GUC-[^>]*>(?:<[^>]*>)*(\w+_\w+)<', text):
            yield name, page.stem


def main(seed=0):
    full = python_symbols()
    short = [(name.split(".", name.count(".") - 1)[-1], page) for name, page in full]
    uses = Counter(name for name, _ in short)
    short = [each for each in set(short) - set(full) if uses[each[0]] == 1]
    sets = [
        ("Python, as `pathlib.Path.mkdir`", "python", PYTHON_MANUAL, full),
        ("Python, as `Path.mkdir`", "python", PYTHON_MANUAL, sorted(short)),
        ("PostgreSQL, as `max_wal_size`", "parameters", POSTGRESQL_MANUAL, list(parameters())),
    ]
    rows = []
    for label, name, folder, symbols in sets:
        with open_home(home_of(name, folder, embedded=False)) as runtime:
            sample = random.Random(seed).sample(symbols, SAMPLE)
            outcomes = [_outcome(runtime, *each) for each in sample]
        rows.append([label, *(f"{sum(each) / SAMPLE:.0%}" for each in zip(*outcomes, strict=True))])
    print_table(["Symbols", "Right page first", "And the snippet opens with it"], rows)


def _outcome(runtime, symbol, page):
    [hit] = runtime.search.find(symbol, mode="keyword", limit=1).hits or [None]
    # Sphinx ships each page's source too, which is as right as the page.
    is_right = bool(hit) and f"/{page}." in Path(hit.passage.path).as_posix()
    opening = rf"…?(?:\W* ?[a-z:]+ ){{0,3}}@?[\w.]*\b{re.escape(symbol.rpartition('.')[2])}\b"
    return is_right, is_right and bool(re.match(opening, hit.snippet))
