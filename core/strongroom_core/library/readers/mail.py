"""A mail message as blocks and attachments."""

import mimetypes
import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes
from email.errors import CloseBoundaryNotFoundDefect, HeaderParseError
from email.header import decode_header
from email.message import Message
from email.parser import BytesHeaderParser
from email.policy import Compat32
from functools import lru_cache
from itertools import pairwise

from strongroom_core.base.documents.properties import Properties
from strongroom_core.library.readers import blocks, tnef
from strongroom_core.library.readers.decoding import decode
from strongroom_core.library.readers.document import CUT_OFF, ENCRYPTED_MAIL, Block, Document
from strongroom_core.library.readers.format import Member
from strongroom_core.library.readers.html import read_html
from strongroom_core.library.readers.metadata import own_date
from strongroom_core.library.readers.ocr import picture_kind
from strongroom_core.library.readers.signed import signed_content
from strongroom_core.library.readers.titles import title_of

SHOWN_HEADERS = ("From", "To", "Cc", "Bcc", "Date")
_ENCODED_WORDS = re.compile(r"(?:=\?[\w*.:-]++\?[bqBQ]\?[ ->@-~]*+\?=(?:\s++(?==\?))?)++", re.ASCII)
_LINK = re.compile(r"(?:https?://|mailto:|cid:)\S+")
_SIGNATURES = ("pkcs7-signature", "x-pkcs7-signature", "pgp-signature")
_WRAPPERS = ("pkcs7-mime", "x-pkcs7-mime", "ms-tnef", "vnd.ms-tnef")
_WRAPPER_NAMES = ("smime.p7m", "winmail.dat")
_MOST_WRAPPINGS = 4
_MIME_HEADER = re.compile(rb"[\w-]+: ")
_SUBJECT = re.compile(rb"(?:[^\r\n].*+\n)*?((?i:subject):.*+(?:\n[ \t].*+)*+)")
# An inline picture below this size is a logo or an emoticon.
_DECORATION_BYTES = 10_000


class _AnyHeaders(Compat32):
    """Headers ought to be ASCII, but subjects and file names are also sent as they are."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        return value if value.isascii() else decode(value.encode("ascii", "surrogateescape"))


def read_mail(data: bytes, kind: str) -> Document:
    message = parse_mail(data)
    subject = header(message["Subject"])
    body = _body(message)
    document = Document(kind, blocks=blocks.heading(subject, 1))
    if kind == "mhtml":
        document.title = title_of(subject, blocks.first_heading(body))
        document.properties = Properties(_date(message))
    else:
        document.title = title_of("", subject)
        sender = _people(message, "From") or _people(message, "Sender")
        recipients = _people(message, "To", "Cc", "Bcc")
        document.properties = Properties(_date(message), sender, sender, recipients)
        lines = (f"{name}: {header(message[name])}" for name in SHOWN_HEADERS if message[name])
        document.blocks += blocks.paragraphs("\n".join(lines))
    document.blocks += body
    if names := [member.name for member in _attachments(message) if kind != "mhtml"]:
        document.blocks += blocks.paragraphs("Attachments: " + ", ".join(names))
    if message.get_param("smime-type") == "enveloped-data" or (
        message.get_content_type() == "multipart/encrypted"
    ):
        document.problem = ENCRYPTED_MAIL
    elif any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in message.defects):
        document.problem = CUT_OFF
    return document


def attachments(data: bytes) -> Iterator[Member]:
    return _attachments(parse_mail(data))


@lru_cache(maxsize=1)
def parse_mail(data: bytes) -> Message:
    message = message_from_bytes(data, policy=_AnyHeaders())
    _unwrap(message, _MOST_WRAPPINGS)
    return message


def _unwrap(part: Message, depth: int) -> None:
    """Puts in place of each signed part, and of each winmail.dat, the mail that it holds."""
    is_wrapper = part.get_content_subtype() in _WRAPPERS or part.get_filename() in _WRAPPER_NAMES
    if is_wrapper and depth:
        data = content_of(part)
        inner = None
        with suppress(Exception):  # Then it stays an attachment, and is listed as damaged.
            inner = tnef.as_mail(data) if tnef.is_tnef(data) else signed_content(data)
        if inner and _MIME_HEADER.match(inner):
            for name in ("Content-Type", "Content-Transfer-Encoding", "Content-Disposition"):
                del part[name]
            part["Content-Type"] = "multipart/mixed"
            part.set_payload([message_from_bytes(inner, policy=_AnyHeaders())])
            depth -= 1
    if part.get_content_maintype() == "multipart":
        for each in parts_of(part):
            _unwrap(each, depth)


def name_of(data: bytes) -> str:
    """A message's subject, fit to be part of a file name."""
    found = _SUBJECT.match(data, 0, 50_000)
    line = BytesHeaderParser(policy=_AnyHeaders()).parsebytes(found[1] if found else b"")
    return subject_name(header(line["Subject"]))


