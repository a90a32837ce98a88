"""The one place where bytes become text."""

import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice

import chardet
from chardet import EncodingEra

_USUAL = EncodingEra.MODERN_WEB | EncodingEra.DOS
_DECLARABLE = _USUAL | EncodingEra.LEGACY_ISO
# Of the code pages of DOS and the Mac, only 866, for Cyrillic, is safe to consider. The others get
# chosen for Windows-1252 that has just a few letters or signs such as ö, ± or a curly apostrophe.
_LEFT_OUT = [
    f"cp{page}" for page in (437, 737, 775, 850, 852, *range(855, 859), *range(860, 866), 869)
]
_OF_NAMES = [
    *("utf-8", "cp850", "cp866", "cp737", "cp862", "cp874", "cp1251", "cp932", "cp949"),
    *("gb18030", "big5"),
]
_HEAD_BYTES = 4096
_BLOCK_BYTES = 128
_BLOCKS = 32
_VALID_PER_STRAY = 2

_detect = partial(chardet.detect, prefer_superset=True, compat_names=False)


def encoding_of(data: bytes, declared: str | None = None, *, is_markup: bool = False) -> str:
    """The codec for `data`. `declared` is a mail header's charset; markup names its own."""
    if declared and (codec := _codec(declared)):
        return codec
    sample = _sample(data)
    if _is_utf8(sample):
        return "utf-8-sig" if data.startswith(BOM_UTF8) else "utf-8"
    found = _detect(
        sample,
        encoding_era=_DECLARABLE if is_markup else _USUAL,
        exclude_encodings=_LEFT_OUT,
        max_bytes=_HEAD_BYTES + _BLOCKS * _BLOCK_BYTES - 1,
    )
    return _codec(found["encoding"] or "") or "utf-8"


def decode(data: bytes, declared: str | None = None) -> str:
    return data.decode(encoding_of(data, declared), errors="replace")


def archive_names(names: Sequence[bytes]) -> list[str]:
    """Decodes an archive's names together. Windows writes them in the code page of DOS."""
    if not names:
        return []
    joined = b"\n".join(names)
    codec = _detect(joined, include_encodings=_OF_NAMES, no_match_encoding="cp850")["encoding"]
    # A few accents among ASCII letters are too little to go by, and are nearly always Western.
    is_western = not re.search(rb"[\x80-\xff]{3}", joined) and codec != "utf-8"
    return [name.decode("cp850" if is_western else codec or "cp850", "replace") for name in names]


@lru_cache(maxsize=64)
def _codec(charset: str) -> str | None:
    """The codec that browsers use for a charset, such as cp1252 for Latin-1. None if unknown."""
    with suppress(ValueError):
        return _detect(b"", empty_input_encoding=charset)["encoding"]
    return None


def _is_utf8(sample: bytes) -> bool:
    """Whether it is plainly UTF-8, even with stray bytes that would pass for an old code page.

    In Chinese, Japanese and Thai code pages, up to half of the characters are valid by chance.
    """
    if sample.isascii() or b"\0" in sample[:100]:
        return False
    text = sample.decode(errors="replace")
    stray = text.count("\ufffd")
    valid = len(text) - len(text.encode("ascii", "ignore")) - stray
    return max(stray, 1) <= valid / _VALID_PER_STRAY


def _sample(data: bytes) -> bytes:
    """The head, then the first blocks that are not all ASCII, however far into the file."""
    # Looking four bytes beyond a block keeps a character whole where it lies across an edge.
    blocks = (
        data[start : start + _BLOCK_BYTES]
        for start in range(_HEAD_BYTES, len(data), _BLOCK_BYTES)
        if not data[start - 4 : start + _BLOCK_BYTES + 4].isascii()
    )
    return data[:_HEAD_BYTES] + b"".join(islice(blocks, _BLOCKS))
