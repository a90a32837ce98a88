"""A draft, read from a file in a child process or taken as pasted. Nothing of it is stored."""

import hashlib
import re
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from strongroom_core.base.concurrency.worker import Worker, WorkerFailed
from strongroom_core.base.config.settings import Settings
from strongroom_core.base.errors import NotFoundError, RefusedError, StrongroomError
from strongroom_core.library.allowed_folders import AllowedFolders
from strongroom_core.library.ingest.read import limits_from
from strongroom_core.library.paths import absolute, file_name, shown_path
from strongroom_core.library.readers.disk import system_path
from strongroom_core.library.readers.document import Block, Document
from strongroom_core.library.readers.format import MEGABYTE, File, Member, ReadOptions, format_of
from strongroom_core.library.readers.ocr import find_ocr
from strongroom_core.library.readers.originals import Original, original_bytes
from strongroom_core.library.readers.read import read_file
from strongroom_core.verification.drafts.markdown import from_blocks, from_text

# About 300 pages.
MAX_CHARS = 1_000_000
MAX_FILE_BYTES = 200 * MEGABYTE
PASTED = "Pasted text"


@dataclass(frozen=True)
class Draft:
    """A text to check, as Markdown. `path` and `digest` are its file's, if it came from one.

    `docx` is that file, if it is a DOCX. `problem` names a part of it that was not read.
    """

    name: str
    text: str
    path: str = ""
    digest: str = ""
    docx: bytes | None = field(default=None, repr=False)
    problem: str = ""

    def edited(self, text: str) -> "Draft":
        """The draft with other words. Its file still cannot be evidence for it."""
        return self if text == self.text else replace(self, text=pasted(text).text, docx=None)


def pasted(text: str) -> Draft:
    _require_length(PASTED, len(text))
    text = text.encode(errors="replace").decode()
    return Draft(PASTED, from_text(text), digest=hashlib.sha256(text.encode()).hexdigest())


def read_draft(file: Path, settings: Settings) -> Draft:
    """Reads a file with the library's readers, under the library's limits and policy."""
    path = absolute(file)
    AllowedFolders(settings.library.allowed_folders).require(path)
    options, seconds, memory = limits_from(settings.library)
    most_bytes = min(options.max_file_bytes, MAX_FILE_BYTES)
    options = replace(options, max_file_bytes=most_bytes, ocr=find_ocr(settings.ocr))
    try:
        with closing(Worker()) as worker:
            return worker.call(_read, path, options, seconds=seconds, memory_bytes=memory)
    except WorkerFailed as failure:
        raise StrongroomError(f"{shown_path(path)} cannot be read. {failure}") from failure


def _read(path: str, options: ReadOptions) -> Draft:
    name = shown_path(file_name(path))
    if system_path(path).is_dir():
        raise StrongroomError(f"{shown_path(path)} is a folder. Give one file to check.")
    if not system_path(path).is_file():
        raise NotFoundError(f"There is no file {shown_path(path)}.")
    _, digest, document = next(read_file(path, options))
    problem = document.problem.detail if document.problem else ""
    if not document.blocks:
        raise StrongroomError(f"{name} cannot be checked. {problem or 'It holds no text.'}")
    _require_length(name, sum(len(block.text) for block in document.blocks))
    draft = Draft(name, "", shown_path(path), digest, problem=problem)
    file = File(Member.of(name, original_bytes(Original(path))), options)
    if document.type in ("txt", "md"):
        # Its own text, since the blocks have lost the lists and the emphasis.
        return replace(draft, text=from_text(file.text()))
    if document.type == "docx":
        # A template, or a file with macros, is checked as the reader gave it.
        with suppress(ValueError):
            return replace(draft, text=from_blocks(_word_blocks(file)), docx=file.data)
    return replace(draft, text=from_blocks(document.blocks))


def _word_blocks(file: File) -> list[Block]:
    from strongroom_core.verification.drafts.word import ITEM_MARK, body_only

    body = File(Member.of(file.name, body_only(file.data)), file.options)
    document: Document = format_of(body).read(body)
    blocks = []
    for block in document.blocks:
        label, mark, words = block.text.partition(ITEM_MARK)
        if mark and block.kind == "paragraph":
            label = label if re.fullmatch(r"\d{1,3}[.)] ", label) else "- "
        blocks.append(block._replace(text=label + words))
    return blocks


def _require_length(name: str, chars: int) -> None:
    if chars > MAX_CHARS:
        raise RefusedError(
            f"{name} is longer than the limit of {MAX_CHARS:,} characters. Check it in parts."
        )
