"""Vectors from an OpenAI-compatible /embeddings endpoint."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from strongroom_core.embedding.embedder import Vectors
from strongroom_core.errors import StrongroomError
from strongroom_core.model.endpoint import readings

if TYPE_CHECKING:
    from strongroom_core.config.declared.library import EmbeddingSettings
    from strongroom_core.config.settings import Settings
    from strongroom_core.network import Network

# Is told the URL, the request and the reply of each call.
Meter = Callable[[str, dict[str, Any], object], None]

_BATCH = 32
_SHORTEST_CHARS = 64
_QUERY_CHARS = 2000
# Someone is waiting for a query, and keywords can answer it.
_QUERY_SECONDS = 10
_LONGEST_WAIT_SECONDS = 60
# Servers disagree on the status that means "too much input"; llama.cpp uses 500.
_SIZE_STATUSES = (400, 422, 500)
_SIZE_WORDS = re.compile("too (large|long|many)|exceed|maximum|less than|batch|length", re.I)


class _TooMuchInput(StrongroomError):
    pass


def endpoint_identity(settings: EmbeddingSettings) -> str:
    # The server is part of it: two servers can make different vectors from one model file.
    endpoint = readings(settings.endpoint)[0]
    identity = f"{settings.name or 'the model'} at {endpoint.origin.lower()}{endpoint.base}"
    if settings.query_prefix or settings.passage_prefix:
        identity += f" with prefixes {settings.query_prefix!r} and {settings.passage_prefix!r}"
    return identity


def _prefixed(prefix: str, text: str) -> str:
    return f"{prefix.rstrip()} {text}" if prefix else text


class EndpointEmbedder:
    is_local = False

    def __init__(self, settings: Settings, network: Callable[[], Network], meter: Meter) -> None:
        self.identity = endpoint_identity(settings.embedding)
        self._settings = settings.embedding
        self._retrying = settings.model
        self._network = network
        self._meter = meter
        self._url = readings(settings.embedding.endpoint)[0].url("embeddings")

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        inputs = [_prefixed(self._settings.passage_prefix, text) for text in texts]
        batches = (inputs[start : start + _BATCH] for start in range(0, len(inputs), _BATCH))
        return self._unit([row for batch in batches for row in self._embed(batch, False)])

    def embed_query(self, text: str) -> Vectors:
        query = _prefixed(self._settings.query_prefix, text[:_QUERY_CHARS])
        vector: Vectors = self._unit(self._embed([query], True))[0]
        return vector

    def _embed(self, inputs: list[str], is_query: bool) -> list[Any]:
        """Halves a batch that is too much, then shortens an input that is too much alone."""
        try:
            reply = self._post(inputs, is_query)
        except _TooMuchInput:
            if half := len(inputs) // 2:
                return self._embed(inputs[:half], is_query) + self._embed(inputs[half:], is_query)
            if len(inputs[0]) <= _SHORTEST_CHARS:
                raise
            return self._embed([inputs[0][: len(inputs[0]) * 2 // 3]], is_query)
        try:
            by_index = {
                row.get("index", position): row["embedding"]
                for position, row in enumerate(reply["data"])
            }
            return [by_index[index] for index in range(len(inputs))]
        except (KeyError, TypeError, AttributeError):
            raise self._not_vectors() from None

    def _post(self, inputs: list[str], is_query: bool, attempt: int = 0) -> Any:
        from strongroom_core.model.failures import from_network
        from strongroom_core.network import NetworkError
        from strongroom_core.network.routes import host_of

        body = {"model": self._settings.name, "input": inputs}
        try:
            silence = _QUERY_SECONDS if is_query else None
            reply = self._network().post_json(self._url, body, silence=silence)
            self._meter(self._url, body, reply)
            return reply
        except NetworkError as error:
            failure = from_network(error, host_of(self._url))
            # The failure's own sentence would send the user to the chat model's settings.
            said = f"{host_of(self._url)} answered {error.status}. {failure.said}".strip()
            message = said if error.status else str(error)
            is_about_size = error.status in _SIZE_STATUSES and _SIZE_WORDS.search(failure.said)
            if is_about_size or error.status == 413:
                raise _TooMuchInput(message) from error
            if is_query or failure.kind != "busy" or attempt >= self._retrying.retries:
                raise StrongroomError(message) from error
        wait = failure.wait or self._retrying.retry_seconds * 2**attempt
        time.sleep(min(wait, _LONGEST_WAIT_SECONDS))
        return self._post(inputs, is_query, attempt + 1)

    def _unit(self, rows: list[Any]) -> Vectors:
        import numpy as np

        try:
            matrix = np.array(rows, dtype=np.float32)
        except (ValueError, TypeError):
            raise self._not_vectors() from None
        if matrix.ndim != 2 or not matrix.size or not np.isfinite(matrix).all():
            raise self._not_vectors()
        lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
        unit: Vectors = matrix / np.maximum(lengths, np.float32(1e-12))
        return unit

    def _not_vectors(self) -> StrongroomError:
        return StrongroomError(
            f"{self._url} did not answer with one vector for each text. "
            "Check embedding.endpoint and embedding.name."
        )
