"""Opens the bytes behind a document's path, also inside containers."""

import io
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import IO, NamedTuple

from strongroom_core.base.errors import NotFoundError, StrongroomError
from strongroom_core.library.readers.disk import system_path
from strongroom_core.library.readers.format import File, Member, ReadOptions, format_of
from strongroom_core.library.readers.read import INSIDE, named_apart, on_disk, problem_of, safe_name

_COPY_NUMBER = re.compile(r" \(\d+\)(?=\.[^.]*$|$)")


class Original(NamedTuple):
    """A document's path, with its entry's key and its file's password if it has those.

    With `data`, those are its bytes, and the path is only its name.
    """

    path: str
    key: str = ""
    password: str = ""
    data: bytes = b""


def open_original(original: Original) -> IO[bytes]:
    """Opens a file on disk, or a member of one."""
    if original.data:
        return io.BytesIO(original.data)
    file = system_path(original.path)
    try:
        return file.open("rb") if file.is_file() else io.BytesIO(original_bytes(original))
    except OSError as error:
        detail = error.strerror or error
        raise NotFoundError(f"{original.path} cannot be opened. {detail}.") from error


def original_bytes(original: Original) -> bytes:
    """The bytes behind any path that `read_file` yields."""
    with opened_files(original) as files:
        return files[-1].data


@contextmanager
def opened_files(original: Original) -> Iterator[list[File]]:
    """Yields the file on disk, and then each member down to the document."""
    path, options = original.path, ReadOptions(password=original.password)
    # A folder's own name may end in "!", so the disk says where the members begin.
    steps = path.split(INSIDE)
    try:
        count = next(
            n for n in range(1, len(steps) + 1) if system_path(INSIDE.join(steps[:n])).is_file()
        )
        with ExitStack() as opened:
            member = on_disk(INSIDE.join(steps[:count]))
            files = [opened.enter_context(closing(File(member, options)))]
            for at, name in enumerate(steps[count:]):
                member = _member(files[-1], name, "" if at else original.key)
                files.append(opened.enter_context(closing(File(member, options))))
            yield files
    except StrongroomError:
        raise
    except StopIteration:
        raise NotFoundError(f"{path} is no longer there, or cannot be reached.") from None
    except Exception as error:
        raise NotFoundError(f"{path} cannot be opened. {problem_of(error).detail}") from error


def _member(file: File, name: str, key: str) -> Member:
    members = format_of(file).members
    if key:
        file.first_key = key
        # If the container has changed since, the key leads elsewhere or nowhere.
        with suppress(Exception):
            first = next(iter(members(file)))
            if safe_name(first.name) in (name, _COPY_NUMBER.sub("", name)):
                return first
        file.first_key = ""
    return next(member for member in named_apart(members(file)) if member.name == name)
