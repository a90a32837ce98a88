"""Turns documents into the records of `layout`, and those back."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from typing import NamedTuple

import zstandard
from pydantic import BaseModel, TypeAdapter

from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.documents.properties import Properties
from strongroom_core.base.text.figure_markers import without_markers
from strongroom_core.base.text.languages import LANGUAGES
from strongroom_core.cluster.client import Json
from strongroom_core.cluster.layout import Kind, hashed
from strongroom_core.library.outgoing import OutgoingFile, OutgoingText
from strongroom_core.library.paths import file_name
from strongroom_core.library.readers.document import BLOCK_SEPARATOR, Block, Problem
from strongroom_core.library.store.analyser import STEM, fold, prepare, tokenised, words
from strongroom_core.library.store.documents import StoredDocument, passage_at
from strongroom_core.search.backend import path_key
from strongroom_core.search.filter_values import plain_path
from strongroom_core.search.local.bm25 import COLUMN_WEIGHTS
from strongroom_core.search.name_pattern import persons
from strongroom_core.search.names import name_terms, searched_name, word_parts
from strongroom_core.search.results import DocumentRow
from strongroom_core.search.sorting import sort_key

# With its words and their variants, such a document is a request that OpenSearch still takes.
MAX_DOCUMENT_CHARS = 10_000_000
_UNPACKED_BYTES = 20 * MAX_DOCUMENT_CHARS
# Lucene refuses a term of more than 32,766 bytes.
_KEYWORD_CHARS = 8000
_LANGUAGE = re.compile(f"{STEM}({'|'.join(LANGUAGES)})")
_LABEL_WEIGHT = round(COLUMN_WEIGHTS[1])

# A passage's start, end, heading, page, page label and table header.
_Place = tuple[int, int, str, int | None, str, str]
_TEXT = TypeAdapter(tuple[str, list[Block], list[_Place]])


class Record(NamedTuple):
    """One OpenSearch document. `key` routes it to the shard of the file that it belongs to."""

    id: str
    key: str
    fields: Json


class PublishedPart(BaseModel):
    """What one publisher has sent of a source. Until it `is_whole`, the counts are 0."""

    source: str
    root: str
    publisher: str
    layout: str
    embedder: str | None
    is_whole: bool = False
    published: float = 0
    documents: int = 0
    passages: int = 0
    embedded: int = 0
    unread: int = 0
    languages: list[str] = []

    @property
    def key(self) -> str:
        return hashed(self.source.casefold(), self.root)

    def record(self) -> Record:
        fields = {"kind": "part", "key": self.key, "data": self.model_dump()}
        return Record(self.key, self.key, fields)


class FileData(BaseModel):
    """A document or an unread file."""

    path: str
    title: str
    type: str
    source: str
    root: str
    modified: float
    properties: Properties
    pages: int | None = None
    language: str = ""
    problem: Problem | None = None

    def row(self, digest: str) -> DocumentRow:
        about = self.path, self.title, self.type, self.source, self.modified
        return DocumentRow(*about, digest, (), self.properties)


class PassageData(BaseModel):
    place: _Place
    text: str
    vector: str = ""

    def passage(self, file: FileData, digest: str) -> Passage:
        return _passage(file, digest, self.place, self.text)


class DocumentRecords:
    """The records of one version of a file. `own` is whole once `children` has been read."""

    def __init__(self, part: PublishedPart, file: OutgoingFile) -> None:
        self._part, self._file = part, file
        self.key = hashed(part.key, file.path)
        self.version = hashed(self.key, part.source, file.stamp)
        self.languages: set[str] = set()
        self._variants: list[str] = []

    def children(self, text: OutgoingText) -> Iterator[Record]:
        document = text.document
        name = " ".join(word_parts(searched_name(document.path, self._part.root)))
        for number, (passage, vector) in enumerate(
            zip(document.passages, text.vectors, strict=True)
        ):
            prepared = prepare(
                document.title, passage.heading, passage.text, passage.table_header, text.language
            )
            self._variants.append(tokenised(prepared.parts))
            self.languages.update(_LANGUAGE.findall(prepared.parts))
            # Repeating the labels in one field gives BM25F without a query of several fields.
            labels = [tokenised(f"{prepared.title} {prepared.heading}")] * _LABEL_WEIGHT
            data = {
                "place": _place(passage),
                "text": passage.text,
                "vector": b64encode(vector).decode(),
            }
            fields = {
                "link": {"name": "passage", "parent": self.key},
                "digest": document.digest,
                "start": passage.start,
                "terms": [tokenised(prepared.text), *labels, self._variants[-1], name],
                "data": data,
            }
            yield self._record(f"{self.version}-{number}", "passage", fields)
        # Blocks are the text again, which is sent by itself only where they do not add up to it.
        is_joined = BLOCK_SEPARATOR.join(block.text for block in document.blocks) == document.text
        whole = (
            "" if is_joined else document.text,
            document.blocks,
            [*map(_place, document.passages)],
        )
        packed = b64encode(zstandard.compress(json.dumps(whole).encode())).decode()
        yield self._record(text_id(self.version), "text", {"data": {"packed": packed}})

    def own(self, text: OutgoingText) -> Record:
        document = text.document
        data = self._data(document.title, document.problem)
        data.pages, data.language = document.pages, text.language
        body = " ".join(words(without_markers(document.text)))
        fields = {
            "link": "document",
            "digest": document.digest,
            "content": [" ".join(words(document.title)), body],
            "variants": [
                " ".join(self._variants),
                tokenised(prepare(document.title, "", "", "", text.language).parts),
            ],
        }
        return self._record(self.key, "document", fields | _filtered_by(data))

    def unread(self, problem: Problem) -> Record:
        data = self._data(file_name(self._file.path), problem)
        return self._record(self.key, "unread", _filtered_by(data))

    def _data(self, title: str, problem: Problem | None) -> FileData:
        file, part = self._file, self._part
        return FileData(
            path=file.path,
            title=title,
            type=file.type,
            source=part.source,
            root=part.root,
            modified=file.modified,
            properties=file.properties,
            problem=problem,
        )

    def _record(self, id_: str, kind: Kind, fields: Json) -> Record:
        common = {"kind": kind, "key": self.key, "part": self._part.key, "version": self.version}
        return Record(id_, self.key, common | fields)


def text_id(version: str) -> str:
    return f"{version}-text"


def stored_document(file: FileData, digest: str, packed: str) -> StoredDocument:
    try:
        with zstandard.ZstdDecompressor().stream_reader(b64decode(packed)) as stream:
            text, blocks, places = _TEXT.validate_python(json.loads(stream.read(_UNPACKED_BYTES)))
    except zstandard.ZstdError as error:
        raise ValueError("the text is damaged") from error
    text = text or BLOCK_SEPARATOR.join(block.text for block in blocks)
    return StoredDocument(
        path=file.path,
        title=file.title,
        type=file.type,
        source=file.source,
        digest=digest,
        modified=file.modified,
        pages=file.pages,
        blocks=blocks,
        text=text,
        passages=[_passage(file, digest, at, text[at[0] : at[1]]) for at in places],
        problem=file.problem,
        packed=True,
        properties=file.properties,
        is_published=True,
    )


def _place(one: Passage) -> _Place:
    return one.start, one.end, one.heading, one.page, one.page_label, one.table_header


def _passage(file: FileData, digest: str, place: _Place, text: str) -> Passage:
    return passage_at(file.path, file.title, digest, text, place, file.language)


def _filtered_by(file: FileData) -> Json:
    row, stated = file.row(""), file.properties
    people = {"author": stated.author, "sender": stated.sender, "recipients": stated.recipients}
    keywords = {
        "folded_path": [plain_path(file.path)],
        "lookup": [path_key(file.path), path_key(file.title)],
        "name": [fold(row.name)],
        "name_words": [_with_words(row.name)],
        "name_order": [sort_key("name", 0, row.name, "")[1]],
        "name_terms": sorted(name_terms(searched_name(file.path, file.root))),
        **{field: [*map(_with_words, persons(named))] for field, named in people.items()},
    }
    return {
        **{field: [each[:_KEYWORD_CHARS] for each in values] for field, values in keywords.items()},
        "source_key": file.source.casefold(),
        "path_hash": hashed(file.path),
        "type": file.type,
        "date": row.date,
        "modified": file.modified,
        "data": file.model_dump(),
    }


def _with_words(name: str) -> str:
    """A name, and each of its words after a line break, as `NamePattern` compares them."""
    return "\n".join([fold(name), *dict.fromkeys([*word_parts(name), *word_parts(fold(name))])])
