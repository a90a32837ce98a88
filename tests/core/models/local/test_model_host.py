import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import psutil
import pytest

from strongroom_core.base.concurrency.worker import Worker
from strongroom_core.base.errors import StrongroomError
from strongroom_core.models.embedding.builtin import BuiltinEmbedder
from strongroom_core.models.local.install import copy_model, holds_model, model_folders
from strongroom_core.models.local.onnx import MAX_LOADED_BYTES
from strongroom_core.models.local.specs import BUILTIN_EMBEDDER
from support import model_tasks
from support.indexing import eventually

pytestmark = pytest.mark.spawned


@pytest.fixture
def folder(paths, embedder_folder):
    _, installed = model_folders(BUILTIN_EMBEDDER, paths)
    copy_model(BUILTIN_EMBEDDER, embedder_folder, installed)
    return installed


@pytest.fixture
def call(runtime, folder):
    def call(task, spec=BUILTIN_EMBEDDER, bulk=None):
        return runtime.model_host.call(spec, folder, task, bulk)

    return call


def test_stored_vectors_and_installed_files_are_still_recognised(runtime, paths, folder):
    assert folder == paths.models / "all-MiniLM-L6-v2"
    assert runtime.embedders.current().identity == "Xenova/all-MiniLM-L6-v2@afdb6f1a0e45"


def test_another_spec_is_installed_beside_the_first(paths, folder):
    other = replace(BUILTIN_EMBEDDER, id="someone/other")
    _, target = model_folders(other, paths)
    assert not holds_model(other, target)
    copy_model(other, folder, target)
    assert holds_model(other, target)


def test_one_child_keeps_the_model_and_ends_with_the_runtime(runtime, call):
    assert [call(model_tasks.count_uses) for _ in range(3)] == [1, 2, 3]
    assert call(model_tasks.telemetry_switch) == "1"
    child = psutil.Process(call(model_tasks.process_id))
    runtime.close()
    assert not child.is_running()


def test_a_child_that_dies_is_replaced(runtime, call):
    embedder = runtime.embedders.current()
    before = embedder.embed_query("relief valve")
    with pytest.raises(StrongroomError, match="code 3"):
        call(model_tasks.crash)
    assert np.array_equal(embedder.embed_query("relief valve"), before)


def test_the_least_recently_used_model_makes_room(call):
    def load(name, share=0.4):
        weights = BUILTIN_EMBEDDER.weights._replace(size=int(MAX_LOADED_BYTES * share))
        return call(model_tasks.loaded_models, replace(BUILTIN_EMBEDDER, id=name, weights=weights))

    assert [load(name) for name in "abac"] == [["a"], ["a", "b"], ["b", "a"], ["a", "c"]]
    assert load("huge", share=2) == ["huge"]


def test_a_query_does_not_wait_for_bulk_work_and_gets_the_same_vector(runtime, call, tmp_path):
    embedder, marker = runtime.embedders.current(), tmp_path / "busy"
    with ThreadPoolExecutor() as threads, closing(Worker(low_priority=True)) as bulk:
        busy = threads.submit(call, partial(model_tasks.hold_until_removed, marker), bulk=bulk)
        eventually(marker.exists)
        vector = embedder.embed_query("relief valve")
        assert not busy.done()
        marker.unlink()
        runtime.model_host.close()
        assert np.array_equal(embedder.embed_passages(["relief valve"], bulk)[0], vector)


def test_the_spec_decides_prefixes_pooling_and_inputs(runtime, folder):
    def embedder(**changes):
        return BuiltinEmbedder(runtime.model_host, replace(BUILTIN_EMBEDDER, **changes), folder)

    plain = embedder().embed_passages(["valve", "query: valve", "passage: valve"])
    prefixed = embedder(query_prefix="query: ", passage_prefix="passage: ")
    assert np.array_equal(prefixed.embed_query("valve"), plain[1])
    assert np.array_equal(prefixed.embed_passages(["valve"])[0], plain[2])
    first_token = embedder(pooling="cls").embed_query("valve")
    assert first_token.shape == plain[0].shape
    assert not np.allclose(first_token, plain[0], atol=0.01)
    with pytest.raises(StrongroomError, match="token_type_ids"):
        embedder(inputs=("input_ids", "attention_mask")).embed_query("valve")


def test_a_model_that_does_not_load_is_an_error_that_the_child_survives(runtime, call, tmp_path):
    missing = BuiltinEmbedder(runtime.model_host, replace(BUILTIN_EMBEDDER, id="x"), tmp_path)
    child = call(model_tasks.process_id)
    with pytest.raises(StrongroomError, match="embedding model did not load"):
        missing.embed_query("valve")
    assert call(model_tasks.process_id) == child


def test_the_process_that_asks_never_loads_onnxruntime(paths, folder):
    script = """
import sys
from pathlib import Path
from strongroom_core.base.paths import Paths
from strongroom_core.runtime import Runtime
with Runtime(Paths(*map(Path, sys.argv[1:]))) as runtime:
    print(len(runtime.embedders.current().embed_query("valve")), "onnxruntime" in sys.modules)
"""
    command = [sys.executable, "-c", script, paths.home, paths.policy_file]
    printed = subprocess.check_output(command, text=True)
    assert printed.split() == ["384", "False"]
