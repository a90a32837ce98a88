"""The one place where bytes become text."""

from functools import partial

import chardet
from chardet import EncodingEra
from chardet.output_names import PREFERRED_SUPERSET
from chardet.registry import lookup_encoding

# With rarer code pages in the running, short Western texts are misjudged more often.
_USUAL = EncodingEra.MODERN_WEB
_DECLARABLE = _USUAL | EncodingEra.LEGACY_ISO


def encoding_of(data: bytes, declared: str | None = None, *, is_markup: bool = False) -> str:
    """`declared` is the charset that a mail header names. Markup names its own, within `data`."""
    era = _DECLARABLE if is_markup else _USUAL
    detect = partial(chardet.detect, encoding_era=era, max_bytes=len(data) + 1, compat_names=False)
    name = lookup_encoding(declared or "") or detect(data)["encoding"] or "utf-8"
    return PREFERRED_SUPERSET.get(name, name)


def decode(data: bytes, declared: str | None = None) -> str:
    return data.decode(encoding_of(data, declared), errors="replace")
