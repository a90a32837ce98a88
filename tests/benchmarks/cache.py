"""The folder where built libraries and vectors are kept, so that a second run only measures."""

import hashlib
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import apsw
import numpy as np
import platformdirs

from strongroom_core.base.paths import Paths
from strongroom_core.library.ingest.chunk import embedded_text
from strongroom_core.runtime import Runtime

FOLDER = Path(
    os.environ.get("STRONGROOM_BENCHMARK_CACHE")
    or platformdirs.user_cache_dir("strongroom-benchmarks")
)
_MODEL_VARIABLES = {
    "builtin": "STRONGROOM_TEST_EMBEDDER",
    "multilingual": "STRONGROOM_TEST_MULTILINGUAL",
}


class MissingInputError(Exception):
    """A section cannot run here. The message says what it needs."""


def folder_in(variable):
    if not os.environ.get(variable):
        raise MissingInputError(f"{variable} is not set")
    return Path(os.environ[variable])


@contextmanager
def building(folder):
    """Yields False if `folder` was built before. A build that was cut off starts again."""
    done = folder.with_name(f"{folder.name}.done")
    if done.exists() and folder.exists():
        yield False
        return
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    yield True
    done.touch()


def open_home(home):
    return Runtime(Paths(home, home / "no-policy.toml"))


def home_of(name, files, *, embedded, provider="builtin"):
    """A home with those files as its library, added as `strongroom add` does it."""
    suffix = "" if provider == "builtin" else f"-{provider}"
    model = folder_in(_MODEL_VARIABLES[provider])
    home = FOLDER / "homes" / f"{name}{suffix}"
    with building(home) as is_new:
        if is_new:
            with open_home(home) as runtime:
                runtime.config.set("embedding.provider", provider)
                runtime.embedders.install(model)
                runtime.library.add(files, name)
                runtime.library.refresh()
                if embedded:
                    _embed(runtime, FOLDER / f"vectors{suffix}.db")
    return home


def _embed(runtime, cache):
    """Gives each passage the chosen model's vector, computing only those never seen before."""
    embedder = runtime.embedders.current()
    ids = [passage for (passage,) in runtime.corpus_db.rows("SELECT id FROM passages")]
    passages = runtime.library.passages(ids)
    known = apsw.Connection(str(cache))
    known.set_busy_timeout(60_000)
    known.pragma("journal_mode", "wal")
    known.pragma("synchronous", "off")
    known.execute("CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB)")
    vectors = []
    for passage in passages.values():
        text = embedded_text(passage.title, passage.heading, passage.text, passage.table_header)
        digest = hashlib.sha256(text.encode()).digest()
        vector = known.execute("SELECT vector FROM vectors WHERE digest = ?", (digest,)).get
        if vector is None:
            vector = embedder.embed_passages([text])[0].tobytes()
            known.execute("REPLACE INTO vectors VALUES (?, ?)", (digest, vector))
        vectors.append(np.frombuffer(vector, np.float32))
    with runtime.corpus_db.write() as connection:
        runtime.vectors.reset(connection, embedder.identity)
        runtime.vectors.add(connection, list(passages), np.array(vectors))
        connection.execute("UPDATE contents SET embedded = passage_count")
