"""Says how much of a document a summary rests on. No model has a say in these words."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.text.wording import counted
from strongroom_core.library.store.documents import StoredDocument
from strongroom_core.work.summaries.selection import SelectedPassages, page_list

_MOST_STRETCHES = 8


@dataclass(frozen=True)
class SummaryCoverage:
    """How much of a document a summary read.

    `unread` holds each selected passage that the model did not read, with the reason.
    """

    document: StoredDocument
    selection: SelectedPassages
    unread: dict[Passage, str]

    @property
    def is_whole(self) -> bool:
        """Whether all that was asked for was read."""
        return not (self.unread or self.document.problem)

    @property
    def read(self) -> list[Passage]:
        return [passage for passage in self.selection.passages if passage not in self.unread]

    def __str__(self) -> str:
        by_reason: dict[str, list[Passage]] = defaultdict(list)
        for passage, reason in self.unread.items():
            by_reason[reason].append(passage)
        sentences = [self.selection.remark, self._extent()]
        sentences += (f"Not read: {self._places(each)} ({why})." for why, each in by_reason.items())
        if not self.selection.name and (blank := self._blank_pages()):
            sentences.append(f"There is no text on {page_list(blank)}.")
        if problem := self.document.problem:
            sentences.append(f"Part of the file could not be read. {problem.detail}")
        return " ".join(filter(None, sentences))

    def _extent(self) -> str:
        total, name, read = self.document.pages, self.selection.name, self.read
        if not self.selection.passages:
            return f"There is no text to read{f' in {name}' if name else ''}."
        if not read:
            return "Nothing was read."
        # A page counts only if all of it was read.
        pages = _pages(read) - _pages(list(self.unread))
        if name:
            is_section = bool(total) and not name.startswith("page")
            where = f" ({page_list(_pages(self.selection.passages))})" if is_section else ""
            whole = f"the document's {counted(total, 'page')}" if total else "the document"
            return f"Read {'part of' if self.unread else 'only'} {name}{where} of {whole}."
        if total and self.is_whole:
            return f"Read all {total:,} pages." if total > 1 else "Read its one page."
        if total and (self.unread or len(pages) < total):
            return f"Read {len(pages):,} of {counted(total, 'page')}."
        if self.unread:
            share = _length(read) / _length(self.selection.passages)
            return f"Read {max(int(100 * share), 1)}% of the text."
        return "Read the whole document." if self.is_whole else "Read all of the text that it gave."

    def _places(self, passages: Sequence[Passage]) -> str:
        if pages := _pages(passages):
            return page_list(pages)
        size, wanted = len(self.document.text), set(passages)
        runs = [
            list(r) for held, r in groupby(self.selection.passages, wanted.__contains__) if held
        ]
        stretches = [
            f"from {100 * run[0].start // size}% to {-(-100 * run[-1].end // size)}% of the way "
            + (f"through, beginning in “{run[0].section}”" if run[0].section else "through")
            for run in runs[:_MOST_STRETCHES]
        ]
        more = len(runs) - len(stretches)
        return "; ".join([*stretches, f"and {more:,} more"] if more else stretches)

    def _blank_pages(self) -> set[int]:
        held = _pages(self.document.passages)
        return set(range(1, (self.document.pages or 0) + 1)) - held if held else set()


def _pages(passages: Sequence[Passage]) -> set[int]:
    return {passage.page for passage in passages if passage.page}


def _length(passages: Sequence[Passage]) -> int:
    return sum(len(passage.text) for passage in passages)
