"""Takes the content out of a PKCS #7 signature. The signature is not verified."""

import base64
import re

from strongroom_core.library.readers.document import ENCRYPTED_MAIL, UnreadError

_PEM = re.compile(rb"-----[A-Z7 ]+-----")
# The object identifier of signed or of enveloped data, near the start of a sequence.
_KINDS = re.compile(rb"\x30.{1,5}?\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07[\x02\x03]", re.DOTALL)
_IN_BASE64 = re.compile(rb"(?:-----BEGIN (?:PKCS7|CMS)-----\s+)?MI[A-Za-z0-9+/]{22}")


def is_pkcs7(head: bytes) -> bool:
    if found := _IN_BASE64.match(head):
        head = base64.b64decode(found[0][-24:])
    return bool(_KINDS.match(head))


def signed_content(data: bytes) -> bytes:
    from asn1crypto.cms import ContentInfo

    info = ContentInfo.load(base64.b64decode(_PEM.sub(b"", data)) if data[:1] != b"0" else data)
    if info["content_type"].native != "signed_data":
        raise UnreadError(*ENCRYPTED_MAIL)
    content = info["content"]["encap_content_info"]["content"].native
    if not isinstance(content, bytes):
        raise UnreadError("unsupported", "It holds only a signature or certificates.")
    return content
