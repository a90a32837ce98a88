"""Writes a draft as Markdown in which no sentence is broken over lines, and finds its claims."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from strongroom_core.base.text.amounts import amounts_in, is_year
from strongroom_core.base.text.markdown_sentences import Sentence, sentences
from strongroom_core.base.text.scripts import is_unspaced
from strongroom_core.base.text.sentences import SENTENCE_STOP
from strongroom_core.library.readers.document import Block
from strongroom_core.library.readers.figures import unmarked
from strongroom_core.library.readers.furniture import PageFurniture, edges_of

# A line is taken for wrapped only if it is this long, and most of the widest in its paragraph.
_WRAPPED_CHARS = range(28, 161)
_FULL_SHARE = 0.8
_TITLE_WORDS, _TITLE_CHARS = 8, 70

_BULLET = re.compile(r"^( *)[•◦▪‣·●■–\uf0a7\uf0b7][ \t]", re.M)
_ITEM = re.compile(r"[ \t]*(?:[-*+]|\d{1,3}[.)]|\(?[a-z]\)|\[\^?\d+\]:)\s")
_OWN_LINE = re.compile(r" *(?:#{1,6} |\||[-=_*]{3,} *$|\*\*[^*]+\*\*:? *$)|.* \| ")
_UNDERLINED = re.compile(r"(?:\A|(?<=\n\n))(\w[^\n|]{0,200})\n(?:(={3,})|-{3,}) *$", re.M)
_TABBED_ROWS = re.compile(r"(?:^(?![-*+] |\d{1,3}[.)]\t)[^\t\n]*\t[^\n]*(?:\n|\Z)){2,}", re.M)
_FRONT_MATTER = re.compile(r"\A---\n\w+:.{0,4000}?\n---\n", re.S)
_LINK = re.compile(r"\[([^\[\]\n]{1,500})\]\((?:[^\s()]|\([^\s()]*\)){1,2000}\)")
_STOP_IN_EMPHASIS = re.compile(r"([.!?])(\*+|_+)(?= )")
_MARKUP = re.compile(r"[*`]|\\(?=[^\w\s])|^(?:#(?=#* )|>)", re.M)
_MAIL_HEADER = re.compile(r"(?:From|To|Cc|Bcc|Date|Sent|Subject|Attachments): ")
_MARKING = re.compile(r"[A-Z]{2,}(?:[ /-]+[A-Z]{2,}){0,3}")
_SECTION_NUMBER = re.compile(r"\A\d{1,2}(?:\.\d{1,2})*\.? ")


def from_text(text: str) -> str:
    """Plain text or Markdown. Joining its lines moves no character, so offsets stay the file's."""
    text = re.sub(r"\r\n?|[\u2028\u2029\x0b\x0c]", "\n", text).replace("\ufeff", "")
    parts = re.split(r"(^ {0,3}```.*?(?:^ {0,3}```|\Z))", text, flags=re.M | re.S)
    parts[::2] = (_unwrapped(_with_markup(prose)) for prose in parts[::2])
    return "".join(parts)


def from_blocks(blocks: Sequence[Block]) -> str:
    """What a reader made of a file. A sentence may run on from one page to the next."""
    parts: list[str] = []
    previous = None
    for block in _without_margins(unmarked(list(blocks))):
        if block.kind == "heading":
            parts.append(f"{'#' * min(max(block.level, 1), 6)} {_escaped(block.text)}")
        elif block.kind == "table":
            parts.append(_table(_escaped(block.text)))
        elif block.kind == "code":
            parts.append(f"```\n{block.text.replace('```', 'ˋˋˋ')}\n```")
        elif previous and _runs_on(previous, block):
            parts[-1] += f"\n{_escaped(block.text)}"
        else:
            parts.append(_escaped(block.text))
        previous = block
    return from_text("\n\n".join(parts))


def draft_claims(text: str) -> list[Sentence]:
    """The claims of a draft. They cite nothing: its own "[3]" is none of the library's passages."""
    # Blanked and not removed, so that each sentence keeps its place.
    masked = _FRONT_MATTER.sub(lambda found: " " * (len(found[0]) - 1) + "\n", text)
    masked = _LINK.sub(lambda link: link[1].ljust(len(link[0]), "*"), masked)
    found = sentences(_STOP_IN_EMPHASIS.sub(r"\2\1", masked))
    title = ""
    for index, sentence in enumerate(found):
        sentence.markers, sentence.cites = [], []
        if text[sentence.start] == "#":
            title = ""
        elif _is_title(text, found, index):
            title, sentence.is_claim = sentence.text, False
        elif _states_nothing(text, sentence):
            sentence.is_claim = False
        sentence.lead = " ".join(filter(None, [title, sentence.lead]))
    return [sentence for sentence in found if sentence.is_claim]


def _with_markup(prose: str) -> str:
    """Gives typed bullets, underlined headings and rows pasted from a table their Markdown form."""
    prose = _BULLET.sub(r"\1- ", prose)
    prose = _UNDERLINED.sub(lambda found: f"{'#' if found[2] else '##'} {found[1]}", prose)
    return _TABBED_ROWS.sub(_pasted_table, prose)


def _pasted_table(rows: re.Match[str]) -> str:
    is_indented_prose = not any("\t" in line.strip() for line in rows[0].split("\n"))
    return rows[0] if is_indented_prose else f"\n{_table(rows[0].rstrip())}\n\n"


