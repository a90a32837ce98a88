"""How a source lies in OpenSearch: the names of its index and alias, and its mapping.

An index has five kinds of record. A `part` is the folder of one publisher. A `document` has all
its words, since a query's conditions are judged on whole documents, and is the parent of its
`passage`s. Its `text` is what the reader shows. An `unread` file has only its name.

A passage or text counts only while its `version` is that of its document, which is written last.
So a document changes at one stroke, and a publish that is killed leaves nothing half visible.
"""

import hashlib
import json
import re
from typing import Literal

from strongroom_core.cluster.client import Json
from strongroom_core.library.store import analyser
from strongroom_core.search.local.bm25 import DOCUMENT_B, K1, PASSAGE_B

Kind = Literal["part", "document", "passage", "text", "unread"]

# Raise the first number with any change to the mapping or the records.
LAYOUT = f"1.{analyser.VERSION}"
# Only aliases have the hyphen, so this never matches an index that is still being built.
EVERY_ALIAS = "strongroom-*"
_SLUG_CHARS = 100


def hashed(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:24]


def alias_of(source: str) -> str:
    return f"strongroom-{_slug(source)}"


def index_of(source: str, embedder: str | None) -> str:
    return indexes_of(source).replace("*", hashed(LAYOUT, embedder)[:8])


def indexes_of(source: str) -> str:
    return f"strongroom_{_slug(source)}_*"


def _slug(source: str) -> str:
    name = source.casefold()
    plain = "-".join(re.findall("[a-z0-9]+", name))[:_SLUG_CHARS]
    return plain if plain == name else f"{plain}--{hashed(name)[:8]}"


def definition() -> Json:
    """An index's settings and mapping. Shards and replicas are left to the cluster's templates."""
    exact = {"type": "text", "analyzer": "whitespace", "norms": False}
    stemmed = {"type": "text", "analyzer": "stems", "similarity": "document"}
    keyword, searched = {"type": "keyword"}, {"type": "keyword", "doc_values": False}
    fields: Json = {
        "link": {"type": "join", "relations": {"document": "passage"}},
        **dict.fromkeys(["key", "part", "version", "digest", "name_order"], keyword),
        **dict.fromkeys(["kind", "source_key", "path_hash", "type"], searched),
        **dict.fromkeys(["folded_path", "lookup", "name", "name_words", "name_terms"], searched),
        **dict.fromkeys(["author", "sender", "recipients"], searched),
        **{name: {"type": "double"} for name in ("date", "modified")},
        "start": {"type": "long", "index": False},
        "content": stemmed | {"fields": {"exact": exact}},
        "variants": stemmed,
        "terms": stemmed
        | {"similarity": "passage"}
        | {"fields": {"exact": exact | {"index_options": "docs"}}},
        "data": {"type": "object", "enabled": False},
    }
    similarities = {"passage": PASSAGE_B, "document": DOCUMENT_B}
    # Strongroom's analyser has split and folded the words, so no language plug-in is needed.
    stems = {"tokenizer": "whitespace", "filter": ["porter_stem"]}
    return {
        "settings": {
            "analysis": {"analyzer": {"stems": stems}},
            "similarity": {n: {"type": "BM25", "k1": K1, "b": b} for n, b in similarities.items()},
            # Desks would otherwise wait for a refresh at the first search of an idle index.
            "refresh_interval": "30s",
        },
        "mappings": {
            "_meta": {"layout": LAYOUT},
            "dynamic": "strict",
            "_source": {"includes": ["key", "version", "digest", "data"]},
            "properties": fields,
        },
    }


def of_kind(kind: Kind, *filters: Json) -> Json:
    return {"bool": {"filter": [{"term": {"kind": kind}}, *filters]}}
