"""The one place where bytes become text."""

import chardet
from chardet import EncodingEra
from chardet.output_names import PREFERRED_SUPERSET
from chardet.registry import lookup_encoding


def decode(data: bytes, declared: str | None = None) -> str:
    """`declared` is the charset that the file or its mail header names."""
    # With rarer code pages in the running, short Western texts are misjudged more often.
    encoding = (
        lookup_encoding(declared or "")
        or chardet.detect(
            data, encoding_era=EncodingEra.MODERN_WEB, max_bytes=len(data) + 1, compat_names=False
        )["encoding"]
        or "utf-8"
    )
    return data.decode(PREFERRED_SUPERSET.get(encoding, encoding), errors="replace")
