"""The title, date, author and keywords in an office file's properties.

The date is that of the last saving, which the file itself had until it was copied. That of its
creation is the second choice, because a template or an earlier document hands it down.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from xml.etree.ElementTree import Element

from strongroom_core.base.documents.properties import Properties
from strongroom_core.library.readers.decoding import decode
from strongroom_core.library.readers.format import OLE, File
from strongroom_core.library.readers.metadata import author_of, own_date
from strongroom_core.library.readers.office.package import find_part, local_name, parsed

# Property numbers from Microsoft's MS-OLEPS.
_CODE_PAGE, _TITLE, _AUTHOR, _KEYWORDS, _CREATED, _SAVED = 1, 2, 4, 5, 12, 13
_RTF_PAGE = re.compile(rb"\\ansicpg(\d+)")
_RTF_TIME = re.compile(rb"\\yr(\d+)\s*\\mo(\d+)\s*\\dy(\d+)\s*(?:\\hr(\d+)\s*\\min(\d+))?")
# A character by its number with the stand-in that follows it, a run of bytes, or a control word.
_RTF_TOKEN = re.compile(
    rb"\\u(-?\d+) ?(?:\\'\w\w|\?)*|((?:\\'\w\w|\\[\\{}]|[^\\])+)|\\[a-z]+-?\d* ?|\\."
)
_RTF_ESCAPE = re.compile(rb"\\'(\w\w)|\\(.)|[\r\n]")


class SummaryInfo(NamedTuple):
    title: str = ""
    properties: Properties = Properties()
    keywords: str = ""


def office_summary(file: File) -> SummaryInfo:
    return _unless_broken(_of_compound_file if file.head.startswith(OLE) else _of_package, file)


def opendocument_summary(file: File) -> SummaryInfo:
    return _unless_broken(_of_opendocument, file)


def epub_summary(file: File) -> SummaryInfo:
    return _unless_broken(_of_epub, file)


def rtf_summary(file: File) -> SummaryInfo:
    return _unless_broken(_of_rtf, file)


def _unless_broken(read: Callable[[File], SummaryInfo], file: File) -> SummaryInfo:
    try:
        return read(file)
    except Exception:  # Whatever is wrong with its properties, the text is still worth having.
        return SummaryInfo()


def _of_package(file: File) -> SummaryInfo:
    texts = _texts(parsed(file, find_part(file, "", "/core-properties", "docProps/core.xml")))
    date = own_date(*texts["modified"], *texts["created"])
    properties = Properties(date, author_of(*texts["creator"]))
    return SummaryInfo(" ".join(texts["title"]), properties, ", ".join(texts["keywords"]))


def _of_opendocument(file: File) -> SummaryInfo:
    texts = _texts(parsed(file, "meta.xml"))
    # Here "creator" is whoever saved it last.
    author = author_of(*texts["initial-creator"]) or author_of(*texts["creator"])
    date = own_date(*texts["date"], *texts["creation-date"])
    return SummaryInfo(
        " ".join(texts["title"]), Properties(date, author), ", ".join(texts["keyword"])
    )


def _of_epub(file: File) -> SummaryInfo:
    """A book's summary. Its date is that of its publication."""
    package = parsed(file, min(name for name in file.parts if name.endswith(".opf")))
    texts = _texts(package)
    changes = package.iterfind(".//{*}meta[@property='dcterms:modified']")
    date = own_date(*texts["date"], *(each.text for each in changes))
    return SummaryInfo("".join(texts["title"][:1]), Properties(date, author_of(*texts["creator"])))


def _texts(root: Element) -> defaultdict[str, list[str]]:
    texts = defaultdict(list)
    for element in root.iter():
        texts[local_name(element.tag)].append(element.text or "")
    return texts


def _of_compound_file(file: File) -> SummaryInfo:
    values = file.ole.getproperties("\x05SummaryInformation")
    page = values.get(_CODE_PAGE, 0) & 0xFFFF
    charset = {1200: "utf-16-le", 10000: "mac-roman", 65001: "utf-8"}.get(page, f"cp{page}")
    title, author, keywords = (
        (decode(value, charset) if isinstance(value, bytes) else value or "").strip("\0")
        for value in map(values.get, (_TITLE, _AUTHOR, _KEYWORDS))
    )
    seconds = (values.get(number) or 0 for number in (_SAVED, _CREATED))
    moments = (datetime(1601, 1, 1, tzinfo=UTC) + timedelta(seconds=each) for each in seconds)
    return SummaryInfo(title, Properties(own_date(*moments), author_of(author)), keywords)


def _of_rtf(file: File) -> SummaryInfo:
    info = file.data.partition(b"{\\info")[2][:20_000]
    page = _RTF_PAGE.search(file.head)
    charset = f"cp{int(page[1])}" if page else None

    def group(name: bytes) -> bytes:
        # Where a group is given twice, the second is the one in Unicode.
        found = re.findall(rb"\{\\%s(?![a-z]) ?((?:\\.|[^\\{}])*)" % name, info)
        return bytes(found[-1]) if found else b""

    times = filter(None, (_RTF_TIME.search(group(name)) for name in (b"revtim", b"creatim")))
    written = ("{}-{:02}-{:02} {:02}:{:02}".format(*map(int, each.groups(0))) for each in times)
    title, author, keywords = (
        _rtf_text(group(name), charset) for name in (b"title", b"author", b"keywords")
    )
    return SummaryInfo(title, Properties(own_date(*written), author_of(author)), keywords)


def _rtf_text(source: bytes, charset: str | None) -> str:
    def byte(escape: re.Match[bytes]) -> bytes:
        return bytes([int(escape[1], 16)]) if escape[1] else escape[2] or b""

    units = "".join(
        chr(int(number) & 0xFFFF) if number else decode(_RTF_ESCAPE.sub(byte, run), charset)
        for number, run in _RTF_TOKEN.findall(source)
    )
    return decode(units.encode("utf-16-le", "surrogatepass"), "utf-16-le")
