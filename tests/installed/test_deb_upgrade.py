"""deb.sh runs the first with an earlier release installed, and the second after the upgrade."""

import json
import os
from pathlib import Path

import pytest

from support.model_server import ModelServer
from support.packaged import Program
from support.upgrading import check_upgraded, work_in_release

FOLDER = Path.home() / "upgrade"


@pytest.fixture
def program():
    return Program(["strongroom"], os.environ | {"STRONGROOM_HOME": str(FOLDER / "home")})


def test_before(program):
    FOLDER.mkdir()
    with ModelServer() as server:
        kept = work_in_release(program, server, FOLDER)
    (FOLDER / "kept.json").write_text(json.dumps(kept), encoding="utf-8")


def test_after(program):
    kept = json.loads((FOLDER / "kept.json").read_text(encoding="utf-8"))
    with ModelServer() as server:
        check_upgraded(program, server, FOLDER, kept)
