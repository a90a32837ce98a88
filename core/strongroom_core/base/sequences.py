"""Merges ranked lists."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import TypeVar

T = TypeVar("T")


def interleaved(lists: Iterable[Sequence[T]]) -> list[T]:
    """The first of each list, then the second of each, and so on, without repeats."""
    return list(dict.fromkeys(each for turn in zip_longest(*lists) for each in turn if each))
