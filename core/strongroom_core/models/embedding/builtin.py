"""Vectors from a local model."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from strongroom_core.base.concurrency.worker import Worker
from strongroom_core.models.embedding.embedder import TooLongError, Vectors, embed_in_windows
from strongroom_core.models.local.onnx import LoadedModel, ModelHost
from strongroom_core.models.local.specs import ModelSpec


def builtin_identity(spec: ModelSpec) -> str:
    return f"{spec.id}@{spec.weights.sha256[:12]}"


class BuiltinEmbedder:
    is_local = True

    def __init__(self, host: ModelHost, spec: ModelSpec, folder: Path) -> None:
        self.identity = builtin_identity(spec)
        self.languages = spec.languages
        self._spec = spec
        self._call = partial(host.call, spec, folder)

    def embed_passages(self, texts: Sequence[str], bulk: Worker | None = None) -> Vectors:
        return self._call(partial(embed_texts, texts, self._spec.passage_prefix), bulk)

    def embed_query(self, text: str) -> Vectors:
        vector: Vectors = self._call(partial(embed_texts, [text], self._spec.query_prefix), None)[0]
        return vector


def embed_texts(texts: Sequence[str], prefix: str, model: LoadedModel) -> Vectors:
    """Returns one row for each text. It runs in the child."""
    import numpy as np

    def embed(text: str) -> Vectors:
        tokens = model.token_vectors(prefix + text.encode(errors="replace").decode())
        if tokens is None:
            raise TooLongError(f"The built-in model takes {model.spec.max_tokens} tokens at once.")
        pooled = tokens.mean(axis=0) if model.spec.pooling == "mean" else tokens[0]
        vector: Vectors = pooled / np.linalg.norm(pooled)
        return vector

    # One at a time: in a batch the model's quantisation makes each vector depend on the others,
    # and padding makes it slower.
    return np.stack([embed_in_windows(embed, text) for text in texts])
