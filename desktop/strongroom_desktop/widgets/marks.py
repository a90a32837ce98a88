"""The marks of a checked text: where each one goes, how it looks, and what it says."""

import html
import re
from bisect import bisect_left
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from strongroom_core.base import (
    CODE,
    MARKER,
    NOT_CHECKED,
    VERDICT_WORDS,
    Claim,
    Passage,
    Verdict,
    are_years,
    numbers_in,
)
from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.words import source_name

# Besides the verdicts: a bare citation, one that another passage replaced, and an unknown number.
MarkLook = Verdict | Literal["cited", "replaced", "unknown"]


class MarkStyle(NamedTuple):
    """A mark's glyph and theme colours. One with no `fill` is drawn as an outline."""

    glyph: str
    ink: str
    fill: str = ""


# Segoe UI Symbol and DejaVu Sans have all of these glyphs.
STYLES: dict[MarkLook, MarkStyle] = {
    "supported": MarkStyle("✓", "success", "success_soft"),
    "contradicted": MarkStyle("✗", "surface", "error"),
    "unconfirmed": MarkStyle("?", "warning", "warning_soft"),
    "unchecked": MarkStyle("○", "muted"),
    "cited": MarkStyle("", "muted"),
    "replaced": MarkStyle("", "muted"),
    "unknown": MarkStyle("", "error"),
}
VERDICT_TONES: dict[Verdict, theme.Tone | Literal["plain"]] = {
    "supported": "success",
    "contradicted": "error",
    "unconfirmed": "warning",
    "unchecked": "plain",
}
MATCHED = "Strongroom matched this passage. The text does not cite it."
REPORT = "What a tool reported"
LONGEST_QUOTE = 400
TIP_WIDTH = 380

# These stand for a claim's start and for a mark while the text is parsed. They are punctuation,
# so emphasis beside them still holds.
_START, _MARK, _CLOSE = "\u2e04", "\u2e02", "\u2e03"
# Text that spelt one out, even as an entity, could move a mark, and so could a bidi override.
_RESERVED = re.compile(
    "|".join(
        f"{each}|&#x0*{ord(each):x};|&#0*{ord(each)};" for each in (_START, _MARK, *"\u202d\u202e")
    ),
    re.IGNORECASE,
)
_PARTS = re.compile(f"([{_START}{_MARK}][0-9]+{_CLOSE}|</td>\n</tr>|<[^>]*>)")
_BLOCK_SYNTAX = re.compile(r"(?:[\s>|]|(?:#{1,6}|[-*+]|\d{1,9}[.)])\s|(?:```|~~~).*\n)*")
_CLOSING = " \t\r\n|.!。！؟।"
_TICKS, _CROSSES = "✓✔✅☑🗸🗹", "✗✘❌❎☒🗴🗶"
_UNSEEN = r"(?:</?(?:em|strong|s|code)>|[^\S\n]|[\u200b-\u200f\u2060-\u2069\ufe0f])*"
# A tick may begin a line or a cell, as in a checklist, but not with a number after it.
_LOOKALIKE = re.compile(
    rf"(?P<harmless>(?:<(?:p|li|td|th)\b[^>]*>|<br />\n){_UNSEEN}[{_TICKS}{_CROSSES}]"
    rf"(?!{_UNSEEN}\d))|[{_TICKS}{_CROSSES}]\ufe0f?"
)
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


@dataclass(frozen=True)
class Mark:
    """A claim's verdict or a bare citation, with the passages that it opens."""

    look: MarkLook
    numbers: tuple[int, ...]
    claim: Claim | None = None
    is_starred: bool = False

    def as_text(self) -> str:
        """The mark in words, for the clipboard."""
        cited = "".join(f"[{number}]" for number in self.numbers)
        if self.claim is None:
            notes = {"unknown": " (no such passage)", "replaced": " (not the source)"}
            return cited + notes.get(self.look, "")
        matched = ", matched by Strongroom" if self.claim.is_matched else ""
        return f"{cited} ({VERDICT_WORDS[self.claim.verdict]}{matched})".strip()


