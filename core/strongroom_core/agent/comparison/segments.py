"""Cuts two documents alike into the sentences, headings and rows that are compared."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import groupby, pairwise
from typing import Literal

from strongroom_core.agent.comparison.furniture import BlockLine, Pages
from strongroom_core.agent.comparison.numbering import PART_LEVELS, ClauseLabel, confirmed, label_at
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.scripts import UNSPACED
from strongroom_core.base.text.sentences import sentence_spans
from strongroom_core.base.text.stems import STOP_WORDS
from strongroom_core.library.paths import file_name
from strongroom_core.library.store.documents import StoredDocument

# Some 2,000 pages.
MOST_SEGMENTS = 50_000
MOST_CHARS = 12_000_000
_LONGEST_SENTENCE = 2000
_LONGEST_TITLE, _LONGEST_NAMED_TITLE = 90, 180
# A cut is known by this many tokens on either side of it.
_CONTEXT = 3

_TOKEN = re.compile(rf"\d+(?:[.,]\d+)*|[{UNSPACED}]|(?:[^\W\d_{UNSPACED}]|[\u0300-\u036f])+|\S")
_TYPOGRAPHY = str.maketrans("‘’“”„‐‑‒–—−", '\'\'"""------')
_FINISHED = re.compile(r"(?:[.!?:;。][\"'”’)]?|[;,] (?:and|or))$")
_ENDS_IN_FIGURES = re.compile(r"[\d—)%] +[$€£(]* ?[\d—][\d,.]* ?[)%]*$")
# A PDF often loses the space after a sentence in bold.
_GLUED_SENTENCE = re.compile(r"[a-z]{3}\.(?=[A-Z][a-z]+ )")
_COUNTER_COLUMN = re.compile(r"#|n[or]\.?|row|step", re.I)
# In a spreadsheet these name something else, such as a production line or a contract's clause.
_NUMBER_COLUMN = re.compile(rf"{_COUNTER_COLUMN.pattern}|item|line|clause|section", re.I)

SegmentKind = Literal["heading", "sentence", "row"]


@dataclass(eq=False)
class Segment:
    """A sentence, heading or row: the tokens from `first` up to `last` of its `text`.

    `level` is that of a heading which the file itself marks. `header` names a row's columns.
    """

    text: "Text" = field(repr=False)
    first: int
    last: int
    kind: SegmentKind
    line: BlockLine
    label: ClauseLabel | None = None
    header: tuple[str, ...] = ()

    @property
    def start(self) -> int:
        return self.line.start if self.kind == "row" else self.text.starts[self.first]

    @property
    def end(self) -> int:
        return self.text.ends[self.last - 1]

    @property
    def page(self) -> int | None:
        return self.line.block.page

    @property
    def level(self) -> int:
        return self.line.block.level

    @property
    def tokens(self) -> list[str]:
        return self.text.tokens[self.first : self.last]

    @cached_property
    def label_tokens(self) -> int:
        end = self.start + (self.label.length if self.label else 0)
        return bisect_left(self.text.starts, end, self.first, self.last) - self.first

    @cached_property
    def key(self) -> str:
        """Its words without its label, which are equal however it is numbered or wrapped."""
        if self.label and self.is_only_label:
            return self.label.word or " ".join(self.tokens)
        return " ".join(self.tokens[self.label_tokens :])

    @property
    def is_only_label(self) -> bool:
        return self.first + self.label_tokens == self.last

    @cached_property
    def words(self) -> frozenset[str]:
        """Its words and figures, without their case."""
        return frozenset(word for word in self.key.lower().split() if word[0].isalnum())

    @cached_property
    def written(self) -> str:
        """Its text on one line. Furniture inside it is blanked, so offsets still count."""
        return self.text.body[self.start : self.end]

    @property
    def cells(self) -> list[str]:
        return self.written.split("\t")

    def through(self, other: "Segment") -> "Segment":
        """It and all up to the end of a later segment, as one."""
        return Segment(self.text, self.first, other.last, "sentence", self.line, self.label)


