"""Prints the figures of docs/user/comparing.md: `python tests/benchmarks/comparing.py`.

Each agreement's PDF is compared with a copy in plain text that is wrapped anew, and in which one
figure has been changed at random, or one "shall" negated.
"""

import os
import random
import re
import textwrap
import time
from itertools import pairwise
from pathlib import Path

from strongroom_core.agent.comparison.differences import Comparer
from strongroom_core.library.readers.document import BLOCK_SEPARATOR, Block
from strongroom_core.library.readers.pdf.read import read_pdf
from strongroom_core.library.store.documents import StoredDocument

EDITS_A_DOCUMENT = 4
FILINGS = [("3M_2018", "3M_2022"), ("ADOBE_2016", "ADOBE_2017"), ("CORNING_2021", "CORNING_2022")]


def stored(kind, blocks, pages=None):
    text = BLOCK_SEPARATOR.join(block.text for block in blocks)
    return StoredDocument(f"/a.{kind}", "", kind, "", "", 0, pages, blocks, text, [], None)


def read(file):
    document = read_pdf(file.read_bytes(), None)
    return stored("pdf", document.blocks, document.pages)


def rewrapped(text):
    wrap = textwrap.TextWrapper(72, break_on_hyphens=False, break_long_words=False).fill
    parts = (wrap(" ".join(part.split())) for part in text.split("\0"))
    return stored("txt", [Block("paragraph", part) for part in parts if part])


def agreements(folder):
    chance, documents = random.Random(0), [read(file) for file in sorted(folder.glob("*.pdf"))]
    documents = [each for each in documents if each.text.strip()]
    clean = edits = found = 0
    for document in documents:
        segments = Comparer(document, document).old.text.segments
        text = "".join(
            ("\0" if each.label or each.kind == "heading" else " ") + each.written
            for each in segments
        )
        noise = len(Comparer(document, rewrapped(text)).compare().differences)
        clean += not noise
        places = list(re.finditer(r"(?<= )\d+(?=,? \w)|\bshall\b", text))
        for place in chance.sample(places, min(EDITS_A_DOCUMENT, len(places))):
            word = "shall not" if place[0] == "shall" else str(int(place[0]) + 1)
            edited = rewrapped(text[: place.start()] + word + text[place.end() :])
            edits += 1
            found += any(
                word.split()[-1] in each.new.written[slice(*edit.new)]
                for each in Comparer(document, edited).compare().differences
                for edit in each.edits
            )
    print(f"{clean} of {len(documents)} rewrapped copies have no difference")
    print(f"{found} of {edits} edits are found, with the word marked")
    pairs = list(pairwise(documents))
    alike = sum(Comparer(*pair).compare().are_versions for pair in pairs)
    print(f"{alike} of {len(pairs)} pairs of different agreements are taken for versions")


def filings(folder):
    for names in FILINGS:
        old, new = (read(folder / f"{name}_10K.pdf") for name in names)
        began = time.process_time()
        count = len(Comparer(old, new).compare().differences)
        seconds = time.process_time() - began
        print(f"{names}: {old.pages} and {new.pages} pages, {count} differences, {seconds:.1f} s")


if __name__ == "__main__":
    data = Path(os.environ["STRONGROOM_TEST_DATA"])
    agreements(data / "agreements" / "pdf")
    filings(data / "filings" / "pdf")
