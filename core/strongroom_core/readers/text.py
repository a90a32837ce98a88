"""The one place where bytes become text."""

import chardet
from chardet import EncodingEra
from chardet.output_names import PREFERRED_SUPERSET
from chardet.registry import lookup_encoding

# With DOS, mainframe and the Latin Mac code pages in the running too, short Western texts are
# misjudged more often: see docs/figures/formats.md.
_ERAS = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO | EncodingEra.LEGACY_MAC
_RARE = ("mac-roman", "mac-iceland", "mac-turkish", "mac-latin2", "mac-greek")


def decode(data: bytes, declared: str | None = None) -> str:
    """`declared` is a charset named outside the bytes, as in a mail header."""
    encoding = (
        lookup_encoding(declared or "")
        or chardet.detect(
            data,
            max_bytes=len(data) + 1,
            encoding_era=_ERAS,
            exclude_encodings=_RARE,
            compat_names=False,
        )["encoding"]
        or "utf-8"
    )
    return data.decode(PREFERRED_SUPERSET.get(encoding, encoding), errors="replace")