class Text:
    """A document without its furniture, as tokens."""

    def __init__(self, document: StoredDocument, pages: Pages, running: Collection[str]) -> None:
        self.document = document
        self._lines, self.furniture = pages.parted(running)
        parts, done = [], 0
        for line in self._lines:
            parts += [" " * (line.start - done), line.text]
            done = line.end
        self.body = "".join(parts)
        widths = sorted(len(line.text) for line in self._lines if line.block.kind == "paragraph")
        self.has_prose = bool(widths)
        self._width = widths[len(widths) * 9 // 10] if widths else 0
        places = list(self._places())
        if len(places) > MOST_SEGMENTS:
            raise _too_long(document, f"{MOST_SEGMENTS:,} sentences or rows")
        found = list(_TOKEN.finditer(self.body))
        self.tokens = [_normal(token[0]) for token in found]
        self.starts = [token.start() for token in found]
        self.ends = [token.end() for token in found]
        self._cuts = {bisect_left(self.starts, start): kind for start, kind in places}
        self.segments: list[Segment] = []

    def cut_contexts(self) -> set[tuple[str, ...]]:
        return {tuple(self.tokens[cut - _CONTEXT : cut + _CONTEXT]) for cut in self._cuts}

    def cut(self, contexts: Collection[tuple[str, ...]]) -> None:
        """Makes the segments. Prose is also cut wherever either document cuts the same words."""
        cuts, tokens = dict(self._cuts), self.tokens
        for first, last in pairwise([*sorted(self._cuts), len(tokens)]):
            for at in range(first + 1, last) if cuts[first] == "sentence" else ():
                if at >= _CONTEXT and tuple(tokens[at - _CONTEXT : at + _CONTEXT]) in contexts:
                    cuts[at] = "sentence"
        line_starts = [line.start for line in self._lines]
        for first, last in pairwise([*sorted(cuts), len(tokens)]):
            line = self._lines[bisect_right(line_starts, self.starts[first]) - 1]
            self.segments.append(Segment(self, first, last, cuts[first], line))
        self._name_columns()
        labels = confirmed([_possible_label(segment) for segment in self.segments])
        for segment, label in zip(self.segments, labels, strict=True):
            segment.label = label
        _keep_references(self.segments)
        self.segments = list(_with_titles(self.segments))

    def _name_columns(self) -> None:
        rows = (each for each in self.segments if each.kind == "row")
        for _, table in groupby(rows, lambda row: row.line.index):
            header: tuple[str, ...] = ()
            for row in table:
                row.header = header
                if not header and sum(map(bool, row.cells)) > 1:
                    header = tuple(row.cells)

    def _places(self) -> Iterator[tuple[int, SegmentKind]]:
        """Where each segment starts."""
        prose: list[BlockLine] = []
        lines = self._lines
        for index, line in enumerate(lines):
            before = lines[index - 1] if index else None
            after = lines[index + 1] if index + 1 < len(lines) else None
            begins = not (prose and before) or self._breaks(before, line)
            kind: SegmentKind | None = None
            if line.block.kind != "paragraph":
                kinds: dict[str, SegmentKind] = {"heading": "heading", "table": "row"}
                kind = kinds.get(line.block.kind, "sentence")
            elif (begins or (before and _is_finished(before))) and self._is_title(line, after):
                kind = "heading"
            if kind or begins:
                yield from self._sentences(prose)
                prose = []
            if kind:
                yield line.start, kind
            else:
                prose.append(line)
        yield from self._sentences(prose)

    def _breaks(self, before: BlockLine, line: BlockLine) -> bool:
        """Whether a line begins something new, and is not only where the text was wrapped."""
        if before.index != line.index and self.document.type != "pdf":
            return True
        text = line.text.lstrip()
        is_short = len(before.text) < 0.6 * self._width or self._width < 60
        if label := label_at(text):
            return is_short or _is_finished(before) or not label.number
        is_row = _ENDS_IN_FIGURES.search(before.text[-40:]) is not None
        return text[0].isupper() and (is_row or (is_short and not _ends_in_stop_word(before.text)))

    def _is_title(self, line: BlockLine, after: BlockLine | None) -> bool:
        """Whether a line looks like a heading, in a file that does not mark it as one."""
        text = line.text.strip()
        if len(text) > _LONGEST_NAMED_TITLE or not after or after.text.lstrip()[0].islower():
            return False
        label = label_at(text)
        words = re.findall(r"[^\W\d_][\w'’]*", text[label.length if label else 0 :])
        capitals = [word[0].isupper() for word in words if len(word) > 3]
        is_title_case = sum(capitals) >= 0.75 * len(capitals) and not _ends_in_stop_word(text)
        if label and label.word in PART_LEVELS and is_title_case:
            return not (words and re.search(r" \d{1,3}$", text))
        if not words or len(text) > _LONGEST_TITLE or not words[0][0].isupper():
            return False
        if text[-1] in ",;:%" or text[-1].isdigit() or _ENDS_IN_FIGURES.search(text[-40:]):
            return False
        is_few_words = len(words) <= 5 and text[-1].isalpha() and not _ends_in_stop_word(text)
        if label:
            is_clause = label.style in ("number", "bare", "named") and ". " not in text[8:]
            return is_clause and (is_few_words or (is_title_case and len(words) > 1))
        if re.search(r"(?<![\w-])\d{1,3}(?!\d)|:", text):
            return False
        is_longer = len(after.text) > min(0.7 * self._width, 1.5 * len(text) + 30)
        leads_prose = is_longer or after.index != line.index
        if self.document.type in ("md", "html"):
            # Their lists' items come as short paragraphs, with no bullets.
            leads_prose = _is_finished(after) or after.block.kind == "table"
        is_short = len(text) < 0.7 * self._width
        return text[-1].isalpha() and is_title_case and is_short and leads_prose

    def _sentences(self, lines: list[BlockLine]) -> Iterator[tuple[int, SegmentKind]]:
        if not lines:
            return
        offset, starts = lines[0].start, [line.start for line in lines]
        text, is_label = self.body[offset : lines[-1].end], False
        for start, end in sentence_spans(text, is_wrapped=True):
            if not is_label:
                yield offset + start, "sentence"
            label = label_at(text[start:end]) if end - start < 20 else None
            is_label = label is not None and label.length == end - start
            if self.document.type == "pdf":
                for glued in _GLUED_SENTENCE.finditer(text, start, end):
                    yield offset + glued.end(), "sentence"
            if end - start > _LONGEST_SENTENCE:
                inside = slice(*(bisect_right(starts, offset + at) for at in (start, end - 1)))
                yield from ((each, "sentence") for each in starts[inside])


def segmented(old: StoredDocument, new: StoredDocument) -> tuple[Text, Text]:
    for document in (old, new):
        if len(document.text) > MOST_CHARS:
            raise _too_long(document, f"{MOST_CHARS:,} characters")
    old_pages, new_pages = Pages(old), Pages(new)
    running = old_pages.running | new_pages.running
    texts = Text(old, old_pages, running), Text(new, new_pages, running)
    contexts = texts[0].cut_contexts() | texts[1].cut_contexts()
    for text in texts:
        text.cut(contexts)
    return texts


def _too_long(document: StoredDocument, limit: str) -> StrongroomError:
    return StrongroomError(f"{file_name(document.path)} is too long to compare: over {limit}.")


@lru_cache(maxsize=50_000)
def _normal(token: str) -> str:
    # Not NFKC, which would make 10² equal to 102.
    return unicodedata.normalize("NFC", token).translate(_TYPOGRAPHY)


def _is_finished(line: BlockLine) -> bool:
    return _FINISHED.search(line.text[-8:]) is not None


def _ends_in_stop_word(text: str) -> bool:
    last = text[-12:].rpartition(" ")[2]
    return last in STOP_WORDS or last.endswith(",")


def _keep_references(segments: list[Segment]) -> None:
    """Lines such as "Section 3" and "Section 4", with nothing under them, list other parts."""
    for word, run in groupby(
        segments, lambda x: x.label.word if x.label and x.is_only_label else ""
    ):
        listed = [each for each in run if each.line.block.kind != "heading"] if word else []
        for each in listed if len(listed) > 1 else ():
            each.label, each.kind = None, "sentence"
            del each.label_tokens


def _with_titles(segments: list[Segment]) -> Iterator[Segment]:
    """Makes one heading of a line such as "Article 4" and the title under it."""
    joined = None
    for segment, after in zip(segments, [*segments[1:], None], strict=False):
        if segment is joined:
            continue
        is_number = segment.kind == "heading" and segment.is_only_label
        if is_number and after and after.kind == "heading" and not after.label:
            joined = after
            yield replace(segment, last=after.last)
        else:
            yield segment


def _possible_label(segment: Segment) -> ClauseLabel | None:
    if segment.kind != "row":
        is_marked = segment.line.block.kind == "heading"
        is_code = segment.line.block.kind == "code"
        return None if is_code else label_at(segment.written[:80], is_heading=is_marked)
    # A row's first figure is a value, unless its column only counts the rows.
    counter = _NUMBER_COLUMN if segment.text.has_prose else _COUNTER_COLUMN
    if segment.header and counter.fullmatch(segment.header[0]):
        label = label_at(segment.cells[0])
        return label if label and label.length == len(segment.cells[0]) else None
    return None
