"""A manual page's roff as blocks. Macros that a page defines itself are not run."""

import re
import unicodedata
from collections.abc import Iterator

from strongroom_core.base.documents.properties import Properties
from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import Block, Document
from strongroom_core.library.readers.metadata import own_date

_ESCAPE = re.compile(
    r"""\\(?: ["\#].* | [fnmFk]\+?(?:\(..|\[[^]]*\]|.) | s[-+]?(?:\(\d\d|\[\d+\]|\d)
        | [hvwlLDoNXxZ]'[^']*' | \*?(?:\((?P<two>..)|\[(?P<long>[^]]*)\]) | \*.
        | (?P<one>.) | $)""",
    re.VERBOSE,
)
_SIGNS = {
    **{"em": "—", "en": "–", "hy": "-", "mi": "-", "bu": "•", "co": "©", "rg": "®", "de": "°"},
    **{"lq": "“", "rq": "”", "oq": "‘", "cq": "’", "aq": "'", "Aq": "'", "dq": '"', "ga": "`"},
    **{'L"': "“", 'R"': "”", "C`": '"', "C'": '"', "--": "—", "C+": "C++", "ti": "~", "ha": "^"},
    **{"rs": "\\", "ba": "|", "mu": "×", "+-": "±", "<=": "≤", ">=": "≥", "->": "→", "ss": "ß"},
    **{"la": "<", "ra": ">", "pl": "+", "eq": "=", "ul": "_", "at": "@", "sh": "#", "Do": "$"},
    **{"e": "\\", "~": " ", "0": " ", "t": "\t", **dict.fromkeys("&|^%:/,c{})adprzu", "")},
}
_ACCENTS = {
    ":": "\u0308",
    "'": "\u0301",
    "`": "\u0300",
    "^": "\u0302",
    "~": "\u0303",
    ",": "\u0327",
}
_ARGUMENT = re.compile(r'"((?:[^"]|"")*)"?|((?:\\.|\S)+)')
_REQUEST = re.compile(r"[.'][ \t]*([^\s\\]*)\s*(.*)")
_HEADINGS = {"SH": 2, "Sh": 2, "SS": 3, "Ss": 3}
_BREAKS = {*"PP LP P HP sp RS RE Pp Bl El SY YS".split()}
_CODE_STARTS, _CODE_ENDS = {"nf", "EX", "Vb", "Bd"}, {"fi", "EE", "Ve", "Ed"}
_WITH_SPACES = {*"B I SM SB UR MT UE ME OP".split()}
_WITHOUT_SPACES = {*"BR RB BI IB IR RI".split()}
_MDOC_SILENT = {*"Dd Os Sm Bk Ek Bf Ef Rs Re Ex Rv Tg".split()}
_MDOC = re.compile(r"[A-Z][a-z]|%[A-Z]|D1|Bsx|Brq|Bro|Brc")
_MDOC_WORDS = {*"It In No At An".split()}
_MDOC_AROUND = {"Op": "[]", "Dq": "“”", "Sq": "‘’", "Pq": "()", "Bq": "[]", "Ql": "‘’", "Aq": "<>"}


def read_manual_page(source: str) -> Document:
    page = _Page()
    lines = iter(source.replace("\\\n", "").split("\n"))
    for line in lines:
        if found := _REQUEST.match(line):
            page.request(found[1], found[2], lines)
        elif line.strip() or page.is_code:
            page.add(_plain(line))
        else:
            page.end()
    page.end()
    found_blocks = blocks.heading(page.title, 1) + page.blocks
    return Document("man", page.title, found_blocks, properties=Properties(page.date))