def subject_name(subject: str) -> str:
    return subject.replace("/", "-").replace("\\", "-")[:80].strip() or "No subject"


def header(value: str | None) -> str:
    return blocks.plain_line(_ENCODED_WORDS.sub(_decoded_words, value or ""))


def _date(message: Message) -> float | None:
    """When it was sent, or failing that when it was delivered."""
    relays = (line.rpartition(";")[2] for line in message.get_all("Received", []))
    return own_date(message["Date"], message["Delivery-Date"], *relays)


def _people(message: Message, *names: str) -> str:
    lines = (header(line) for name in names for line in message.get_all(name, []))
    return ", ".join(filter(None, lines))


def _decoded_words(match: re.Match[str]) -> str:
    try:
        return "".join(decode(text, charset) for text, charset in decode_header(match[0]))
    except HeaderParseError:
        return match[0]


def text_of(part: Message) -> str:
    # Programs write us-ascii by default, whatever they then send.
    charset = part.get_content_charset()
    return decode(content_of(part), None if charset == "us-ascii" else charset).replace(
        "\r\n", "\n"
    )


def parts_of(part: Message) -> list[Message]:
    inner = part.get_payload() if part.is_multipart() else []
    return [each for each in inner if isinstance(each, Message)]


def content_of(part: Message) -> bytes:
    if part.get_content_type() == "message/rfc822":
        return b"".join(inner.as_bytes() for inner in parts_of(part))
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def is_body(part: Message) -> bool:
    is_file = part.get_filename() or part.get_content_disposition() == "attachment"
    return part.get_content_type() in ("text/plain", "text/html") and not is_file


def _body(part: Message) -> list[Block]:
    if is_body(part):
        text = text_of(part)
        is_html = part.get_content_subtype() == "html"
        return read_html(text).blocks if is_html else blocks.paragraphs(text)
    if part.get_content_maintype() != "multipart":
        return []
    if not part.is_multipart():  # Its boundary never came.
        return blocks.paragraphs(text_of(part))
    versions = [_body(inner) for inner in parts_of(part)]
    if part.get_content_subtype() == "alternative":
        return _merged(versions)
    return [block for version in versions for block in version]


def _merged(versions: list[list[Block]]) -> list[Block]:
    """The last version, which is the richest, and whatever only the others say."""
    found: list[Block] = []
    for version in reversed(versions):
        known = _word_pairs(" ".join(block.text for block in found))
        for block in version:
            pairs = _word_pairs(_LINK.sub("", block.text))
            if not known or len(pairs - known) > len(pairs) / 2:
                found.append(block)
    return found


def _word_pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(re.findall(r"\w+", text.casefold())))


def _attachments(part: Message) -> Iterator[Member]:
    kind = part.get_content_type()
    if kind.startswith("multipart/"):
        for inner in parts_of(part):
            yield from _attachments(inner)
    elif not is_body(part) and part.get_content_subtype() not in _SIGNATURES:
        data = content_of(part)
        is_inline_picture = part["Content-ID"] and picture_kind(data)
        if data and not (is_inline_picture and len(data) < _DECORATION_BYTES):
            yield Member.of(header(part.get_filename()) or _default_name(kind, data), data)


def _default_name(kind: str, data: bytes) -> str:
    if kind == "message/rfc822":
        return f"{name_of(data)}.eml"
    # The built-in table, not this computer's, so that a member has one name everywhere.
    return "attachment" + (mimetypes.MimeTypes().guess_extension(kind) or "")
