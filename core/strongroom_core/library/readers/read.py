"""Reads a file, and everything inside it, as documents."""

import hashlib
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import IO

from strongroom_core.base.documents.properties import Properties
from strongroom_core.base.errors import NotFoundError
from strongroom_core.base.text.wording import counted
from strongroom_core.library.readers.disk import system_path
from strongroom_core.library.readers.document import Document, Problem, UnreadError
from strongroom_core.library.readers.format import File, Format, Member, ReadOptions, format_of
from strongroom_core.library.readers.web_assets import web_assets

INSIDE = "!/"

FoundDocument = tuple[str, str, Document]


def read_file(path: str, options: ReadOptions) -> Iterator[FoundDocument]:
    """Yields (full path, SHA-256, document): the file itself, then its members, one at a time.

    A bad file never raises: its document has a `problem`. The digest is empty for a file that
    was refused before it was read.
    """
    try:
        member = _on_disk(path)
    except OSError as error:
        yield path, "", Document("", problem=_problem(error))
        return
    yield from _Walk(options).read(path, member, Properties(), depth=0)


def open_document(path: str) -> IO[bytes]:
    """Opens a file on disk, or a member of one."""
    file = system_path(path)
    try:
        return file.open("rb") if file.is_file() else io.BytesIO(member_bytes(path))
    except OSError as error:
        raise NotFoundError(f"{path} cannot be opened. {error.strerror or error}.") from error


def member_bytes(full_path: str) -> bytes:
    """The bytes behind any path that `read_file` yields."""
    options = ReadOptions()
    # A folder's own name may end in "!", so the disk says where the members begin.
    steps = full_path.split(INSIDE)
    try:
        count = next(
            n for n in range(1, len(steps) + 1) if system_path(INSIDE.join(steps[:n])).is_file()
        )
        file = File(_on_disk(INSIDE.join(steps[:count])), options)
        for name in steps[count:]:
            members = _named_apart(format_of(file).members(file))
            file = File(next(member for member in members if member.name == name), options)
        return file.data
    except StopIteration:
        raise NotFoundError(f"{full_path} is no longer there, or cannot be reached.") from None
    except Exception as error:
        raise NotFoundError(f"{full_path} cannot be opened. {_problem(error).detail}") from error


class _Walk:
    """One file's reading, with what its members have used of the limits."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._unpacked = 0
        self._members = 0

    def read(
        self, path: str, member: Member, holder: Properties, depth: int
    ) -> Iterator[FoundDocument]:
        file = File(member, self._options)
        digest, reader = "", None
        members: list[Member] = []
        try:
            chosen = format_of(file)
            reader = chosen.reader
            # A parser unpacks all of a package. An archive's members are admitted one by one.
            if not chosen.is_general:
                self._options.check_unpacked(file.unzipped_size)
            digest = hashlib.sha256(file.data).hexdigest()
            if depth and not member.size:
                self._spend(len(file.data), 0)
            document = chosen.read(file)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A bad file raises anything, even a panic in Rust.
            document = Document(file.extension, problem=_problem(error))
        else:
            try:
                # One by one, so that those before a limit or a fault are still read.
                for inner in self._admitted(chosen, file, depth):
                    members.append(inner)
            except Exception as error:
                document.problem = document.problem or _problem(error)
        document.reader = reader
        document.properties = document.properties.within(Properties(member.date).within(holder))
        yield path, digest, document
        assets = web_assets([inner.name for inner in members])
        for inner in members:
            if inner.name not in assets:
                yield from self.read(
                    path + INSIDE + inner.name, inner, document.properties, depth + 1
                )

    def _admitted(self, chosen: Format, file: File, depth: int) -> Iterator[Member]:
        options = self._options
        for count, member in enumerate(_named_apart(chosen.members(file))):
            if depth >= options.max_depth:
                raise UnreadError(
                    "too-large", f"It holds files nested more than {options.max_depth} deep."
                )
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


def _on_disk(path: str) -> Member:
    file = system_path(path)
    return Member(file.name, file.stat().st_size, lambda: file.open("rb"))


def _named_apart(members: Iterable[Member]) -> Iterator[Member]:
    """Gives each member a name of its own that is safe in a path: "a.txt", "a (2).txt"."""
    uses: Counter[str] = Counter()
    for member in members:
        wanted = " ".join(member.name.encode(errors="replace").decode().split())
        name = wanted = wanted.replace("\\", "/").replace(INSIDE, "_/").strip("/") or "unnamed"
        while uses[name]:
            uses[wanted] += 1
            stem, dot, extension = wanted.rpartition(".")
            number = f" ({uses[wanted]})"
            name = stem + number + dot + extension if stem else wanted + number
        uses[name] += 1
        yield replace(member, name=name)


def _problem(error: BaseException) -> Problem:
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
