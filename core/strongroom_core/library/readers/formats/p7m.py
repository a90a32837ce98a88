"""A file inside its signature, such as contract.pdf.p7m."""

import re

from strongroom_core.library.readers.document import Document
from strongroom_core.library.readers.format import File, Format, Member
from strongroom_core.library.readers.signed import is_pkcs7, signed_content


def _members(file: File) -> list[Member]:
    return [Member.of(re.sub(r"(?i)\.p7[ms]$", "", file.name), signed_content(file.data))]


FORMAT = Format(
    lambda file: Document("p7m"), ("p7m",), lambda file: is_pkcs7(file.head), members=_members
)
