"""A mail as a rendition: its header, its attachments as links, and its body."""

import re
from collections.abc import Iterator
from email.message import Message
from itertools import groupby
from urllib.parse import unquote

from strongroom_core.library.readers import blocks, mail
from strongroom_core.library.readers.read import INSIDE, named_apart
from strongroom_core.library.readers.rendered import Rendition
from strongroom_core.library.readers.rendition.builder import Builder
from strongroom_core.library.readers.rendition.web import WebPage

_ADDRESS = re.compile(r"(https?://[^\s<>\"]*[^\s<>\".,;:)])")


def render_mail(data: bytes, kind: str) -> Rendition:
    message, builder = mail.parse_mail(data), Builder()
    builder.paragraph(mail.header(message["Subject"]), kind="heading", level=2)
    if kind != "mhtml":
        _add_header(builder, message, data)
    carried = {
        name.strip("<> "): part
        for part in message.walk()
        for name in filter(None, (part["Content-ID"], part["Content-Location"]))
    }

    def picture(address: str) -> bytes:
        part = carried.get(address) or carried.get(unquote(address.removeprefix("cid:")))
        return mail.content_of(part) if part else b""

    for part in _bodies(message):
        if part.get_content_subtype() == "html":
            WebPage(builder, picture=picture).add(mail.text_of(part))
        else:
            _add_plain(builder, mail.text_of(part))
    return builder.rendition()


def _add_header(builder: Builder, message: Message, data: bytes) -> None:
    with builder.box("header"):
        for name in mail.SHOWN_HEADERS:
            builder.label = f"{name}:"
            builder.paragraph(mail.header(message[name]), "bold" if name == "From" else "")
        builder.label = "Attachments:"
        for number, member in enumerate(named_apart(mail.attachments(data))):
            builder.text(", " if number else "")
            builder.text(member.name, "", INSIDE + member.name)
    builder.label = ""


def _bodies(part: Message) -> Iterator[Message]:
    if mail.is_body(part):
        yield part
    elif part.get_content_maintype() == "multipart":
        versions = [found for inner in mail.parts_of(part) if (found := list(_bodies(inner)))]
        for version in versions[-1:] if part.get_content_subtype() == "alternative" else versions:
            yield from version


def _add_plain(builder: Builder, text: str) -> None:
    for is_quoted, lines in groupby(text.split("\n"), lambda line: line.startswith(">")):
        with builder.box("quote") if is_quoted else builder.block():
            for paragraph in blocks.between_blanks(lines):
                for at, piece in enumerate(_ADDRESS.split(paragraph)):
                    builder.text(piece, "", piece if at % 2 else "")
                builder.end()
