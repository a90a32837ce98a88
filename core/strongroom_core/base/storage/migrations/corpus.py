"""The formats of corpus.db: the text of the library, and its indexes."""

from strongroom_core.base.storage.migrations import (
    Migration,
    corpus_3,
    corpus_4,
    corpus_5,
)

_FIRST_TABLES = """
CREATE TABLE IF NOT EXISTS library_state(name TEXT PRIMARY KEY, value) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS sources(
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,                    -- folder, file, pack or help
    path TEXT NOT NULL,
    excludes TEXT NOT NULL DEFAULT '[]',
    note TEXT NOT NULL DEFAULT '',         -- why it cannot be reached
    waiting INTEGER,                       -- files found but not read; NULL before the first scan
    real_path TEXT,                        -- with links resolved, when it was last reached
    anchors TEXT NOT NULL DEFAULT '{}',    -- see scan.py
    listed INTEGER NOT NULL DEFAULT 0,     -- a pack that comes from the library.packs setting
    pack_name TEXT, built REAL, checksum TEXT, embedder TEXT
);

-- What is on disk. The path is bytes because not every file name is valid Unicode.
CREATE TABLE IF NOT EXISTS files(
    id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    path BLOB NOT NULL,
    size INTEGER NOT NULL DEFAULT 0,
    stamp TEXT,                            -- NULL until it has been read to the end
    digest TEXT,
    is_new INTEGER NOT NULL DEFAULT 1,     -- it may turn out to be a file that was moved
    ocr TEXT,                              -- the OCR set-up that was last tried on it
    UNIQUE(source_id, path)
);

-- Byte-identical files share one. A content with no document is on its way in or out.
CREATE TABLE IF NOT EXISTS contents(
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    digest TEXT NOT NULL,
    title TEXT NOT NULL,
    pages INTEGER,
    first_passage INTEGER NOT NULL,
    passage_count INTEGER NOT NULL,
    embedded INTEGER NOT NULL DEFAULT 0,   -- how many of its first passages have a vector
    titled INTEGER NOT NULL DEFAULT 1,     -- 0 where the title is a file's name
    packed INTEGER NOT NULL DEFAULT 0,     -- only a pack says that this text has this digest
    fingerprint BLOB,                      -- of what was read; NULL unless wholly stored
    reason TEXT, detail TEXT               -- a part that was not read
);
CREATE INDEX IF NOT EXISTS contents_by_digest ON contents(digest);
CREATE INDEX IF NOT EXISTS contents_to_embed ON contents(id) WHERE embedded < passage_count;
CREATE INDEX IF NOT EXISTS contents_partly_read ON contents(id) WHERE reason IS NOT NULL;

-- Where sources overlap, a path has a row in each of them.
CREATE TABLE IF NOT EXISTS documents(
    id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    file_id INTEGER REFERENCES files ON DELETE CASCADE,
    path TEXT NOT NULL,
    content_id INTEGER NOT NULL REFERENCES contents,
    type TEXT NOT NULL,
    modified REAL NOT NULL,
    UNIQUE(path, source_id)
);
CREATE INDEX IF NOT EXISTS documents_by_content ON documents(content_id);
CREATE INDEX IF NOT EXISTS documents_by_file ON documents(file_id);
CREATE INDEX IF NOT EXISTS documents_by_source ON documents(source_id);

-- Contents that may have lost their last document, or the one whose name was their title.
CREATE TABLE IF NOT EXISTS unsettled(content_id INTEGER PRIMARY KEY);
CREATE TRIGGER IF NOT EXISTS document_deleted AFTER DELETE ON documents BEGIN
    INSERT INTO unsettled VALUES(old.content_id) ON CONFLICT DO NOTHING;
END;

CREATE TABLE IF NOT EXISTS passages(
    id INTEGER PRIMARY KEY,
    content_id INTEGER NOT NULL,
    page INTEGER,
    heading TEXT NOT NULL,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL
);

-- A content's text, compressed in pieces that each hold a run of whole passages.
CREATE TABLE IF NOT EXISTS pieces(
    first_passage INTEGER PRIMARY KEY, start INTEGER NOT NULL, text BLOB NOT NULL
);

-- The kind, length, level and page of each block, compressed.
CREATE TABLE IF NOT EXISTS layouts(
    content_id INTEGER PRIMARY KEY REFERENCES contents ON DELETE CASCADE, blocks BLOB NOT NULL
);

-- Files, members, folders and listed packs from which no text was read.
CREATE TABLE IF NOT EXISTS unread(
    source_id INTEGER REFERENCES sources ON DELETE CASCADE,
    file_id INTEGER REFERENCES files ON DELETE CASCADE,
    path TEXT NOT NULL,
    reason TEXT NOT NULL,
    detail TEXT NOT NULL,
    UNIQUE(source_id, path)
);
CREATE INDEX IF NOT EXISTS unread_by_file ON unread(file_id);

CREATE VIEW IF NOT EXISTS problems AS
    SELECT source_id, file_id, path, reason, detail FROM unread
    UNION ALL
    SELECT source_id, file_id, path, reason, detail
    FROM contents CROSS JOIN documents ON content_id = contents.id WHERE reason IS NOT NULL;

-- The columns are the body, title, heading and parts of names. Their names are one letter each
-- because a word's places are read as one string with a letter for each place.
CREATE VIRTUAL TABLE IF NOT EXISTS keywords
    USING fts5(b, t, h, p, content='', columnsize=0, tokenize='porter ascii');
CREATE VIRTUAL TABLE IF NOT EXISTS keyword_places USING fts5vocab(keywords, instance);
CREATE TABLE IF NOT EXISTS keyword_lengths (
    block INTEGER PRIMARY KEY, version INTEGER NOT NULL, lengths BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS keyword_lengths_by_version ON keyword_lengths (version);
CREATE TABLE IF NOT EXISTS keyword_epoch AS SELECT random() AS epoch;
CREATE TABLE IF NOT EXISTS keyword_removals (passages INTEGER NOT NULL, in_place INTEGER NOT NULL);

-- `arrival` and `removals` let the copy in memory catch up without reading everything again.
CREATE TABLE IF NOT EXISTS vectors (
    arrival INTEGER PRIMARY KEY AUTOINCREMENT,
    passage_id INTEGER NOT NULL UNIQUE,
    vector BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS vector_state (
    identity TEXT, epoch INTEGER NOT NULL, vectors INTEGER NOT NULL, removals INTEGER NOT NULL);
"""

