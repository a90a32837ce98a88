"""What every source of vectors offers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Vectors: TypeAlias = "NDArray[np.float32]"


class Embedder(Protocol):
    """Vectors have length 1. A failure raises StrongroomError."""

    @property
    def identity(self) -> str:
        """Vectors can be compared only if this was the same when they were made."""

    @property
    def is_local(self) -> bool:
        """It computes on this machine, and can be sent to a child process to do so."""

    def embed_passages(self, texts: Sequence[str]) -> Vectors: ...

    def embed_query(self, text: str) -> Vectors: ...
