"""Pairs each segment of one document with its counterpart in the other, in near-linear time."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterator, Sequence, Set
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import partial
from itertools import islice, pairwise

from strongroom_core.agent.comparison.segments import Segment
from strongroom_core.base.concurrency.cancel import CancelToken

Pair = tuple[int, int]

# How alike two segments must be to be one that was edited: surely, or given that it is in place.
SURELY_ALIKE, ALIKE = 0.7, 0.45
# difflib is quadratic or worse, so it only gets stretches whose lengths multiply to this.
_SMALL = 10_000
_DEEPEST = 8
_MOST_JOINED = 20
# A segment is tried against the nearest few of those that share one of its rarest words.
_RARE_WORDS, _NEAREST, _CANDIDATES = 6, 8, 6
# Shorter text turns up elsewhere by chance.
_MOVED_WORDS, _MOVED_AND_EDITED_WORDS = 5, 8
# A row may be known only by several values together, such as a site and a month.
_NAMING_CELLS = 3
# Text that crosses a heading has moved to another section. The heading has not moved.
_HEADING_WEIGHT = 10_000


@dataclass(frozen=True)
class SegmentMatch:
    """A segment with its counterpart, or alone. A moved pair comes once at each of its places."""

    old: Segment | None
    new: Segment | None
    is_moved: bool = False
    is_old_place: bool = False


def align(old: Sequence[Segment], new: Sequence[Segment], stop: CancelToken) -> list[SegmentMatch]:
    """Returns every segment of both, in reading order."""
    return _Aligner(old, new, stop).run()


def patience_diff(old: Sequence[Hashable], new: Sequence[Hashable], depth: int = 0) -> list[Pair]:
    """The positions of the items that two sequences share, in order."""
    shortest = min(len(old), len(new))
    head = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    tail = next((n for n in range(shortest - head) if old[~n] != new[~n]), shortest - head)
    a, b = old[head : len(old) - tail], new[head : len(new) - tail]
    inner: list[Pair] = []
    if a and b and len(a) * len(b) <= _SMALL:
        blocks = SequenceMatcher(None, a, b, autojunk=False).get_matching_blocks()
        inner = [(i + n, j + n) for i, j, size in blocks for n in range(size)]
    elif a and b:
        equal = _equal(a, b, only_unique=depth < _DEEPEST) or _equal(a, b, only_unique=False)
        inner = heaviest_chain(dict.fromkeys(equal, 1.0))
        for left, right in _gaps(list(inner), len(a), len(b)) if inner and depth < _DEEPEST else ():
            found = patience_diff(a[left.start : left.stop], b[right.start : right.stop], depth + 1)
            inner += [(left.start + i, right.start + j) for i, j in found]
    return [
        *((n, n) for n in range(head)),
        *sorted((head + i, head + j) for i, j in inner),
        *((len(old) - n, len(new) - n) for n in range(tail, 0, -1)),
    ]


def heaviest_chain(weights: dict[Pair, float]) -> list[Pair]:
    """The pairs that rise on both sides and weigh the most together."""
    # The best chain that ends at or before each column. Both lists rise.
    columns: list[int] = []
    chains: list[tuple[float, Pair]] = []
    previous: dict[Pair, Pair | None] = {}
    for pair in sorted(weights, key=lambda pair: (pair[0], -pair[1])):
        at = bisect_left(columns, pair[1])
        total = weights[pair] + (chains[at - 1][0] if at else 0)
        if at < len(columns) and columns[at] == pair[1] and chains[at][0] >= total:
            continue
        previous[pair] = chains[at - 1][1] if at else None
        end = at
        while end < len(chains) and chains[end][0] <= total:
            end += 1
        columns[at:end], chains[at:end] = [pair[1]], [(total, pair)]
    chain: list[Pair] = []
    last = chains[-1][1] if chains else None
    while last:
        chain.append(last)
        last = previous[last]
    return chain[::-1]


def similarity(old: Segment, new: Segment) -> float:
    """Scores how alike two segments are, from 0 to 1.

    A sentence whose figures have all changed is still the same sentence.
    """
    if old.key == new.key:
        return 1.0
    if old.kind == new.kind == "row":
        cells = [set(enumerate(row.cells[bool(row.label) :])) for row in (old, new)]
        return max(_dice(*cells), 0.5 * (_row_name(old) == _row_name(new)), 0.6 * _shared(old, new))
    return _shared(old, new)


class _Aligner:
    def __init__(self, old: Sequence[Segment], new: Sequence[Segment], stop: CancelToken) -> None:
        self._old, self._new, self._stop = old, new, stop
        self._pairs: dict[int, int] = {}
        self._taken: set[int] = set()

    def run(self) -> list[SegmentMatch]:
        """Aligns the documents.

        Pairs within each section first: a figure that two sections swap has changed in both.
        """
        sections = self._sections()
        everything = range(len(self._old)), range(len(self._new))
        for old, new in sections:
            keys = [self._old[i].key for i in old], [self._new[j].key for j in new]
            self._add([(old[i], new[j]) for i, j in patience_diff(*keys)])
            self._pair_equal(old, new, lambda each: each.key if _is_distinct(each) else None)
            for width in range(1, _NAMING_CELLS + 1):
                self._pair_equal(old, new, partial(_row_name, width=width), only_unique=True)
        self._pair_in_gaps(sections, SURELY_ALIKE)
        self._pair_equal(*everything, lambda each: each.key if _is_distinct(each) else None)
        self._pair_in_gaps(sections, ALIKE)
        self._pair_moved_and_edited()
        self._pair_in_gaps([everything], ALIKE)
        counts = Counter(each.key for each in (*self._old, *self._new))
        self._pair_equal(
            *everything,
            lambda each: each.key if counts[each.key] == 2 and len(each.words) > 1 else None,
        )
        for left, right in self._open_gaps(*everything):
            if (
                len(left) == len(right) == 1
                and self._old[left[0]].kind == self._new[right[0]].kind != "row"
            ):
                self._add([(left[0], right[0])])
        return list(self._matches())

    def _sections(self) -> list[tuple[range, range]]:
        """Pairs the headings. Each stretch runs to the next heading that has a counterpart."""
        old, new = range(len(self._old)), range(len(self._new))
        self._pair_equal(old, new, _title, only_unique=True)
        # Of two headings with one title, the kind of label may still tell which is which.
        self._pair_equal(
            old,
            new,
            lambda each: (
                f"{each.label.word} {_title(each)}" if each.label and _title(each) else None
            ),
            only_unique=True,
        )
        heads = list(self._pairs.items())
        old_ends = dict(pairwise([*sorted(i for i, _ in heads), len(old)]))
        new_ends = dict(pairwise([*sorted(j for _, j in heads), len(new)]))
        opening = range(min(old_ends, default=len(old))), range(min(new_ends, default=len(new)))
        return [
            opening,
            *((range(i + 1, old_ends[i]), range(j + 1, new_ends[j])) for i, j in heads),
        ]

    def _add(self, pairs: list[Pair]) -> None:
        self._stop.check()
        for i, j in pairs:
            if i not in self._pairs and j not in self._taken:
                self._pairs[i] = j
                self._taken.add(j)

    def _free(self, old: range, new: range) -> tuple[list[int], list[int]]:
        return [i for i in old if i not in self._pairs], [j for j in new if j not in self._taken]

    def _pair_equal(
        self,
        old: range,
        new: range,
        key: Callable[[Segment], str | None],
        only_unique: bool = False,
    ) -> None:
        left, right = self._free(old, new)
        keys = [key(self._old[i]) for i in left], [key(self._new[j]) for j in right]
        self._add([(left[i], right[j]) for i, j in _equal(*keys, only_unique=only_unique)])

    def _in_place(self, old: range, new: range) -> list[Pair]:
        inside = ((i, self._pairs[i]) for i in old if self._pairs.get(i, -1) in new)
        return heaviest_chain({(i, j): _weight(self._old[i]) for i, j in inside})

    def _open_gaps(self, old: range, new: range) -> Iterator[tuple[list[int], list[int]]]:
        chain = [(i - old.start, j - new.start) for i, j in self._in_place(old, new)]
        for left, right in _gaps(chain, len(old), len(new)):
            free = self._free(old[left.start : left.stop], new[right.start : right.stop])
            if all(free):
                yield free

    def _pair_in_gaps(self, stretches: list[tuple[range, range]], least: float) -> None:
        for stretch in stretches:
            for old, new in self._open_gaps(*stretch):
                self._add(heaviest_chain(self._alike(old, new, least)))

    def _pair_moved_and_edited(self) -> None:
        old, new = self._free(range(len(self._old)), range(len(self._new)))
        old = [i for i in old if len(self._old[i].words) >= _MOVED_AND_EDITED_WORDS]
        old = [i for i in old if self._old[i].kind != "row"]
        alike = self._alike(old, new, SURELY_ALIKE)
        self._add(sorted(alike, key=lambda pair: -alike[pair]))

    def _alike(self, old: list[int], new: list[int], least: float) -> dict[Pair, float]:
        holders: dict[str, list[int]] = defaultdict(list)
        for position, j in enumerate(new):
            for word in self._new[j].words:
                holders[word].append(position)
        found = {}
        for position, i in enumerate(old):
            self._stop.check()
            segment, expected = self._old[i], position * len(new) // len(old)
            shared = sorted((len(holders[w]), w) for w in segment.words if w in holders)
            votes: Counter[int] = Counter()
            for _, word in shared[:_RARE_WORDS]:
                first = max(bisect_left(holders[word], expected) - _NEAREST // 2, 0)
                votes.update(holders[word][first : first + _NEAREST])
            for candidate, _ in votes.most_common(_CANDIDATES):
                if (score := similarity(segment, self._new[new[candidate]])) >= least:
                    found[i, new[candidate]] = score
        return found

    def _matches(self) -> Iterator[SegmentMatch]:
        old, new = list(self._old), list(self._new)
        joined_old, joined_new = self._join(old, new)
        sources = {j: i for i, j in self._pairs.items()}
        chain = self._in_place(range(len(old)), range(len(new)))
        for (i0, j0), (i1, j1) in pairwise([(-1, -1), *chain, (len(old), len(new))]):
            for i in range(i0 + 1, i1):
                if i in self._pairs:
                    yield SegmentMatch(
                        old[i], new[self._pairs[i]], is_moved=True, is_old_place=True
                    )
                elif i not in joined_old:
                    yield SegmentMatch(old[i], None)
            for j in range(j0 + 1, j1):
                if j in sources:
                    yield SegmentMatch(old[sources[j]], new[j], is_moved=True)
                elif j not in joined_new:
                    yield SegmentMatch(None, new[j])
            if i1 < len(old):
                yield SegmentMatch(old[i1], new[j1])

    def _join(self, old: list[Segment], new: list[Segment]) -> tuple[set[int], set[int]]:
        """Joins a lone segment to its neighbour where the other document has the two as one."""
        joined: tuple[set[int], set[int]] = set(), set()
        for i, j in self._pairs.items():
            old[i] = _completed(old, i, new[j], self._pairs, joined[0])
            new[j] = _completed(new, j, old[i], self._taken, joined[1])
        return joined


def _completed(
    side: list[Segment], at: int, other: Segment, paired: Container[int], joined: set[int]
) -> Segment:
    """A segment with the neighbours that complete it, which are added to `joined`."""
    own = side[at]
    for step in (-1, 1):
        for near in range(at + step, at + step * _MOST_JOINED, step):
            is_lone = 0 <= near < len(side) and near not in paired and near not in joined
            if not (is_lone and _completes(side[near], own, other)):
                break
            own = own.through(side[near]) if step > 0 else side[near].through(own)
            joined.add(near)
    return own


def _completes(lone: Segment, own: Segment, other: Segment) -> bool:
    if other.kind == own.kind == "row" or (lone.first != own.last and own.first != lone.last):
        return False
    if lone.is_only_label and lone.last == own.first:
        return bool(other.label and not own.label)
    if own.key == other.key:
        return False
    lacking = Counter(other.key.lower().split()) - Counter(own.key.lower().split())
    offered = Counter(w for w in lone.key.lower().split() if w[0].isalnum() or not lone.words)
    return (offered & lacking).total() >= 0.7 * offered.total()


def _equal(old: Sequence[Hashable], new: Sequence[Hashable], *, only_unique: bool) -> list[Pair]:
    """Pairs the nth of each item with the nth in the other sequence. None equals nothing."""
    places: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, items in enumerate((old, new)):
        for position, item in enumerate(items):
            if item is not None:
                places[item][side].append(position)
    return [
        pair
        for left, right in places.values()
        if not only_unique or len(left) == len(right) == 1
        for pair in zip(left, right, strict=False)
    ]


def _gaps(chain: list[Pair], old_length: int, new_length: int) -> Iterator[tuple[range, range]]:
    for (i0, j0), (i1, j1) in pairwise([(-1, -1), *chain, (old_length, new_length)]):
        if i1 > i0 + 1 and j1 > j0 + 1:
            yield range(i0 + 1, i1), range(j0 + 1, j1)


def _is_distinct(segment: Segment) -> bool:
    return segment.kind == "row" or len(segment.words) >= _MOVED_WORDS


def _title(segment: Segment) -> str | None:
    return segment.key.lower().rstrip(" .:") if segment.kind == "heading" else None


def _weight(segment: Segment) -> float:
    """How much it counts in choosing what stayed in place. A guessed heading may be none."""
    is_marked = segment.line.block.kind == "heading"
    is_heading = is_marked or (segment.kind == "heading" and segment.label is not None)
    return 3.0 + len(segment.words) + _HEADING_WEIGHT * is_heading


def _row_name(segment: Segment, width: int = 1) -> str | None:
    """A row's first values, which usually say what the row is about."""
    cells = segment.cells[bool(segment.label) :] if segment.kind == "row" else []
    return "\t".join(islice(filter(None, cells), width)) or None


def _shared(old: Segment, new: Segment) -> float:
    letters = [{word for word in each.words if not word[0].isdigit()} for each in (old, new)]
    return max(_dice(old.words, new.words), 0.9 * _dice(*letters))


def _dice(first: Set[Hashable], second: Set[Hashable]) -> float:
    return 2 * len(first & second) / (len(first) + len(second) or 1)
