"""Word, Excel and PowerPoint files under a password, old and new."""

import io
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from strongroom_core.library.readers.document import (
    CANNOT_UNLOCK,
    NEEDS_PASSWORD,
    WRONG_PASSWORD,
    Document,
    UnreadError,
)
from strongroom_core.library.readers.format import OLE, File, Format, Member, format_of
from strongroom_core.library.readers.rendered import Rendition

# Excel encrypts with this when a workbook is only protected against changes.
_BUILT_IN_PASSWORD = "VelvetSweatshop"
_OLD_FORMATS = {"WordDocument", "Workbook", "PowerPoint Document"}


def _opened(file: File) -> Any:
    import msoffcrypto

    return msoffcrypto.OfficeFile(io.BytesIO(file.data))


def _recognises(file: File) -> bool:
    if file.head.startswith(OLE) and _OLD_FORMATS & file.parts:
        with suppress(Exception):  # Its own reader says what is wrong with it.
            return bool(_opened(file).is_encrypted())
    return file.head.startswith(OLE) and "EncryptedPackage" in file.parts


def _decrypted(file: File) -> File:
    from msoffcrypto.exceptions import InvalidKeyError

    typed = file.options.password
    for password in filter(None, (typed, _BUILT_IN_PASSWORD)):
        plain = io.BytesIO()
        try:
            office = _opened(file)
            office.load_key(password=password)
            office.decrypt(plain)
        except InvalidKeyError:
            continue
        except Exception as error:
            raise UnreadError(*(CANNOT_UNLOCK if typed else NEEDS_PASSWORD)) from error
        return File(Member.of(file.name, plain.getvalue()), file.options)
    raise UnreadError(*(WRONG_PASSWORD if typed else NEEDS_PASSWORD))


def _read(file: File) -> Document:
    plain = _decrypted(file)
    file.options.check_unpacked(plain.unzipped_size)
    if (inner := format_of(plain)) is FORMAT:
        raise UnreadError(*CANNOT_UNLOCK)
    return inner.read(plain)


def _members(file: File) -> Iterable[Member]:
    plain = _decrypted(file)
    return format_of(plain).members(plain)


def _render(file: File) -> Rendition:
    plain = _decrypted(file)
    render = format_of(plain).render
    return render(plain) if render else Rendition()


FORMAT = Format(
    _read,
    (),
    _recognises,
    is_first=True,
    members=_members,
    version=3,
    name="locked-office",
    render=_render,
)
