"""Erases the text that no document has any more, and keeps the keyword index in order.

The caller of a function that writes must hold the indexing lock, so that nothing is half stored.
"""

import apsw

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.library.paths import file_name
from strongroom_core.library.store.analyser import (
    LANGUAGE_PASSAGES,
    IndexTerms,
    document_language,
    prepare,
)
from strongroom_core.library.store.corpus import Corpus
from strongroom_core.library.store.documents import SEGMENT_PASSAGES

# Few enough in one transaction that another writer never waits long. Erasure takes whole segments.
_REINDEX_PASSAGES = 2048
_STEP_PASSAGES = 64 * SEGMENT_PASSAGES
# Merging the keyword index rewrites all of it, so it waits for a run that added a good share.
_OPTIMIZE_PASSAGES = 2000
_OPTIMIZE_SHARE = 0.25
_UNUSED_RENDITIONS = (
    "packed_renditions WHERE pack NOT IN (SELECT checksum FROM sources WHERE checksum NOT NULL)"
)


def has_garbage(corpus: Corpus) -> bool:
    unerased = corpus.get_state("unerased")
    return bool(_has_pending(corpus) or unerased or not corpus.keywords.is_current())


def is_erasure_overdue(corpus: Corpus) -> bool:
    """Whether text that was to be erased is still there, and should not wait for a refresh.

    Only a source's removal is worth waiting for the keyword index to be made again.
    """
    return bool(
        corpus.get_state("removing")
        or (corpus.get_state("unerased") and corpus.keywords.is_current())
    )


def collect_garbage(corpus: Corpus, cancel: CancelToken) -> None:
    """Erases the contents that no document has, down to their bytes in the file."""
    while _has_pending(corpus):
        cancel.check()
        with corpus.change() as connection:
            budget = _STEP_PASSAGES
            while budget > 0 and (spent := _clean_up_one(corpus, connection)):
                budget -= spent
    if corpus.db.value(f"SELECT 1 FROM {_UNUSED_RENDITIONS} LIMIT 1"):
        with corpus.db.write() as connection:
            connection.execute(f"DELETE FROM {_UNUSED_RENDITIONS}")
            corpus.set_state("unerased", 1)
    # The words that another analyser made go only with the index that holds them.
    update_keywords(corpus, cancel)
    if corpus.get_state("unerased"):
        with corpus.db.write() as connection:
            corpus.keywords.erase(connection)
        if corpus.db.erase_deleted():
            corpus.set_state("removing", None)
            corpus.set_state("unerased", None)


def update_keywords(corpus: Corpus, cancel: CancelToken) -> None:
    """Makes the keyword index again if the analyser has changed. It resumes if cancelled."""
    while not corpus.keywords.is_current():
        cancel.check()
        with corpus.db.write() as connection:
            contents = corpus.db.rows(
                """SELECT content_id, title, min(next.id), max(next.id) + 1 - min(next.id)
                FROM (SELECT id, content_id FROM passages WHERE id > ? ORDER BY id LIMIT ?) AS next
                CROSS JOIN contents ON contents.id = content_id GROUP BY content_id ORDER BY 3""",
                (corpus.keywords.resume_rebuild(connection), _REINDEX_PASSAGES),
            )
            if contents:
                rows = [row for content in contents for row in _terms(corpus, *content)]
                corpus.keywords.extend_rebuild(connection, rows)
            else:
                corpus.keywords.finish_rebuild(connection)
                corpus.set_state("unerased", 1)
                corpus.count_change()


def optimize_after(corpus: Corpus, added: int) -> None:
    if added >= _OPTIMIZE_PASSAGES:
        total = corpus.db.value("SELECT sum(passage_count) FROM contents") or 0
        if added >= total * _OPTIMIZE_SHARE:
            corpus.keywords.optimize()
            corpus.db.erase_deleted()


def _has_pending(corpus: Corpus) -> bool:
    return bool(corpus.db.value("SELECT 1 FROM pending_cleanup LIMIT 1"))


def _clean_up_one(corpus: Corpus, connection: apsw.Connection) -> int:
    """Erases or retitles a content. Returns about how many passages, or 0 if none is left."""
    row = connection.execute(
        """SELECT content_id, title, titled, first_passage, passage_count,
            coalesce(
                (SELECT min(path) FROM documents WHERE content_id = contents.id),
                (SELECT min(path) FROM withheld_documents WHERE content_id = contents.id))
        FROM pending_cleanup LEFT JOIN contents ON contents.id = content_id LIMIT 1"""
    ).get
    if row is None:
        return 0
    content_id, title, titled, first, count, path = row
    corpus.set_state("unerased", 1)
    spent = 0
    if path is None and title is not None:
        spent, is_erased = _erase_some(corpus, connection, content_id, title, first, count)
        if not is_erased:
            return spent
    elif path is not None and not titled and (name := file_name(path)) != title:
        _retitle(corpus, connection, content_id, title, name, range(first, first + count))
        connection.execute("UPDATE contents SET title = ? WHERE id = ?", (name, content_id))
        spent = count
    connection.execute("DELETE FROM pending_cleanup WHERE content_id = ?", (content_id,))
    return spent + 1


def _erase_some(
    corpus: Corpus, connection: apsw.Connection, content_id: int, title: str, first: int, count: int
) -> tuple[int, bool]:
    end = first + count
    start = connection.execute("SELECT min(id) FROM passages WHERE id >= ?", (first,)).get
    start = min(start or end, end)
    after = min(start + _STEP_PASSAGES, end)
    rows = _terms(corpus, content_id, title, start, after - start)
    corpus.keywords.remove(connection, rows)
    corpus.vectors.remove(connection, [passage_id for passage_id, _ in rows])
    for table, key in (("passages", "id"), ("pieces", "first_passage")):
        connection.execute(f"DELETE FROM {table} WHERE {key} >= ? AND {key} < ?", (start, after))
    if after < end:
        connection.execute("UPDATE contents SET fingerprint = NULL WHERE id = ?", (content_id,))
    else:
        connection.execute("DELETE FROM contents WHERE id = ?", (content_id,))
    return after - start, after == end


def _retitle(
    corpus: Corpus, connection: apsw.Connection, content_id: int, old: str, new: str, ids: range
) -> None:
    """Indexes a renamed file under its new name. Its vectors stay as they are."""
    for start in ids[::_STEP_PASSAGES]:
        size = min(_STEP_PASSAGES, ids.stop - start)
        before, after = (_terms(corpus, content_id, title, start, size) for title in (old, new))
        corpus.keywords.replace(connection, before, after)


def _terms(
    corpus: Corpus, content_id: int, title: str, first: int, count: int
) -> list[tuple[int, IndexTerms]]:
    language = _language(corpus, content_id)
    return [
        (each.id, prepare(title, each.heading, each.text, each.table_header, language))
        for each in corpus.documents.passage_range(first, count)
    ]


def _language(corpus: Corpus, content_id: int) -> str:
    """A content's language. It is stored, since its first passages are the first to be erased."""
    [(language, first, count)] = corpus.db.rows(
        "SELECT language, first_passage, passage_count FROM contents WHERE id = ?", (content_id,)
    )
    if language is None:
        passages = corpus.documents.passage_range(first, min(count, LANGUAGE_PASSAGES))
        language = document_language(each.text for each in passages)
        corpus.db.rows("UPDATE contents SET language = ? WHERE id = ?", (language, content_id))
    return str(language)
