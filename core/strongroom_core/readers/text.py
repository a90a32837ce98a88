"""The one place where bytes become text."""

import chardet
from chardet.registry import lookup_encoding

# What office computers write. With DOS, EBCDIC and most Mac code pages in the running too,
# short texts are misjudged more often: see docs/figures/formats.md.
_USUAL = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "ascii"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("iso8859-1", "iso8859-2", "iso8859-5", "iso8859-6", "iso8859-7", "iso8859-15"),
    *("koi8-r", "koi8-u", "mac-cyrillic", "cp866"),
    *("cp932", "euc-jp", "iso2022_jp_2", "gb18030", "big5", "cp949"),
)


def decode(data: bytes, declared: str | None = None) -> str:
    """`declared` is a charset named outside the bytes, as in a mail header."""
    named = lookup_encoding(declared or "")
    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        prefer_superset=True,
        include_encodings=(named, "utf-8") if named and named != "ascii" else _USUAL,
        no_match_encoding=None,
    )
    return data.decode(found["encoding"] or "utf-8", errors="replace")
