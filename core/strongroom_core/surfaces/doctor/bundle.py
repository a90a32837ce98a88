"""The support bundle. It is built from lists of what is safe, never by taking things out."""

import io
import json
import platform
import re
import sys
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from strongroom_core import __version__
from strongroom_core.base.config.declarations import declarations
from strongroom_core.base.config.values import plain
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.secrets.api_keys import origin
from strongroom_core.base.storage.files import replacing
from strongroom_core.models.llm.connection_test import Check
from strongroom_core.records.logs import error_log
from strongroom_core.runtime import Runtime

_WITHOUT_FREE_TEXT = ("switch", "integer", "number", "choice")
_NAMES = ("model.name", "model.fallback", "model.gate", "embedding.name", "ocr.languages")
_ADDRESSES = ("model.endpoint", "embedding.endpoint", "site.url")
_URL = re.compile(r"(?i)(https?://)(?:[^\s/]*@)?([^\s/?#]*)\S*")

_LOG_HEADING = re.compile(r"\d{4}-\d\d-\d\dT[\d:+-]+ Strongroom [\w.]+, Python [\w.+]+, \w+")
_OWN_FRAME = re.compile(r'  File ".*(strongroom_(?:core|desktop)[\w/\\]+\.py)", (line \d+)')
_ERROR_TYPE = re.compile(r"[A-Za-z]+(?=: )")


def write_bundle(runtime: Runtime, checks: list[Check], file: Path) -> None:
    if file.suffix.lower() != ".zip":
        raise StrongroomError("Give the support bundle a name that ends in .zip.")
    report = {
        "version": __version__,
        "packaged": getattr(sys, "frozen", False),
        "python": platform.python_version(),
        "system": platform.platform(),
        # An address can hold a password or a token anywhere but in its host.
        "checks": [asdict(each) | {"detail": _URL.sub(r"\1\2", each.detail)} for each in checks],
        "settings": dict(_settings(runtime)),
        "library": _library(runtime),
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("report.json", json.dumps(runtime.redactor.value(report), indent=2))
        archive.writestr("errors.txt", "\n".join(_errors(error_log(runtime.paths))))
    if file.exists():
        # It may be a document. A new file needs no database, which may be the thing that is broken.
        runtime.workspace.write_export(file, packed.getvalue(), force=_is_bundle(file))
    else:
        with replacing(file) as draft:
            draft.write_bytes(packed.getvalue())


def _is_bundle(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return archive.namelist() == ["report.json", "errors.txt"]
    except (OSError, zipfile.BadZipFile):
        return False


def _settings(runtime: Runtime) -> Iterator[tuple[str, dict[str, Any]]]:
    for declaration in declarations():
        key, setting = declaration.key, runtime.config.get(declaration.key)
        if setting.origin == "default":
            continue
        if declaration.type in _WITHOUT_FREE_TEXT or key in _NAMES or not setting.value:
            shown = plain(setting.value)
        else:
            shown = origin(setting.value) if key in _ADDRESSES else "(left out)"
        yield key, {"value": shown, "origin": setting.origin, "locked": setting.locked}


def _library(runtime: Runtime) -> dict[str, Any] | None:
    try:
        status = runtime.library.status()
    except StrongroomError:
        return None  # The checks say why.
    return {
        "documents": status.documents,
        "passages": status.passages,
        "embedded": status.embedded,
        "sources": dict(Counter(source.kind for source in status.sources)),
        "unreachable": sum(not source.reachable for source in status.sources),
        "unread": dict(Counter(problem.reason for problem in status.problems)),
    }


def _errors(log: Path) -> Iterator[str]:
    """Yields when and where each error arose, without its message, which can quote a document."""
    try:
        lines = log.read_text(encoding="utf-8", errors="replace").split("\n")
    except OSError:
        return
    in_message = True
    for line in lines:
        if _LOG_HEADING.fullmatch(line):
            in_message = False
            yield line
        elif in_message:
            continue
        elif frame := _OWN_FRAME.match(line):
            yield f"  {frame[1]}, {frame[2]}"
        elif error_type := _ERROR_TYPE.match(line):
            in_message = True
            yield error_type[0]
