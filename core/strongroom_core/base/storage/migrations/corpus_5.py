"""Format 5 of corpus.db: what packs carry to show their documents."""

# `pack` is the pack's checksum, so that no pack can change how another's documents look.
TABLES = """
CREATE TABLE packed_renditions(
    pack TEXT NOT NULL, digest TEXT NOT NULL, data BLOB NOT NULL, UNIQUE(pack, digest));
"""
