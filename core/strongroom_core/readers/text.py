"""The one place where bytes become text."""

import chardet
from chardet import EncodingEra
from chardet.output_names import PREFERRED_SUPERSET
from chardet.registry import lookup_encoding

# With the DOS, Mac and mainframe code pages in the running too, short Western texts are
# misjudged more often: see docs/figures/formats.md.
_ERAS = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO


def decode(data: bytes, declared: str | None = None) -> str:
    """`declared` is a charset named outside the bytes, as in a mail header."""
    encoding = (
        lookup_encoding(declared or "")
        or chardet.detect(data, encoding_era=_ERAS, max_bytes=len(data) + 1, compat_names=False)[
            "encoding"
        ]
        or "utf-8"
    )
    return data.decode(PREFERRED_SUPERSET.get(encoding, encoding), errors="replace")