class Explanation(NamedTuple):
    """What a mark stands for. Each of `quotes` is some words and the name of their document."""

    title: str
    reason: str
    quotes: list[tuple[str, str]]

    def as_text(self) -> str:
        quotes = (f"“{words}” {name}" if words else name for words, name in self.quotes)
        return " ".join(filter(None, [f"{self.title}.", self.reason, *quotes]))

    def as_html(self, look: MarkLook) -> str:
        c, style = theme.colours(), STYLES[look]
        ink = c.error if look == "contradicted" else getattr(c, style.ink)
        parts = [f"<b style='color:{ink}'>{style.glyph} {html.escape(self.title)}</b>"]
        if self.reason:
            parts.append(f"<br>{html.escape(self.reason)}")
        for words, name in self.quotes:
            quoted = f"“{html.escape(words)}”<br>" if words else ""
            named = f"<span style='color:{c.muted}'>{html.escape(name)}</span>"
            parts.append(f"<p style='margin:8px 0 0 0'>{quoted}{named}</p>")
        return f"<table width='{TIP_WIDTH}'><tr><td>{''.join(parts)}</td></tr></table>"


def explain(mark: Mark, sources: Mapping[int, Passage]) -> Explanation:
    names = [("", source_name(sources[n])) for n in mark.numbers if n in sources]
    if (claim := mark.claim) is None:
        reason = {
            "unknown": "There is no passage with this number.",
            "replaced": "The text cites this passage, but its evidence is in another.",
        }.get(mark.look, "A citation alone confirms nothing.")
        return Explanation(f"Passage {mark.numbers[0]}", reason, names)
    quotes = [
        (short_quote(each.quote), source_name(sources[each.number]) if each.number else REPORT)
        for each in claim.evidence
        if each.number in sources or not each.number
    ]
    reason = "" if claim.reason == NOT_CHECKED else claim.reason
    if claim.is_matched:
        reason = f"{reason} {MATCHED}"
    return Explanation(VERDICT_WORDS[claim.verdict].capitalize(), reason, quotes or names)


def short_quote(quote: str) -> str:
    words = " ".join(quote.split())
    return words if len(words) <= LONGEST_QUOTE else f"{words[:LONGEST_QUOTE]}…"


def evidence_passage(
    claim: Claim | None, number: int, sources: Mapping[int, Passage]
) -> Passage | None:
    """The words of passage `number` that the claim rests on, or all of it if there are none.

    A tool's report, which is number 0, becomes a passage with no document.
    """
    quotes = [each.quote for each in claim.evidence if each.number == number] if claim else []
    if not number and quotes:
        report = "\n\n".join(quotes)
        return Passage("", REPORT, "", None, report, 0, len(report), "")
    passage = sources.get(number)
    return passage.narrowed(quotes[0]) if passage and quotes and passage.path else passage


