import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strongroom_core.base.storage.database import Database
from strongroom_core.base.storage.migrations.corpus import STEPS
from strongroom_core.base.text.stems import stem
from strongroom_core.library.store import vector_scan
from strongroom_core.library.store.analyser import GAP, prepare, word_spans, words
from strongroom_core.library.store.keywords import KeywordIndex
from strongroom_core.library.store.vectors import VectorIndex


@pytest.fixture
def db(tmp_path):
    database = Database(tmp_path / "corpus.db", STEPS)
    yield database
    database.close()


def test_queries_and_the_index_split_text_alike(db):
    index = KeywordIndex(db)

    @given(st.text() | st.text("aB1 -é’水，ﾊﾟ\xad\u0301™\n"))
    def check(text):
        rows = [(1, prepare("", "", text))]
        with db.write() as connection:
            index.add(connection, rows)
            stored = db.rows(
                "SELECT CAST(term AS BLOB) FROM keyword_places WHERE col = 'b' ORDER BY offset"
            )
            index.remove(connection, rows)
        assert [term.decode() for (term,) in stored] == [stem(word) for word in words(text)]

    check()


def test_words_are_traced_to_where_they_were_written():
    text = "Größe: ﾎﾟﾝ，cafe\u0301 a\xadb"
    spans = word_spans(text)
    assert [word for _, _, word in spans] == [word for word in words(text) if word != GAP]
    assert [text[start:end] for start, end, _ in spans] == [
        "Größe",
        "ﾎﾟ",
        "ﾝ",
        "cafe\u0301",
        "a\xadb",
    ]


@pytest.mark.parametrize(
    ("kept", "secrets"), [(3, 3), (4000, 3), (4000, 3000)], ids=["small", "in place", "whole pages"]
)
def test_erasing_leaves_no_word_in_the_file(db, kept, secrets):
    index = KeywordIndex(db)
    secret = [(1, prepare("", "", " ".join(f"nightingale{n}" for n in range(secrets))))]
    with db.write() as connection:
        index.add(connection, secret)
        index.add(connection, [(n + 2, prepare("", "", f"pump {n} zone{n}")) for n in range(kept)])
    db.erase_deleted()
    assert b"nightingale" in db.path.read_bytes()
    with db.write() as connection:
        index.remove(connection, secret)
    with db.write() as connection:
        index.erase(connection)
    db.erase_deleted()
    assert b"nightingale" not in db.path.read_bytes()
    assert db.value("SELECT count(*) FROM keywords('pump')") == kept


def test_the_scan_is_exact_and_follows_changes(db, monkeypatch):
    monkeypatch.setattr(vector_scan, "BLOCK_ROWS", 16)
    vectors = np.random.default_rng(0).normal(size=(100, 48)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    writer, reader = VectorIndex(db), VectorIndex(db)

    def check(present):
        cosines = reader.matrix().similarities(vectors[0])
        assert np.flatnonzero(cosines > vector_scan.ABSENT).tolist() == present
        assert cosines[present] == pytest.approx(vectors[present] @ vectors[0], abs=0.01)
        assert writer.count() == len(present)

    with db.write() as connection:
        connection.executemany(
            "INSERT INTO passages VALUES (?, 1, NULL, '', 0, 0, '', '')", [(n,) for n in range(99)]
        )
        writer.reset(connection, "model")
        writer.add(connection, range(60, 100), vectors[60:])
    check(list(range(60, 99)))
    with db.write() as connection:
        writer.add(connection, range(70), vectors[:70])
        writer.remove(connection, range(40, 90))
    check([*range(40), *range(90, 99)])
    check([*range(40), *range(90, 99)])
    with db.write() as connection:
        stored = writer.quantised([5, 50])
        writer.reset(connection, "other")
        writer.add_quantised(connection, stored.items())
    check([5])
