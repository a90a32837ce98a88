"""Makes one small file for each parser and reads it back. Runs in a reader's child process."""

import io
import struct
from collections.abc import Callable, Iterator

import zstandard

from strongroom_core.library.readers.format import File, Member, ReadOptions, format_of
from strongroom_core.library.readers.ocr import Ocr

WORDS = "The relief valve opens early"


def read_samples() -> Iterator[tuple[str, str]]:
    """Yields each sample's extension, and the text that was read from it."""
    # Nothing here can write an Outlook data file, so its native parser is only loaded.
    import pypff  # noqa: F401

    for extension, make in SAMPLES.items():
        yield extension, _text_of(Member.of(f"sample.{extension}", make()))


def read_scanned_sample(ocr: Ocr) -> str:
    import pypdfium2

    from strongroom_core.library.readers.pdf.scans import read_scan

    return read_scan(pypdfium2.PdfDocument(_pdf())[0], "", ocr)


def _text_of(member: Member) -> str:
    file = File(member, ReadOptions())
    reader = format_of(file)
    own = [block.text for block in reader.read(file).blocks]
    return " ".join([*own, *map(_text_of, reader.members(file) if reader.is_container else ())])


def _pdf() -> bytes:
    drawing = f"BT /F 14 Tf 20 30 Td ({WORDS}) Tj ET"
    # PDFium finds the objects without a table of their offsets.
    return f"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 260 70]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length {len(drawing)}>> stream
{drawing}
endstream endobj
trailer <</Root 1 0 R>>
%%EOF""".encode()


def _word() -> bytes:
    import docx

    document, file = docx.Document(), io.BytesIO()
    document.add_paragraph(WORDS)
    document.save(file)
    return file.getvalue()


def _excel() -> bytes:
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.add_worksheet().write(0, 0, WORDS)
    return file.getvalue()


def _html() -> bytes:
    return f"<html><body><p>{WORDS}</p></body></html>".encode()


def _mailbox() -> bytes:
    envelope = "From ann@site.example Mon Mar  2 09:14:05 2026"
    return f"{envelope}\nFrom: ann@site.example\nSubject: Valves\n\n{WORDS}\n".encode()


def _zim() -> bytes:
    """One page in one Zstandard cluster, as openzim.org lays them out."""
    page, types = _html(), b"text/html\0\0"
    entry = struct.pack("<HxcxxxxII", 0, b"C", 0, 0) + b"valves\0\0"
    cluster = b"\5" + zstandard.compress(struct.pack("<II", 8, 8 + len(page)) + page)
    types_at = 80
    pointers_at = types_at + len(types)
    entry_at = pointers_at + 16
    cluster_at = entry_at + len(entry)
    header = struct.pack(
        "<4sHH16sIIQQQQIIQ",
        *(b"ZIM\4", 6, 1, b"", 1, 1, pointers_at, 0, pointers_at + 8, types_at, 0, 0),
        cluster_at + len(cluster),
    )
    return header + types + struct.pack("<QQ", entry_at, cluster_at) + entry + cluster


SAMPLES: dict[str, Callable[[], bytes]] = {
    "pdf": _pdf,
    "docx": _word,
    "xlsx": _excel,
    "rtf": lambda: rf"{{\rtf1\ansi {WORDS}\par}}".encode(),
    "html": _html,
    "md": lambda: f"# Valves\n\n{WORDS}\n".encode(),
    # Not UTF-8, so that the encoding has to be detected.
    "txt": lambda: f"{WORDS}, près du café.".encode("cp1252"),
    "mbox": _mailbox,
    "zim": _zim,
}
