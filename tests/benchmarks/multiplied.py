"""Libraries of a chosen size, made by storing the documents of aws-docs again and again."""

import random
from itertools import cycle, islice

from benchmarks.cache import FOLDER, building, folder_in, home_of, open_home
from benchmarks.labelled import public_set
from strongroom_core.index.terms import prepare

_DOCUMENTS_PER_COMMIT = 500


def home_with(size):
    """Each copy counts as a document of its own. Real vectors are dealt out in turn."""
    home = FOLDER / "homes" / f"passages-{size}"
    with building(home) as is_new:
        if is_new:
            texts, small = public_set("aws-docs"), public_set("aws-docs-small")
            with (
                open_home(home_of(texts.name, texts.files, embedded=False)) as original,
                open_home(home_of(small.name, small.files, embedded=True)) as embedded,
                open_home(home) as runtime,
            ):
                runtime.embedders.install(folder_in("STRONGROOM_TEST_EMBEDDER"))
                runtime.library.add(texts.files, "copies")
                _copy_texts(original, runtime, size)
                _deal_vectors(embedded, runtime)
    return home


def _copy_texts(original, runtime, size):
    contents = original.corpus_db.rows(
        "SELECT id, title, first_passage, passage_count FROM contents WHERE passage_count"
    )
    random.Random(0).shuffle(contents)
    supply, number, first = cycle(contents), 0, 1
    while first <= size:
        with runtime.corpus_db.write() as connection:
            rows = []
            for content in islice(supply, _DOCUMENTS_PER_COMMIT):
                if first <= size:
                    number += 1
                    rows += _copy(original, connection, content, number, first)
                    first += content[-1]
            runtime.keywords.add(connection, rows)
    runtime.keywords.optimize()


def _copy(original, connection, content, number, first):
    _, title, start, count = content
    shift = first - start
    connection.execute(
        """INSERT INTO contents (id, digest, title, first_passage, passage_count, embedded)
        VALUES (?1, ?1, ?2, ?3, ?4, ?4)""",
        (number, title, first, count),
    )
    connection.execute(
        """INSERT INTO documents (source_id, path, content_id, type, modified)
        SELECT id, '/copies/' || ?1 || '.md', ?1, 'md', 0 FROM sources""",
        (number,),
    )
    pieces = original.corpus_db.rows(
        "SELECT first_passage + ?, start, text FROM pieces WHERE first_passage BETWEEN ? AND ?",
        (shift, start, start + count - 1),
    )
    connection.executemany("INSERT INTO pieces VALUES (?, ?, ?)", pieces)
    passages = original.library.passages(range(start, start + count))
    connection.executemany(
        "INSERT INTO passages VALUES (?, ?, NULL, ?, ?, ?)",
        [(id_ + shift, number, p.heading, p.start, p.end) for id_, p in passages.items()],
    )
    return [(id_ + shift, prepare(title, p.heading, p.text)) for id_, p in passages.items()]


def _deal_vectors(embedded, runtime):
    real = embedded.vectors.quantised(range(1, embedded.vectors.count() + 1)).values()
    passages = range(1, runtime.corpus_db.value("SELECT max(id) FROM passages") + 1)
    with runtime.corpus_db.write() as connection:
        runtime.vectors.reset(connection, embedded.vectors.identity())
        runtime.vectors.add_quantised(connection, zip(passages, cycle(real)))
    runtime.corpus_db.erase_deleted()
