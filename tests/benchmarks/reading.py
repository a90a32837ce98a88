"""Reading speed, and how often the encoding of a short text is guessed right."""

import gettext
import importlib.util
import random
import time
from pathlib import Path

import chardet

from benchmarks.cache import MissingInputError
from benchmarks.table import print_table
from strongroom_core.library.readers.decoding import decode
from strongroom_core.library.readers.read import ReadOptions, read_file
from strongroom_core.work.spreadsheets.query import run_query
from strongroom_core.work.spreadsheets.tables import Sheet, tables_of

MANUALS = [
    Path("/usr/share/doc", name, "html")
    for name in ("postgresql-doc-15", "python3.11", "linux-doc-6.1")
]
PDF = Path("/usr/share/debian-reference/debian-reference.en.pdf")
LANGUAGES = {
    "Western": dict.fromkeys(("de", "fr", "es", "sv"), "cp1252"),
    "Central European": dict.fromkeys(("pl", "cs", "hu"), "cp1250"),
    "Cyrillic": dict.fromkeys(("ru", "uk"), "cp1251"),
    "DOS Cyrillic": {"ru": "cp866"},
    "DOS and Mac Western": {"de": "cp850", "fr": "mac-roman"},
    "CJK": {"ja": "cp932", "zh_CN": "gbk", "zh_TW": "big5", "ko": "cp949"},
}
TEXTS_EACH = 100


def fits(text, encoding):
    return not text.isascii() and text.encode(encoding, "replace").decode(encoding) == text


def messages(language, encoding):
    """Debian's translations of program messages, 20 to 80 characters long."""
    found = set()
    for file in Path("/usr/share/locale", language).glob("LC_MESSAGES/*.mo"):
        if file.stem in ("coreutils", "apt", "dpkg", "bash", "grep", "diffutils"):
            with file.open("rb") as stream:
                found.update(gettext.GNUTranslations(stream)._catalog.values())
    texts = sorted(t for t in found if 20 <= len(t) <= 80 and "%" not in t and fits(t, encoding))
    return [(text, encoding) for text in random.Random(1).sample(texts, TEXTS_EACH)]


def english():
    """Paragraphs of the Linux manual with a few signs such as ± or a dash."""
    files = sorted(file for file in MANUALS[2].rglob("*.txt") if "translations" not in file.parts)
    pieces = (p for file in files for p in file.read_text("utf-8", "replace").split("\n\n"))
    texts = [piece for piece in pieces if len(piece) < 600 and fits(piece, "cp1252")]
    return [(text, "cp1252") for text in random.Random(1).sample(texts, 2 * TEXTS_EACH)]


def decoders():
    yield "Strongroom (chardet, web encodings and 866)", decode
    yield (
        "chardet, all encodings",
        lambda data: data.decode(
            chardet.detect(data, prefer_superset=True)["encoding"] or "utf-8", "replace"
        ),
    )
    if importlib.util.find_spec("charset_normalizer"):
        from charset_normalizer import from_bytes

        yield "charset-normalizer", lambda data: str(from_bytes(data).best())


def encodings():
    groups = {"English": english()} | {
        group: [sample for each in languages.items() for sample in messages(*each)]
        for group, languages in LANGUAGES.items()
    }
    rows = [
        [name, *(sum(read(text.encode(e)) == text for text, e in each) for each in groups.values())]
        for name, read in decoders()
    ]
    print_table(["Right", *(f"{group} ({len(each)})" for group, each in groups.items())], rows)


def read(files):
    started = time.process_time()
    with_text = sum(bool(next(read_file(str(each), ReadOptions()))[2].blocks) for each in files)
    # A manual's search page has no text.
    assert with_text > 0.99 * len(files)
    return f"{time.process_time() - started:.1f}"


def query(count):
    rows = [["id", "site", "day", "hours"]]
    rows += [
        [str(n), f"S{n % 9}", f"{n % 28 + 1}.03.2026", f"{n % 977},{n % 10}"] for n in range(count)
    ]
    started = time.process_time()
    run_query(
        tables_of([Sheet("log", rows)]),
        "SELECT site, SUM(hours) FROM data GROUP BY site",
    )
    return f"{time.process_time() - started:.1f}"


def main():
    if not all(path.exists() for path in (*MANUALS, PDF)):
        raise MissingInputError(
            "it needs postgresql-doc-15, python3.11-doc, linux-doc-6.1 and debian-reference-en"
        )
    pages = [file for folder in MANUALS for file in folder.rglob("*.html")]
    size = sum(file.stat().st_size for file in pages) / 1e6
    rows = [
        [f"Read {len(pages):,} HTML pages, {size:.0f} MB", read(pages)],
        ["Read a PDF of 261 pages", read([PDF])],
        ["Sum by group over 100,000 rows of 4 columns", query(100_000)],
    ]
    print_table(["Job", "CPU seconds"], rows)
    print()
    encodings()
