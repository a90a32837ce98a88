"""A rendition as the bytes that a pack carries. Runs in a child."""

import zstandard
from pydantic import ConfigDict, TypeAdapter

from strongroom_core.base.errors import StrongroomError
from strongroom_core.library.readers.originals import Original
from strongroom_core.library.readers.rendered import Rendition
from strongroom_core.library.readers.rendition.make import make_rendition, safe_picture

_ADAPTER = TypeAdapter(
    Rendition, config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
)
_UNPACKED_BYTES = 400_000_000


def packed_rendition(original: Original, digest: str, folder: str) -> bytes:
    return zstandard.compress(_ADAPTER.dump_json(make_rendition(original, digest, folder)))


def unpacked_rendition(data: bytes) -> Rendition:
    try:
        text = zstandard.ZstdDecompressor().stream_reader(data).read(_UNPACKED_BYTES)
        rendition = _ADAPTER.validate_json(text)
    except (ValueError, zstandard.ZstdError) as error:
        raise StrongroomError("The pack's copy of the page is damaged.") from error
    # Whoever built the pack may not have made them safe.
    pictures = (each._replace(data=safe_picture(each.data)) for each in rendition.pictures)
    return rendition._replace(pictures=tuple(pictures))
