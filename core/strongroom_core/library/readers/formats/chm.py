"""Windows help files, whose pages are their members."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from html.parser import HTMLParser
from typing import IO, NamedTuple
from urllib.parse import unquote
from zlib import crc32

from strongroom_core.library.readers.decoding import decode
from strongroom_core.library.readers.document import Document, Symbol
from strongroom_core.library.readers.format import File, Format, Member
from strongroom_core.library.readers.web_assets import is_asset_name

_OWN_FILES = (".hhc", ".hhk", ".hhp", "/")
_MOST_LEVELS = 12


class _Topic(NamedTuple):
    page: str
    anchor: str
    place: tuple[tuple[int, str], ...]


class _Sitemap(HTMLParser):
    """The contents or the index: nested lists of objects, each with a name and a page."""

    def __init__(self, source: bytes) -> None:
        super().__init__()
        self.topics: list[_Topic] = []
        self._level = self._count = 0
        self._above: list[tuple[int, str]] = []
        self._is_named = False
        self.feed(decode(source))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        kind, value = (given.get("name") or "").lower(), given.get("value") or ""
        if tag == "ul":
            self._level += 1
        elif tag == "object":
            self._is_named = False
        elif tag == "param" and kind == "name" and not self._is_named:
            self._count, self._is_named = self._count + 1, True
            self._above[min(max(self._level - 1, 0), _MOST_LEVELS) :] = [(self._count, value)]
        elif tag == "param" and kind == "local" and self._is_named:
            page, _, anchor = unquote(value.rpartition("::")[2]).replace("\\", "/").partition("#")
            self.topics.append(_Topic(page.lstrip("/").lower(), anchor, tuple(self._above)))

    def handle_endtag(self, tag: str) -> None:
        self._level -= tag == "ul"


def _members(file: File) -> Iterator[Member]:
    from strongroom_core.library.readers.mspack import Chm

    chm, whole = Chm(file.data), crc32(file.data)

    def content(name: str) -> IO[bytes]:
        file.options.check_size(chm.files[name][1])
        return chm.content(name)

    def topics(extension: str) -> Iterator[_Topic]:
        for name in chm.files:
            if name.lower().endswith(extension):
                yield from _Sitemap(content(name).read()).topics

    places = {each.page: each.place for each in reversed(list(topics(".hhc")))}
    symbols = defaultdict(list)
    for each in topics(".hhk"):
        symbols[each.page].append(Symbol(each.place[-1][1], each.anchor))
    for name, (_, size) in sorted(chm.files.items(), key=lambda each: each[1]):
        key = name.lower()
        if size and not (
            key.startswith(("#", "$")) or key.endswith(_OWN_FILES) or is_asset_name(key)
        ):
            member = Member(name, size, partial(content, name), stamp=str(whole))
            yield replace(member, place=places.get(key, ()), symbols=symbols[key])


def _assets(file: File, names: Collection[str]) -> Iterator[Member]:
    from strongroom_core.library.readers.mspack import Chm

    chm = Chm(file.data)
    spellings = {name.lower(): name for name in chm.files}
    for name in names:
        if own := spellings.get(name.lower()):
            file.options.check_size(chm.files[own][1])
            yield Member(name, 0, partial(chm.content, own))


FORMAT = Format(
    lambda file: Document("chm"),
    ("chm",),
    lambda file: file.head.startswith(b"ITSF"),
    members=_members,
    is_container=True,
    assets=_assets,
)
