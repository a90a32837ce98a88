"""Reads a file, and everything inside it, as documents."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple, cast

from strongroom_core.base.documents.properties import Properties
from strongroom_core.base.text.wording import counted
from strongroom_core.library.readers.disk import system_path
from strongroom_core.library.readers.docsets import symbols_on_disk
from strongroom_core.library.readers.document import Document, Problem, UnreadError
from strongroom_core.library.readers.format import (
    MEGABYTE,
    File,
    Format,
    Member,
    ReadOptions,
    format_of,
    reader_versions,
)

INSIDE = "!/"
# A larger container has no digest, since one new mail would cost a second reading of them all.
_LARGEST_HASHED = 256 * MEGABYTE

FoundDocument = tuple[str, str, Document]


class Entry(NamedTuple):
    """A member that is read again only when its `mark` changes. See `Member` for the rest.

    Unless it `is_known`, its documents follow, and then `EntryEnd`.
    """

    inner: str
    mark: int
    key: str
    place: tuple[tuple[int, str], ...]
    is_known: bool


class EntryEnd(NamedTuple):
    inner: str


def read_file(path: str, options: ReadOptions) -> Iterator[FoundDocument]:
    """Yields (full path, SHA-256, document): the file itself, then its members, one at a time.

    A bad file never raises: its document has a `problem`. A container that fails midway comes
    a second time, with that problem. The digest is empty for a file that was not read whole.
    """
    for found in walk(path, options):
        if not isinstance(found, Entry | EntryEnd):
            yield found


def walk(
    path: str,
    options: ReadOptions,
    known: Container[int] = (),
    wanted: Callable[[str], bool] = lambda inner: True,
) -> Iterator[FoundDocument | Entry | EntryEnd]:
    """As `read_file`, less the entries with `known` marks and the members that are not `wanted`."""
    try:
        member = on_disk(path)
    except OSError as error:
        yield path, "", Document("", problem=problem_of(error))
        return
    yield from _Walk(path, options, known, wanted).read("", member, Properties(), 0)


class _Walk:
    """One file's reading, with what its members have used of the limits."""

    def __init__(
        self,
        path: str,
        options: ReadOptions,
        known: Container[int],
        wanted: Callable[[str], bool],
    ) -> None:
        self._path, self._options, self._known, self._wanted = path, options, known, wanted
        self._unpacked = self._members = 0
        self._is_in_entry = False
        self._readers = reader_versions()

    def read(
        self, inner: str, member: Member, holder: Properties, depth: int
    ) -> Iterator[FoundDocument | Entry | EntryEnd]:
        with closing(File(member, self._options)) as file:
            chosen, digest, document = self._own(file, depth)
            members = self._admitted(chosen, file, depth) if chosen else iter(())
            first: list[Member] = []
            try:
                # One by one, so that those before a limit or a fault are still read.
                for each in islice(members, 1 if chosen and chosen.is_container else None):
                    first.append(each)
            except Exception as error:
                document.problem = document.problem or problem_of(error)
            document.has_members = bool(first)
            stated = document.properties.within(Properties(member.date).within(holder))
            document.properties = stated
            yield self._path + inner, digest, document
            members = chain(first, members)
            while True:
                try:
                    each = next(members)
                except StopIteration:
                    return
                except Exception as error:
                    yield self._path + inner, digest, replace(document, problem=problem_of(error))
                    return
                yield from self._member(inner + INSIDE + each.name, each, stated, depth + 1)

    def _own(self, file: File, depth: int) -> tuple[Format | None, str, Document]:
        """The file's digest and document, and its format if members may be looked for."""
        digest, reader = "", None
        try:
            chosen = format_of(file)
            reader = chosen.reader
            if not chosen.is_container:
                # A parser unpacks all of a package. An archive's members are admitted one by one.
                self._options.check_unpacked(file.unzipped_size)
                digest = hashlib.sha256(file.data).hexdigest()
                if depth and not file.member.size:
                    self._spend(len(file.data), 0)
            elif file.member.is_on_disk and file.member.size <= _LARGEST_HASHED:
                digest = hashlib.file_digest(cast("Any", file.stream()), "sha256").hexdigest()
            document = chosen.read(file)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A bad file raises anything, even a panic in Rust.
            return None, digest, Document(file.extension, problem=problem_of(error), reader=reader)
        document.reader = reader
        return chosen, digest, document

    def _member(
        self, inner: str, member: Member, holder: Properties, depth: int
    ) -> Iterator[FoundDocument | Entry | EntryEnd]:
        if not self._wanted(inner):
            return
        if self._is_in_entry or not member.stamp:
            yield from self.read(inner, member, holder, depth)
            return
        mark = _mark(inner, member, self._readers)
        yield Entry(inner, mark, member.key, member.place, mark in self._known)
        if mark not in self._known:
            self._is_in_entry = True
            yield from self.read(inner, member, holder, depth)
            self._is_in_entry = False
            yield EntryEnd(inner)

    def _admitted(self, chosen: Format, file: File, depth: int) -> Iterator[Member]:
        options = self._options
        for count, member in enumerate(named_apart(chosen.members(file))):
            if depth >= options.max_depth:
                raise UnreadError(
                    "too-large", f"It holds files nested more than {options.max_depth} deep."
                )
            if chosen.limits_each_member and file.member.is_on_disk:
                self._unpacked = self._members = 0
            try:
                self._spend(member.size if member.size <= options.max_file_bytes else 0, 1)
            except UnreadError as error:
                reason, detail = error.problem
                extent = f" Only the first {counted(count, 'file')} of it can be searched."
                raise UnreadError(reason, detail + extent if count else detail) from None
            yield member

    def _spend(self, size: int, members: int) -> None:
        options = self._options
        options.check_unpacked(self._unpacked + size)
        if self._members + members > options.max_members:
            raise UnreadError("too-large", f"It holds more than {options.max_members:,} files.")
        self._unpacked += size
        self._members += members