class MarkedText:
    """Markdown with a mark for each claim and citation. `known` are the passages' numbers.

    With no `claims`, brackets that hold no known number stay as they were typed.
    """

    def __init__(self, text: str, claims: Sequence[Claim] | None, known: Container[int]) -> None:
        self.marks: list[Mark] = []
        self._text = _RESERVED.sub(lambda found: " " * len(found[0]), text)
        self._known = known
        # Each is a span of the text and what takes its place.
        self._edits: list[tuple[int, int, str]] = []
        self._markers = [
            marker
            for marker in MARKER.finditer(CODE.sub(lambda code: "x" * len(code[0]), self._text))
            if not are_years(numbers := numbers_in(marker[0]), known)
            and (claims is not None or any(number in known for number in numbers))
        ]
        starts, done = [marker.start() for marker in self._markers], 0
        for claim in sorted(claims or (), key=lambda claim: claim.start):
            first, after = (max(bisect_left(starts, at), done) for at in (claim.start, claim.end))
            self._add_citations(self._markers[done:first])
            self._add_claim(claim, self._markers[first:after])
            done = after
        self._add_citations(self._markers[done:])

    def to_html(self, render: Callable[[str], str], glyph_gaps: Mapping[MarkLook, float]) -> str:
        """Renders the text. `glyph_gaps` pad each glyph to one width, so that no text moves."""
        parts, done = [], 0
        for start, end, placeholder in sorted(self._edits, key=lambda edit: edit[0]):
            parts += [self._text[done:start], placeholder]
            done = max(done, end)
        body = _LOOKALIKE.sub(_spelt_out, render("".join([*parts, self._text[done:]])))
        isolate = "\u2066{}\u2069" if _RIGHT_TO_LEFT.search(body) else "{}"

        def drawn(index: int) -> str:
            return f"&nbsp;{isolate.format(_mark_html(index, self.marks[index], glyph_gaps))}"

        return "".join(self._placed(body, drawn))

    def _placed(self, body: str, drawn: Callable[[int], str]) -> Iterator[str]:
        # The mark of the claim whose words are being read.
        waiting: int | None = None
        parts = list(filter(None, _PARTS.split(body)))
        kept = {int(part[1:-1]) for part in parts if part[0] == _MARK}
        for part in parts:
            if part[0] == _MARK:
                index = int(part[1:-1])
                yield drawn(index)
                waiting = None if index == waiting else waiting
            elif part[0] == _START or part.endswith("</tr>"):
                # The parser drops the cells that a header lacks, and any mark in them.
                if waiting is not None and waiting not in kept:
                    yield drawn(waiting)
                waiting = int(part[1:-1]) if part[0] == _START else None
                yield "" if part[0] == _START else part
            elif waiting is not None and part[0] != "<" and part != "\n":
                # The title is how the laid-out text tells whose words these are.
                yield f'<span class="of-{self.marks[waiting].look}" title="{waiting}">{part}</span>'
            else:
                yield part
        if waiting is not None and waiting not in kept:
            yield drawn(waiting)

    def _add_citations(self, markers: list[re.Match[str]], mark: Mark | None = None) -> None:
        """Gives a bare mark to each number that `mark`, which is their claim's, does not show."""
        is_replaced = mark and mark.claim and mark.claim.is_matched and mark.look == "supported"
        for marker in markers:
            placeholders = ""
            for number in dict.fromkeys(numbers_in(marker[0])):
                if number not in self._known:
                    placeholders += self._add(Mark("unknown", (number,)))
                elif mark is None or number not in mark.numbers:
                    placeholders += self._add(
                        Mark("replaced" if is_replaced else "cited", (number,))
                    )
            self._edits.append((*self._span(marker), placeholders))

    def _add_claim(self, claim: Claim, markers: list[re.Match[str]]) -> None:
        cited = dict.fromkeys(number for marker in markers for number in numbers_in(marker[0]))
        numbers = tuple(number for number in claim.numbers or cited if number in self._known)
        # Where nothing is cited, every passage is matched, and a star would tell none apart.
        mark = Mark(claim.verdict, numbers, claim, claim.is_matched and bool(self._markers))
        placeholder = self._add(mark)
        syntax = _BLOCK_SYNTAX.match(self._text, claim.start, claim.end)
        start = syntax.end() if syntax else claim.start
        start = min(start, self._span(markers[0])[0]) if markers else start
        self._edits.append((start, start, placeholder.replace(_MARK, _START)))
        self._add_citations(markers, mark)
        end = claim.start + len(self._text[claim.start : claim.end].rstrip(_CLOSING))
        if markers and not any(map(str.isalnum, self._text[markers[-1].end() : end])):
            end = self._span(markers[-1])[1]
        self._edits.append((max(start, end), max(start, end), placeholder))

    def _add(self, mark: Mark) -> str:
        self.marks.append(mark)
        return f"{_MARK}{len(self.marks) - 1}{_CLOSE}"

    def _span(self, marker: re.Match[str]) -> tuple[int, int]:
        """A marker with its own round brackets, and with the space between it and a word."""
        text, (start, end) = self._text, marker.span()
        if text[start - 1 : start] == "(" and text[end : end + 1] == ")":
            start, end = start - 1, end + 1
        line = text[max(start - 16, 0) : start].rpartition("\n")[2]
        return start - (line.endswith(" ") and not _BLOCK_SYNTAX.fullmatch(line)), end


def _spelt_out(found: re.Match[str]) -> str:
    return found["harmless"] or ("(tick)" if found[0][0] in _TICKS else "(cross)")


def _mark_html(index: int, mark: Mark, glyph_gaps: Mapping[MarkLook, float]) -> str:
    """One link for each of its passages, as `mark:INDEX/NUMBER`."""
    faces = [str(number) for number in mark.numbers] or [""]
    spaced = f'<span style="letter-spacing:{glyph_gaps[mark.look]:.2f}px">{{}}</span>'
    if mark.look == "unknown":
        faces = [f"no&nbsp;passage&nbsp;{faces[0]}"]
    elif mark.look == "replaced":
        faces = [f"<s>{faces[0]}</s>"]
    elif glyph := STYLES[mark.look].glyph:
        # A line may end after a question mark, unless a word joiner follows it.
        joiner = "&#8288;" if glyph == "?" and mark.numbers else ""
        faces[0] = f"{spaced.format(glyph)}{joiner}{faces[0]}"
    faces[0] = spaced.format("&nbsp;") + faces[0]
    faces[-1] += "*&nbsp;" if mark.is_starred else "&nbsp;"
    return "".join(
        f'<a class="{mark.look}" href="mark:{index}/{number}">{"," * bool(at)}{face}</a>'
        for at, (number, face) in enumerate(zip(mark.numbers or (0,), faces, strict=True))
    )
