"""Long columns of numbers, as numpy arrays."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

T = TypeVar("T", bound=np.generic)


def integers(joined: str | None) -> Integers:
    """Reads the result of `group_concat`, which is many times faster than fetching rows."""
    return np.fromstring(joined or "", np.int64, sep=",")


def resized(values: NDArray[T], size: int, fill: float = 0) -> NDArray[T]:
    """Cut or filled to `size`. The same memory, if it is long enough."""
    if len(values) >= size:
        return values[:size]
    return np.concatenate([values, np.full(size - len(values), fill, values.dtype)])


def distinct(ordered: Integers) -> Integers:
    """Each value once, of values that are sorted."""
    is_first = np.ones(len(ordered), np.bool_)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_first]


def union(ordered: Sequence[Integers]) -> Integers:
    """Each value once, of arrays that are sorted. `np.unique` is many times slower on those."""
    return distinct(np.sort(np.concatenate(ordered), kind="stable"))


def highest(values: Floats, count: int, above: float) -> Integers:
    """The indexes of the `count` highest values, in no order, leaving out any not `above`."""
    # What a thin sample needs to make the cut, the whole needs at least. That spares most of it.
    sample = values[::64]
    least = np.partition(sample, -count)[-count] if len(sample) > count else above
    indexes = np.flatnonzero(values >= least if least > above else values > above)
    if len(indexes) > count:
        indexes = indexes[np.argpartition(values[indexes], -count)[-count:]]
    return indexes
