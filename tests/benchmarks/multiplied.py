"""Libraries of a chosen size, made by storing the documents of aws-docs again and again."""

import random
from itertools import cycle, islice
from typing import NamedTuple

from benchmarks.cache import FOLDER, building, folder_in, home_of, open_home
from benchmarks.labelled import bare_names, public_set
from strongroom_core.library.store.analyser import prepare

_DOCUMENTS_PER_COMMIT = 500


class Text(NamedTuple):
    title: str
    spans: list
    pieces: list
    terms: list
    layout: bytes


def home_with(size):
    """Each copy counts as a document of its own. Real vectors are dealt out in turn."""
    home = FOLDER / "homes" / f"passages-{size}"
    with building(home) as is_new:
        if is_new:
            texts, manual = public_set("aws-docs"), bare_names()
            with (
                open_home(home_of(texts.name, texts.files, embedded=False)) as original,
                open_home(home_of(manual.name, manual.files, embedded=True)) as embedded,
                open_home(home) as runtime,
            ):
                runtime.embedders.install(folder_in("STRONGROOM_TEST_EMBEDDER"))
                runtime.library.add(texts.files, "copies")
                _copy_texts(original, runtime, size)
                _deal_vectors(embedded, runtime)
    return home


def _copy_texts(original, runtime, size):
    contents = original.corpus_db.rows(
        "SELECT title, first_passage, passage_count, blocks FROM contents "
        "JOIN layouts ON content_id = id WHERE passage_count"
    )
    random.Random(0).shuffle(contents)
    supply, first = enumerate(cycle(_read(original, *content) for content in contents), 1), 1
    while first <= size:
        with runtime.corpus_db.write() as connection:
            rows = []
            for number, text in islice(supply, _DOCUMENTS_PER_COMMIT):
                if first <= size:
                    _store(connection, text, number, first)
                    rows += enumerate(text.terms, first)
                    first += len(text.terms)
            runtime.keywords.add(connection, rows)
    runtime.keywords.optimize()


def _read(original, title, first, count, layout):
    passages = original.library.passages(range(first, first + count)).values()
    pieces = original.corpus_db.rows(
        "SELECT first_passage - ?1, start, text FROM pieces WHERE first_passage BETWEEN ?1 AND ?2",
        (first, first + count - 1),
    )
    spans = [(offset, p.heading, p.start, p.end) for offset, p in enumerate(passages)]
    return Text(title, spans, pieces, [prepare(title, p.heading, p.text) for p in passages], layout)


def _store(connection, text, number, first):
    connection.execute(
        """INSERT INTO contents (id, digest, title, first_passage, passage_count, embedded)
        VALUES (?1, ?1, ?2, ?3, ?4, ?4)""",
        (number, text.title, first, len(text.spans)),
    )
    connection.execute(
        """INSERT INTO documents (source_id, path, content_id, type, modified)
        VALUES ((SELECT id FROM sources), '/copies/' || ?1 || '.md', ?1, 'md', 0)""",
        (number,),
    )
    connection.execute(
        "INSERT INTO layouts (content_id, blocks) VALUES (?, ?)", (number, text.layout)
    )
    connection.executemany(
        "INSERT INTO pieces VALUES (? + ?, ?, ?)", [(first, *piece) for piece in text.pieces]
    )
    connection.executemany(
        "INSERT INTO passages VALUES (?2 + ?3, ?1, NULL, ?4, ?5, ?6, '', '')",
        [(number, first, *span) for span in text.spans],
    )


def _deal_vectors(embedded, runtime):
    real = embedded.vectors.quantised(range(1, embedded.vectors.count() + 1)).values()
    passages = range(1, runtime.corpus_db.value("SELECT max(id) FROM passages") + 1)
    with runtime.corpus_db.write() as connection:
        runtime.vectors.reset(connection, embedded.vectors.identity())
        runtime.vectors.add_quantised(connection, zip(passages, cycle(real)))
    runtime.corpus_db.erase_deleted()
