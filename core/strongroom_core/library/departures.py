"""Drops the files that are gone from disk, and notices those that only moved."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from strongroom_core.library.corpus import Corpus
from strongroom_core.library.naming import file_name, shown_path

_STEP_FILES = 500

OnMoved = Callable[[str, str], object]


class Gone(NamedTuple):
    id: int
    path: str
    size: int
    digest: str | None


def drop(corpus: Corpus, files: Sequence[Gone]) -> None:
    for start in range(0, len(files), _STEP_FILES):
        with corpus.change() as connection:
            ids = [(file.id,) for file in files[start : start + _STEP_FILES]]
            connection.executemany("DELETE FROM files WHERE id = ?", ids)
            corpus.remember("unerased", 1)


def announce_moves(corpus: Corpus, files: Sequence[Gone], on_moved: OnMoved) -> None:
    """Pairs each with a new file of the same bytes, of the same name if there is one."""
    arrivals: defaultdict[str | None, defaultdict[str, list[str]]]
    arrivals = defaultdict(lambda: defaultdict(list))
    for digest, raw in corpus.db.rows(
        "SELECT DISTINCT digest, path FROM files WHERE is_new AND digest IS NOT NULL AND size"
    ):
        path = shown_path(os.fsdecode(raw))
        arrivals[digest][file_name(path)].append(path)
    by_path = {shown_path(file.path): file for file in files}
    renamed = sorted(by_path, key=lambda old: file_name(old) not in arrivals[by_path[old].digest])
    for old in renamed:
        names = arrivals[by_path[old].digest]
        if not names:
            continue
        name = file_name(old) if file_name(old) in names else next(iter(names))
        new = names[name].pop(0)
        if not names[name]:
            del names[name]
        inside = corpus.db.rows("SELECT path FROM documents WHERE file_id = ?", (by_path[old].id,))
        for (path,) in inside if new != old else ():
            on_moved(path, new + path[len(old) :])
