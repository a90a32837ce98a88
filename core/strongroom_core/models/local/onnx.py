"""Runs local models in a child process. The only module that imports onnxruntime."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from strongroom_core.base.concurrency.worker import Worker
from strongroom_core.base.errors import StrongroomError
from strongroom_core.models.local.specs import ConvertedSpec, ModelSpec

T = TypeVar("T")

# The files of the loaded models may add up to this. A model needs about twice its files in memory,
# and a `Worker` replaces a child that has grown to 400 MB.
MAX_LOADED_BYTES = 150 * 10**6
_MAX_MEMORY_BYTES = 2000 * 10**6
_TIMEOUT_SECONDS = 120
# At low priority, a call can be starved for as long as the computer is busy.
_BULK_TIMEOUT_SECONDS = 3600


@contextmanager
def loading(task: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # onnxruntime and tokenizers raise plain Exceptions.
        raise StrongroomError(f"The built-in {task} model did not load: {error}") from error


class OnnxGraph:
    """A loaded graph, which uses one core. A lean one frees its working memory after each run."""

    def __init__(self, file: Path, is_lean: bool = False) -> None:
        # onnxruntime reports to its makers unless this is set before it is imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options, self._run_options = onnxruntime.SessionOptions(), onnxruntime.RunOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        if is_lean:
            options.enable_mem_pattern = False
            self._run_options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        self.session = onnxruntime.InferenceSession(
            str(file), options, providers=["CPUExecutionProvider"]
        )

    def run(self, inputs: dict[str, Any]) -> Any:
        """Returns the first row of the first output."""
        return self.session.run(None, inputs, self._run_options)[0][0]


class OnnxModel:
    """A loaded model, which uses one core."""

    def __init__(self, spec: ModelSpec, folder: Path) -> None:
        self.spec = spec
        with loading(spec.task):
            import tokenizers

            self.graph = OnnxGraph(folder / spec.weights.name)
            tokenizer = tokenizers.Tokenizer.from_file(str(folder / spec.tokenizer.name))
            tokenizer.truncation = tokenizers.Truncation(max_length=spec.max_tokens)
            self.tokenizer = tokenizer.compile()

    def token_vectors(self, text: str) -> Any:
        """Returns a row for each of the text's tokens, or None if it has too many."""
        encoding = self.tokenizer.encode(text, padding=None, truncation=None)
        return self.run(encoding) if len(encoding.ids) <= self.spec.max_tokens else None

    def run(self, encoding: Any) -> Any:
        """Returns the graph's first output for one of the tokenizer's encodings."""
        import numpy as np

        values = {
            "input_ids": encoding.ids,
            "attention_mask": encoding.attention_mask,
            "token_type_ids": encoding.type_ids,
        }
        names = self.spec.inputs
        return self.graph.run({name: np.array([values[name]], np.int64) for name in names})


class ConvertedModel:
    """As `OnnxModel`, for a graph that takes word embeddings."""

    def __init__(self, spec: ConvertedSpec, folder: Path) -> None:
        from strongroom_core.models.local.unigram import Unigram
        from strongroom_core.models.local.word_embeddings import WordEmbeddings

        self.spec = spec
        with loading(spec.task):
            self._graph = OnnxGraph(folder / spec.weights.name)
            self._tokenizer = Unigram(folder / spec.tokenizer.name)
            self._embeddings = WordEmbeddings(folder / spec.embeddings.name)

    def token_vectors(self, text: str) -> Any:
        from strongroom_core.models.local.layers import INPUT

        tokens = self._tokenizer.encode(text)
        if len(tokens) > self.spec.max_tokens:
            return None
        return self._graph.run({INPUT: self._embeddings.look_up(tokens)})


LoadedModel = OnnxModel | ConvertedModel


class ModelHost:
    """The one child that keeps models loaded. It starts on first use, and again if it has died."""

    def __init__(self) -> None:
        self._worker = Worker()

    def call(
        self, spec: ModelSpec, folder: Path, task: Callable[[LoadedModel], T], bulk: Worker | None
    ) -> T:
        """Returns `task(model)`, computed in the child. `task` must be picklable.

        Calls run one at a time, so bulk work brings its own worker and holds up no query.
        """
        worker = bulk or self._worker
        seconds = _BULK_TIMEOUT_SECONDS if bulk else _TIMEOUT_SECONDS
        job = partial(_run_task, spec, folder, task)
        return worker.call(job, seconds=seconds, memory_bytes=_MAX_MEMORY_BYTES)

    def close(self) -> None:
        self._worker.close()


# The models that this child has loaded, the least recently used first.
_loaded: dict[ModelSpec, LoadedModel] = {}


def _run_task(spec: ModelSpec, folder: Path, task: Callable[[LoadedModel], T]) -> T:
    model = _loaded.pop(spec, None)
    while _loaded and spec.size + sum(other.size for other in _loaded) > MAX_LOADED_BYTES:
        del _loaded[next(iter(_loaded))]
    _loaded[spec] = model or _load(spec, folder)
    return task(_loaded[spec])


def _load(spec: ModelSpec, folder: Path) -> LoadedModel:
    if isinstance(spec, ConvertedSpec):
        return ConvertedModel(spec, folder)
    return OnnxModel(spec, folder)