class _Page:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.title, self.is_code = "", False
        self.date: float | None = None
        self._lines: list[str] = []
        self._name = ""
        # The next line is a term, or a heading of this level.
        self._is_term, self._level = False, 0

    def add(self, text: str) -> None:
        if self._level:
            self.blocks += blocks.heading(text, self._level)
        else:
            self._lines.append(text + ("\n" if self.is_code or self._is_term else " "))
        self._is_term, self._level = False, 0

    def end(self) -> None:
        text, self._lines = "".join(self._lines), []
        self.blocks += blocks.code(text) if self.is_code else blocks.paragraphs(text)

    def request(self, name: str, rest: str, lines: Iterator[str]) -> None:
        rest = rest.partition('\\"')[0]
        words = [_plain(a.replace('""', '"') or b) for a, b in _ARGUMENT.findall(rest)]
        if name in ("de", "de1", "ig", "am"):
            next((line for line in lines if line.startswith("..")), None)
        elif name in ("if", "ie", "el"):
            depth = rest.count("\\{") - rest.count("\\}")
            while depth > 0 and (line := next(lines, None)) is not None:
                depth += line.count("\\{") - line.count("\\}")
        elif name in ("TH", "Dt") and words:
            self.title = f"{words[0].lower()}({''.join(words[1:2])})"
            self.date = self.date or own_date(*words[2:3])
        elif name == "Dd":
            self.date = own_date(" ".join(words))
        elif name == "so":
            self.add(f"See {rest.rpartition('/')[2]}.")
        elif name == "TS":
            self.end()
            self.blocks += _table(lines)
        elif name in _WITH_SPACES | _WITHOUT_SPACES:
            if words:
                self.add(("" if name in _WITHOUT_SPACES else " ").join(words))
        else:
            self._structure(name, words)

    def _structure(self, name: str, words: list[str]) -> None:
        if name in _HEADINGS:
            self.end()
            self._level, self.is_code = _HEADINGS[name], False
            if words:
                self.add(" ".join(words))
        elif name in ("TP", "TQ", "IP", "It"):
            self.end()
            self._is_term = name in ("TP", "TQ") or bool(words)
            if words and name in ("IP", "It"):
                self.add(words[0] if name == "IP" else self._mdoc(words))
        elif name in _BREAKS | _CODE_STARTS | _CODE_ENDS:
            self.end()
            self.is_code = name in _CODE_STARTS or (self.is_code and name not in _CODE_ENDS)
        elif name == "br" and self._lines:
            self._lines[-1] = self._lines[-1].rstrip() + "\n"
        elif _MDOC.fullmatch(name) and name not in _MDOC_SILENT:
            self._name = self._name or ("".join(words[:1]) if name == "Nm" else "")
            self.add(self._mdoc([name, *words]))

    def _mdoc(self, words: list[str]) -> str:
        text, closing, last = "", "", ""
        for at, word in enumerate(words):
            following = "".join(words[at + 1 : at + 2])
            if word in _MDOC_AROUND:
                text, closing = text + _MDOC_AROUND[word][0], _MDOC_AROUND[word][1] + closing
            elif _MDOC.fullmatch(word) and (not at or word not in _MDOC_WORDS):
                own = {"Fl": "-", "Nd": "— ", "Nm": "" if following.isalnum() else f"{self._name} "}
                text, last = text.rstrip() if word == "Ns" else text + own.get(word, ""), word
            elif last == "Xr" and word[:1].isdigit():
                text = f"{text.rstrip()}({word}) "
            else:
                text = f"{text.rstrip() if word in '.,;:)]' else text}{word} "
        return text.rstrip() + closing


def _table(lines: Iterator[str]) -> list[Block]:
    """What tbl lays out: options, a format that ends in a full stop, and then the rows."""
    source = "\n".join(iter(lambda: next(lines, ".TE").rstrip(), ".TE"))
    layout, _, body = source.partition(".\n")
    separator = found[1] if (found := re.search(r"tab ?\((.)\)", layout)) else "\t"

    def cell(found: re.Match[str]) -> str:
        return " ".join(re.sub(r"(?m)^\.\w* ?", "", found[1]).split())

    rows = re.sub(r"(?s)T\{\n(.*?)\n?T\}", cell, body).split("\n")
    kept = (row for row in rows if row.strip("_=") and not row.startswith("."))
    return blocks.table(map(_plain, row.split(separator)) for row in kept)


def _plain(text: str) -> str:
    return _ESCAPE.sub(_character, text) if "\\" in text else text


def _character(found: re.Match[str]) -> str:
    name = found["two"] or found["long"] or found["one"] or ""
    if name in _SIGNS or found["one"]:
        return _SIGNS.get(name, name)
    if re.fullmatch("u[0-9A-F]{4,5}", name):
        return chr(int(name[1:], 16))
    is_accented = len(name) == 2 and name[0] in _ACCENTS
    return unicodedata.normalize("NFC", name[1] + _ACCENTS[name[0]]) if is_accented else ""
