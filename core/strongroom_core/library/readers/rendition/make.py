"""Makes a document's rendition, with the pictures that its own source holds. Runs in a child."""

import base64
import hashlib
import os
import posixpath
import re
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import PurePath
from urllib.parse import unquote, unquote_to_bytes
from xml.etree import ElementTree

from strongroom_core.base.errors import StrongroomError
from strongroom_core.library.readers.disk import is_placeholder, real_path, system_path
from strongroom_core.library.readers.format import MEGABYTE, File, format_of
from strongroom_core.library.readers.ocr import picture_kind
from strongroom_core.library.readers.office.package import local_name
from strongroom_core.library.readers.originals import Original, opened_files
from strongroom_core.library.readers.read import problem_of
from strongroom_core.library.readers.rendered import Picture, Rendition

CHANGED = "The file has changed since it was read."
MAX_PICTURE_BYTES, MAX_PICTURES_BYTES = 40 * MEGABYTE, 100 * MEGABYTE
# Pages that never close their tags nest this deep.
_DEEPEST = 20_000
# A scheme, a drive, a share, or a stream of a Windows file.
_ELSEWHERE = re.compile(r":|^[/\\]{2}")
_DATA = re.compile(r"data:[^,]*?(;base64)?,(.*)", re.DOTALL)
_SVG = "http://www.w3.org/2000/svg"
# All that an SVG file can name another file in.
_FETCHING = {"image", "feImage", "script", "foreignObject", "font-face-uri", "video", "audio"}


def make_rendition(original: Original, digest: str, folder: str) -> Rendition:
    """Renders a document, if its file still has that digest.

    `folder` is the source's, and empty where pictures may not be taken from the disk.
    """
    sys.setrecursionlimit(_DEEPEST)
    with opened_files(original) as files:
        file = files[-1]
        if hashlib.sha256(file.data).hexdigest() != digest:
            raise StrongroomError(CHANGED)
        try:
            render = format_of(file).render
            rendition = render(file) if render else Rendition()
        except Exception as error:
            raise StrongroomError(problem_of(error).detail) from error
        addresses = {each.address for each in rendition.pictures if not each.data}
        found = dict(_within_limit(_pictures(addresses, original.path, files, folder)))
    pictures = (
        Picture(
            safe_picture(each.data or found.get(each.address, b"")), each.description, each.width
        )
        for each in rendition.pictures
    )
    return rendition._replace(pictures=tuple(pictures))


def _within_limit(pictures: Iterator[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
    total = 0
    # A broken picture costs the pictures, and not the page.
    with suppress(Exception):
        for address, data in pictures:
            if (total := total + len(data)) > MAX_PICTURES_BYTES:
                return
            yield address, data


def _pictures(
    addresses: Collection[str], path: str, files: list[File], folder: str
) -> Iterator[tuple[str, bytes]]:
    names = {}
    for address in addresses:
        name = unquote(re.split(r"[?#]", address)[0]).replace("\\", "/")
        if inline := _DATA.match(address):
            with suppress(ValueError):
                data = unquote_to_bytes(inline[2])
                yield address, base64.b64decode(data) if inline[1] else data
        elif name and not _ELSEWHERE.search(name):
            names[address] = name
    if names and len(files) > 1:
        yield from _in_container(names, files[-2], files[-1].member.name)
    elif folder:
        for address, name in names.items():
            with suppress(OSError, ValueError):
                yield address, _on_disk(name, path, folder)


def _in_container(names: dict[str, str], holder: File, page: str) -> Iterator[tuple[str, bytes]]:
    wanted: dict[str, list[str]] = {}
    for address, name in names.items():
        inner = posixpath.normpath(posixpath.join(posixpath.dirname(page), name)).lstrip("/")
        wanted.setdefault(inner, []).append(address)
    for member in format_of(holder).assets(holder, wanted.keys()):
        data = member.open().read(MAX_PICTURE_BYTES + 1)
        yield from ((address, data) for address in wanted.pop(member.name, ()))
        if not wanted:
            return


def _on_disk(name: str, page: str, folder: str) -> bytes:
    start = folder if name.startswith("/") else str(PurePath(page).parent)
    path = os.path.normpath(PurePath(start, name.lstrip("/")))
    # By its spelling first, so that nothing outside is even looked at.
    if not PurePath(path).is_relative_to(folder):
        return b""
    file = system_path(path)
    if not PurePath(real_path(path)).is_relative_to(real_path(folder)) or not file.is_file():
        return b""
    status = file.stat()
    return (
        b"" if status.st_size > MAX_PICTURE_BYTES or is_placeholder(status) else file.read_bytes()
    )


def safe_picture(data: bytes) -> bytes:
    """The bytes if they are a picture that cannot make its viewer open anything else."""
    if len(data) > MAX_PICTURE_BYTES:
        return b""
    return data if not data or picture_kind(data[:4096]) else inert_svg(data)


def inert_svg(data: bytes) -> bytes:
    """An SVG file written out again without its references, or nothing for any other bytes."""
    try:
        root = ElementTree.fromstring(data)
    except (ElementTree.ParseError, ValueError, LookupError):
        return b""
    for element in root.iter():
        element[:] = [child for child in element if local_name(child.tag) not in _FETCHING]
        element.tag = local_name(element.tag)
        if element.tag == "style" and re.search(r"[@\\]", "".join(element.itertext())):
            element.clear()
        for name, value in list(element.items()):
            if local_name(name) in ("href", "base") and not value.startswith("#"):
                del element.attrib[name]
    root.set("xmlns", _SVG)
    ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")
    return bytes(ElementTree.tostring(root)) if root.tag == "svg" else b""
