"""Matches leading wildcards, as in `*meter`, by scanning all text: the index has only prefixes."""

import re

import numpy as np

from strongroom_core.library.store.analyser import fold
from strongroom_core.library.store.arrays import Integers
from strongroom_core.search.local.snapshot import IndexSnapshot


def passages_with_ending(index: IndexSnapshot, ending: str, *, goes_on: bool) -> Integers:
    """The passages with a word that ends in these folded letters, or that `goes_on` after them."""
    pattern = re.compile(re.escape(ending) + ("" if goes_on else r"(?![^\W_])"))

    def read() -> Integers:
        found = index.passages_where(lambda text: bool(pattern.search(fold(text))))
        passages = np.fromiter(found, np.int64)
        return passages[passages < index.catalog.size]

    return index.catalog.postings_cache.get(pattern, read)