_VERSIONS_AND_ACCESS = """
ALTER TABLE unsettled RENAME TO pending_cleanup;

-- What made the text, and as a JSON list, which of its pages are scans.
ALTER TABLE contents ADD COLUMN reader TEXT NOT NULL DEFAULT 'unknown';
ALTER TABLE contents ADD COLUMN reader_version INTEGER NOT NULL DEFAULT 1;
ALTER TABLE contents ADD COLUMN scans TEXT NOT NULL DEFAULT 'null';

-- The version of each reader that was last tried on the file or on a member, as JSON.
ALTER TABLE files ADD COLUMN readers TEXT NOT NULL DEFAULT '{}';
UPDATE files SET readers = '{"unknown": 1}' WHERE id IN (SELECT file_id FROM documents);
CREATE INDEX files_by_readers ON files(readers);

-- open, away or refused. The source says when each of its files was last tried.
ALTER TABLE files ADD COLUMN access TEXT NOT NULL DEFAULT 'open';
CREATE INDEX files_refused ON files(id) WHERE access = 'refused';
ALTER TABLE sources ADD COLUMN access_checked REAL NOT NULL DEFAULT 0;

-- The documents of refused files, which return to `documents` when access does.
CREATE TABLE withheld_documents(
    source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    file_id INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    path TEXT NOT NULL,
    content_id INTEGER NOT NULL REFERENCES contents,
    type TEXT NOT NULL,
    modified REAL NOT NULL,
    UNIQUE(path, source_id)
);
CREATE INDEX withheld_by_content ON withheld_documents(content_id);
CREATE INDEX withheld_by_file ON withheld_documents(file_id);
CREATE TRIGGER withheld_document_deleted AFTER DELETE ON withheld_documents BEGIN
    INSERT INTO pending_cleanup VALUES(old.content_id) ON CONFLICT DO NOTHING;
END;

-- The names of a refused file's members are withheld too.
CREATE VIEW shown_unread AS
    SELECT rowid AS id, source_id, file_id, path, reason, detail FROM unread
    WHERE file_id IS NULL OR file_id NOT IN (SELECT id FROM files WHERE access = 'refused');
DROP VIEW problems;
CREATE VIEW problems AS
    SELECT source_id, file_id, path, reason, detail FROM shown_unread
    UNION ALL
    SELECT source_id, file_id, path, reason, detail
    FROM contents CROSS JOIN documents ON content_id = contents.id WHERE reason IS NOT NULL;

-- The analyser of `keywords`. During a rebuild, also that of `keywords_next`, and its last passage.
CREATE TABLE keyword_state(analyser TEXT NOT NULL, next_analyser TEXT, rebuilt_to INTEGER);
INSERT INTO keyword_state(analyser) VALUES('1, porter ascii, Unicode 15.0.0');

DELETE FROM library_state WHERE name = 'read under';
UPDATE files SET ocr = NULL WHERE ocr IS NOT NULL;

-- The same after a rename, and another for a copy. Empty until the file is next listed.
ALTER TABLE files ADD COLUMN file_key TEXT NOT NULL DEFAULT '';
"""

STEPS: tuple[Migration, ...] = (
    _FIRST_TABLES,
    # Format 1 made each table when it was first used, so some may be missing.
    _FIRST_TABLES + _VERSIONS_AND_ACCESS,
    corpus_3.TABLES,
    corpus_4.TABLES,
    corpus_5.TABLES,
)
