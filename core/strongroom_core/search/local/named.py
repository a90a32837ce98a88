"""Works out which documents a query names, as "Adobe's revenue in FY2022" names one report."""

from dataclasses import dataclass, field

import numpy as np

from strongroom_core.library.store.arrays import Floats, Integers, Mask, distinct
from strongroom_core.library.store.postings import PASSAGE_SHIFT
from strongroom_core.search.local.lookup import TermMatches
from strongroom_core.search.local.snapshot import IndexSnapshot
from strongroom_core.search.names import first_year, typed_words, year_in
from strongroom_core.search.query import Query
from strongroom_core.search.terms import QueryTerm

# A long document is about a word of its first page that this many of its passages have, and this
# share of them.
_ABOUT_PASSAGES, _ABOUT_SHARE = 5, 0.02
# A word names the documents that are about it, if they have half of its passages, and have it
# this many times as often as the rest do. "Adobe" passes, and "report" does not.
_DENSER = 5
# What is left of a document's score if the query names other documents, or another year.
OTHER_DOCUMENT, OTHER_YEAR = 0.6, 0.75
# A report also covers the years before its own, so the last year that is asked for counts most.
_EARLIER_YEAR = 0.85
# If nothing else is named, a number such as 2000 may be no year.
_YEAR_ALONE = 0.9
_MOST_WORDS = 32
_MOST_READ = 24


@dataclass
class Named:
    """What a query's words say of whole documents. Arrays are by content id unless said."""

    # By the document's place in the catalog, how many of the words its name has.
    words_in_name: Integers
    # For each word that is in a file or folder name, the contents with such a name.
    in_names: dict[str, Mask] = field(default_factory=dict)
    # For each word that names documents, those documents.
    naming: dict[str, Mask] = field(default_factory=dict)
    # The factor for each content's scores, and the contents that are named best.
    favour: Floats | None = None
    meant: Mask | None = None


def named_by(
    index: IndexSnapshot, query: Query, found: dict[QueryTerm, TermMatches], documents: Mask
) -> Named:
    """Judges by names, titles, first pages and dates, among the searched `documents`."""
    catalog, named = index.catalog, Named(np.zeros(len(documents), np.int64))
    if query.is_list:
        return named
    searched = catalog.contents_of(documents)
    matches = {term.words[0]: each for term, each in found.items() if len(term.words) == 1}
    opening: dict[str, Mask] = {}
    years: dict[str, int] = {}
    for typed in typed_words(query):
        word, having = typed.word, index.catalog.names.having(typed)
        if having is not None and (having := having & documents).any():
            named.in_names[word] = catalog.contents_of(having)
            named.words_in_name += having
        if year := year_in(word):
            years[word] = year
        elif len(opening) < _MOST_WORDS:
            text = _WordInText(index, matches.get(word), searched)
            if (about := text.names(named.in_names.get(word))) is not None:
                named.naming[word], opening[word] = about, about | text.opens()
    if opening:
        named.meant = _named_best(list(opening.values()))
        named.favour = np.where(named.meant, 1, OTHER_DOCUMENT).astype(np.float32)
    if years:
        _favour_years(index, named, years, matches, searched)
    return named


class _WordInText:
    """The passages of the searched contents that have a word."""

    def __init__(self, index: IndexSnapshot, matches: TermMatches | None, searched: Mask) -> None:
        self._catalog = index.catalog
        self._searched = searched
        positions = matches.positions if matches else np.zeros(0, np.int64)
        self._passages = distinct(positions >> PASSAGE_SHIFT)

    def opens(self) -> Mask:
        """The contents that have it in their title or on their first page."""
        catalog, passages = self._catalog, self._passages
        first = passages[passages < catalog.opening_end[catalog.content_of[passages]]]
        return catalog.contents_with(first) & self._searched

    def names(self, by_name: Mask | None) -> Mask | None:
        """The contents that are about the word, if it sets them apart from the rest."""
        catalog = self._catalog
        sizes, long = catalog.passage_count, catalog.long_contents
        first = catalog.first_passage[long]
        start, opened, end = (
            self._passages.searchsorted(each)
            for each in (first, catalog.opening_end[long], first + sizes[long])
        )
        runs_through = end - start >= np.maximum(_ABOUT_PASSAGES, _ABOUT_SHARE * sizes[long])
        by_text = long[(opened > start) & runs_through & self._searched[long]]
        if by_name is None and not len(by_text):
            return None
        about = np.zeros_like(self._searched) if by_name is None else by_name.copy()
        about[by_text] = True
        contents, others = catalog.content_of.take(self._passages), self._searched & ~about
        inside, outside = (np.count_nonzero(each.take(contents)) for each in (about, others))
        if inside < outside:
            return None
        if inside * (sizes @ others) < _DENSER * outside * (sizes @ about):
            return None
        # With little to compare with, only a name tells a subject from a common word.
        return about if 2 * np.count_nonzero(others) >= np.count_nonzero(about) else by_name


def _named_best(by_word: list[Mask]) -> Mask:
    """The contents with some of the words, unless another has all of those and more.

    So "Adobe and Foot Locker" names both companies, but no document on feet.
    """
    contents = np.flatnonzero(np.logical_or.reduce(by_word))
    sets = sum(mask[contents].astype(np.int64) << bit for bit, mask in enumerate(by_word))
    best: list[int] = []
    for each in sorted(np.unique(sets).tolist(), key=int.bit_count, reverse=True):
        if len(best) < _MOST_WORDS and not any(each & other == each for other in best):
            best.append(each)
    meant = np.zeros_like(by_word[0])
    meant[contents[np.isin(sets, best)]] = True
    return meant


def _favour_years(
    index: IndexSnapshot,
    named: Named,
    years: dict[str, int],
    matches: dict[str, TermMatches],
    searched: Mask,
) -> None:
    """Among the documents that are named, or else among all, favours those of the years."""
    among = searched if named.meant is None else named.meant
    undated = among & ~index.catalog.contents_of(index.catalog.names.with_a_year)
    is_few = named.meant is not None and np.count_nonzero(undated) <= _MOST_READ
    stated = _stated_years(index, undated) if is_few else index.years()
    factors = np.zeros(len(among), np.float32)
    for word, year in sorted(years.items(), key=lambda each: -each[1])[:_MOST_WORDS]:
        dated = stated == year
        if not is_few:
            dated |= _WordInText(index, matches.get(str(year)), searched).opens()
        dated = among & (dated & undated | named.in_names.get(word, False))
        is_latest = not factors.any() or year == max(years.values())
        factors = np.maximum(factors, dated * np.float32(1 if is_latest else _EARLIER_YEAR))
        if named.meant is not None and dated.any():
            named.naming[word] = dated
    if not factors.any():
        return
    if named.favour is None:
        named.favour = np.where(factors > 0, 1, _YEAR_ALONE).astype(np.float32)
    else:
        named.favour[among] = np.maximum(factors[among], OTHER_YEAR)
        named.meant = factors == 1


def _stated_years(index: IndexSnapshot, contents: Mask) -> Integers:
    """The first year in each content's title or on its first page, or else that of its date.

    A report on one year is written in the next, so its date alone would mislead.
    """
    catalog, years = index.catalog, index.years().copy()
    for content in np.flatnonzero(contents).tolist():
        opening = index.read(range(catalog.first_passage[content], catalog.opening_end[content]))
        stated = (first_year(f"{each.title}\n{each.text}") for _, each in opening)
        years[content] = next(filter(None, stated), years[content])
    return years
