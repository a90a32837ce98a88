"""Empties a damaged corpus.db, so that the sources remembered in app.db can be read again."""

from contextlib import suppress

import apsw

from strongroom_core.errors import BusyError, StorageError
from strongroom_core.events import Events
from strongroom_core.index.keywords import KeywordIndex
from strongroom_core.index.vectors import VectorIndex
from strongroom_core.library.corpus import Corpus
from strongroom_core.library.sources import Sources
from strongroom_core.library.turns import Turns, Urgency
from strongroom_core.storage.database import (
    BUSY_SECONDS,
    FORMAT_VERSION,
    DamagedDatabaseError,
    Database,
)
from strongroom_core.storage.locks import Locks


def reset_corpus(corpus_db: Database, app_db: Database, locks: Locks, events: Events) -> None:
    """Needs no Library, which a damaged corpus cannot build. A refresh then fills it again."""
    # Without app.db the sources would be lost, so it must open before anything is emptied.
    app_db.rows("SELECT * FROM sqlite_schema")

    def reset(_: object) -> None:
        # A corpus from a newer version raises something else here, and is left alone.
        with suppress(DamagedDatabaseError, apsw.SQLError):
            corpus_db.rows("SELECT * FROM sqlite_schema")
        _empty(corpus_db)
        corpus = Corpus(corpus_db, events)
        KeywordIndex(corpus_db)
        VectorIndex(corpus_db)
        Sources(corpus, app_db).reconcile()
        corpus.count_change()
        corpus_db.erase_deleted()
        corpus.announce()

    turns = Turns(locks)
    turns.run("finishing", Urgency.REMOVAL, lambda _: turns.run("reading", Urgency.REMOVAL, reset))


def _empty(db: Database) -> None:
    """In place, since Windows cannot replace a file that a window has open."""
    try:
        connection = apsw.Connection(str(db.path))
        try:
            connection.set_busy_timeout(BUSY_SECONDS * 1000)
            with suppress(apsw.CorruptError, apsw.NotADBError):
                # Reading first is what keeps the file in write-ahead mode.
                connection.execute("SELECT count(*) FROM sqlite_schema").fetchall()
            connection.config(apsw.SQLITE_DBCONFIG_RESET_DATABASE, 1)
            connection.execute("VACUUM")
            connection.config(apsw.SQLITE_DBCONFIG_RESET_DATABASE, 0)
            connection.pragma("journal_mode", "wal")
            connection.pragma("user_version", FORMAT_VERSION)
        finally:
            connection.close()
    except apsw.BusyError as error:
        raise BusyError(f"{db.path} is in use. Close Strongroom's window and try again.") from error
    except apsw.Error as error:
        raise StorageError(
            f"{db.path} could not be emptied ({error}). Close Strongroom, delete that file, and "
            "run `strongroom refresh`."
        ) from error
