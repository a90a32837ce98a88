"""The operator's log of model requests and replies."""

import json
import os
import time
from pathlib import Path
from typing import Any

from strongroom_core.errors import StorageError
from strongroom_core.storage.files import make_private_folder

LARGEST_LOG = 50_000_000


def write_trace(logs: Path, session: str, redacted_exchange: dict[str, Any]) -> None:
    """Keeps the current file and the one before it."""
    file = logs / "trace.jsonl"
    line = json.dumps({"time": time.time(), "session": session, **redacted_exchange}) + "\n"
    try:
        make_private_folder(logs)
        if file.exists() and file.stat().st_size > LARGEST_LOG:
            file.replace(logs / "trace.1.jsonl")
        with open(file, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as log:
            log.write(line.encode())
    except OSError as error:
        raise StorageError(f"Cannot write the trace to {file}: {error.strerror}.") from error