def _table(tabbed: str) -> str:
    """A Markdown table. A line of one cell above the header is its caption."""
    rows = [line.replace("|", "\\|").split("\t") for line in tabbed.split("\n")]
    first = next((number for number, row in enumerate(rows) if len(row) > 1), len(rows))
    captions, rows = [row[0] for row in rows[:first]], rows[first:]
    width = max(map(len, rows), default=0)
    # A first row that holds figures is no header, and must be checked like the others.
    if len(rows) == 1 or (rows and any(map(_is_figure, rows[0][1:]))):
        rows.insert(0, [])
    rows[1:1] = [["---"] * width] if rows else []
    lines = (f"| {' | '.join(row + [''] * (width - len(row)))} |" for row in rows)
    return "\n\n".join(filter(None, [*captions, "\n".join(lines)]))


def _is_figure(cell: str) -> bool:
    return bool(re.match(r"[^\w]*\d", cell)) and _has_figure(cell)


def _has_figure(text: str) -> bool:
    return any(not is_year(amount.text) for amount in amounts_in(text))


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _unwrapped(prose: str) -> str:
    lines = prose.split("\n")
    paragraphs = (list(run) for _, run in groupby(lines, lambda line: bool(line.strip("> \t"))))
    return "\n".join(map(_joined, paragraphs))


def _joined(lines: list[str]) -> str:
    """A paragraph, with a space for each line break that only the margin put there."""
    widest = max(len(line) for line in lines)
    parts = [lines[-1]]
    # Backwards, since a full line is wrapped only if its sentence ends further down. A list of
    # points without full stops is not.
    ends_below = False
    for line, following in zip(lines[-2::-1], lines[:0:-1], strict=True):
        words = following.lstrip("> \t")
        ends_below = ends_below or bool(SENTENCE_STOP.search(f"{following} "))
        reach = len(line.rstrip()) + len(words.partition(" ")[0])
        is_full = len(line) in _WRAPPED_CHARS and reach >= _FULL_SHARE * widest and ends_below
        is_open = words[:1].islower() and not SENTENCE_STOP.search(f"{line.rstrip()[-3:]} ")
        is_open = is_open or (line.rstrip().endswith(",") and not _is_greeting(line))
        if words and (is_full or is_open) and _may_join(line, following):
            parts[-1] = " " * (1 + len(following) - len(words)) + parts[-1][-len(words) :]
        else:
            parts[-1] = "\n" + parts[-1]
            ends_below = False
        parts.append(line)
    return "".join(reversed(parts))


def _may_join(line: str, following: str) -> bool:
    words = following.lstrip("> ")
    if _OWN_LINE.match(line) or _OWN_LINE.match(words) or _MAIL_HEADER.match(line):
        return False
    return not _ITEM.match(words) and line.startswith(">") == following.startswith(">")


def _without_margins(blocks: Sequence[Block]) -> Iterator[Block]:
    """The blocks without the page numbers and running titles that stand inside a sentence."""
    pages = [list(run) for _, run in groupby(blocks, lambda block: block.page)]
    edges = {
        page[0].page: edges_of([line for block in page for line in block.text.split("\n")])
        for page in pages
        if page[0].page
    }
    furniture = PageFurniture(edges)
    for page in pages:
        number = page[0].page or 0
        margins = {
            line
            for line in edges.get(number, ())
            if furniture.holds(line, number) and not SENTENCE_STOP.search(f"{line} ")
        }
        for block in page:
            lines = [line for line in block.text.split("\n") if line not in margins]
            if block.kind not in ("paragraph", "furniture"):
                yield block
            elif lines:
                yield block._replace(kind="paragraph", text="\n".join(lines))


def _runs_on(previous: Block, block: Block) -> bool:
    return previous.kind == "paragraph" and previous.page != block.page


def _is_title(text: str, found: list[Sentence], index: int) -> bool:
    """Whether it is a heading that nothing marks as one: a few words alone above some prose."""
    sentence = found[index]
    if not _is_short_line(text, sentence) or _has_figure(_SECTION_NUMBER.sub("", sentence.text)):
        return False
    # Several in a row are a list, except at the top, where a title may have a subtitle.
    if index > 2 and _is_short_line(text, found[index - 1]):
        return False
    below = found[index + 1 : index + (4 if index < 2 else 2)]
    return any(SENTENCE_STOP.search(f"{each.text} ") or text[each.start] in "#|-" for each in below)


def _is_short_line(text: str, sentence: Sentence) -> bool:
    written = text[sentence.start : sentence.end]
    starts_line = not text[max(sentence.start - 1, 0) : sentence.start].strip("\n")
    most_chars = _TITLE_WORDS * 2 if is_unspaced(written[0]) else _TITLE_CHARS
    return (
        starts_line
        and written[0].isalnum()
        and (written[-1].isalnum() or written[-1] == ")")
        and not sentence.cells
        and len(written.split()) <= _TITLE_WORDS
        and len(written) <= most_chars
    )


def _states_nothing(text: str, sentence: Sentence) -> bool:
    """Whether it is a mail's header, a greeting, or a marking such as "OFFICIAL"."""
    is_alone = text[sentence.start - 1 : sentence.start] in ("", "\n") and not sentence.cells
    words = sentence.text
    return is_alone and bool(
        _MAIL_HEADER.match(words) or _MARKING.fullmatch(words) or _is_greeting(words)
    )


def _is_greeting(line: str) -> bool:
    return line.rstrip().endswith(",") and len(line.split()) <= 3