def on_disk(path: str) -> Member:
    file = system_path(path)
    size, symbols = file.stat().st_size, symbols_on_disk(path.replace(os.sep, "/"))
    return Member(file.name, size, lambda: file.open("rb"), symbols=symbols, is_on_disk=True)


def safe_name(name: str) -> str:
    name = " ".join(name.encode(errors="replace").decode().split())
    return name.replace("\\", "/").replace(INSIDE, "_/").strip("/") or "unnamed"


def named_apart(members: Iterable[Member]) -> Iterator[Member]:
    """Gives each member a name of its own that is safe in a path: "a.txt", "a (2).txt"."""
    # By hash, since the names of a million mails would take more memory than reading them does.
    uses: Counter[int] = Counter()
    for member in members:
        name = wanted = safe_name(member.name)
        while uses[hash(name)]:
            uses[hash(wanted)] += 1
            stem, dot, extension = wanted.rpartition(".")
            number = f" ({uses[hash(wanted)]})"
            name = stem + number + dot + extension if stem else wanted + number
        uses[hash(name)] += 1
        yield replace(member, name=name)


def problem_of(error: BaseException) -> Problem:
    if isinstance(error, UnreadError):
        return error.problem
    if isinstance(error, MemoryError):
        return Problem("too-large", "Reading it needs more memory than the limit allows.")
    if isinstance(error, OSError) and error.strerror:
        return Problem("unreadable", f"{error.strerror}.")
    if isinstance(error, ImportError):
        return Problem("crashed", f"Its parser did not load, so reinstall Strongroom ({error}).")
    cause = " ".join(str(error).split())[:200] or type(error).__name__
    return Problem("damaged", f"It is cut off or corrupt ({cause}).")


def _mark(inner: str, member: Member, readers: str) -> int:
    """Stands for all that decides what is read from an entry."""
    decisive = repr((inner, member.stamp, member.symbols, readers)).encode()
    return int.from_bytes(hashlib.sha256(decisive).digest()[:8], "little", signed=True)
