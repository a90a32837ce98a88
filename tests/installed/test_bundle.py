"""The Linux bundle as it was built, which STRONGROOM_TEST_PROGRAM names."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from support.files import Scan, make_pdf
from support.packaged import (
    Program,
    checks_of,
    index_and_search,
    misses_of,
    read_documentation_sets,
)

PROGRAM = Path(os.environ["STRONGROOM_TEST_PROGRAM"])


@pytest.fixture
def program(paths):
    """With as little in its environment as cron would give."""
    return Program([PROGRAM], {"STRONGROOM_HOME": str(paths.home), "PATH": "/usr/bin:/bin"})


def test_doctor_finds_all_that_the_source_has(program, cli):
    packaged, source = program("doctor")["checks"], cli("doctor", "--json").json["checks"]
    assert packaged[0] == source[0] and packaged[0]["name"] == "Program"
    states = {check["name"]: check["ok"] for check in packaged}
    assert states["Search by meaning"] is True and states["Checking claims"] is True


def test_it_has_every_command(program, cli, capsys):
    with pytest.raises(SystemExit):
        cli("--help")
    assert program.run("--help").stdout.split() == capsys.readouterr().out.split()


def test_it_searches_its_manual_and_then_documents(program, tmp_path):
    assert program("search", "silent install")["hits"][0]["path"].endswith("deployment.md")
    index_and_search(program, tmp_path / "documents")


def test_scans_are_read_with_no_tesseract_on_the_system(program, tmp_path):
    program.env["PATH"] = str(tmp_path)
    (tmp_path / "scan.pdf").write_bytes(make_pdf(Scan("The valve was replaced")))
    program("add", tmp_path / "scan.pdf")
    assert program("search", '"valve was replaced"')["hits"][0]["name"] == "scan.pdf"


def test_it_finds_what_other_programs_missed(program, test_data, tmp_path):
    read_documentation_sets(program, tmp_path / "sets")
    assert misses_of(program, test_data) == []


def test_a_command_does_not_load_qt(program):
    program.env["LD_DEBUG"] = "files"
    loaded = program.run("status").stderr
    assert "libpython" in loaded and "libQt6" not in loaded


def test_other_programs_get_nothing_of_the_bundles(program, tmp_path):
    seen, tesseract = tmp_path / "environment", tmp_path / "tesseract"
    tesseract.write_text(f"#!/bin/sh\nenv >> {seen}\necho The valve was read.\n", encoding="utf-8")
    tesseract.chmod(0o755)
    (tmp_path / "scan.pdf").write_bytes(make_pdf(Scan("The valve")))
    program("config", "set", "ocr.program", tesseract)
    program("add", tmp_path / "scan.pdf")
    assert checks_of(program)["OCR"] is True
    assert str(PROGRAM.parent) not in seen.read_text(encoding="utf-8")


def test_the_window_opens_and_answers_a_second_start(program, paths):
    program.env["QT_QPA_PLATFORM"] = "offscreen"
    with program.started() as first:
        while not (paths.locks / "window").exists():
            assert first.poll() is None
            time.sleep(0.1)
        second = subprocess.run(
            [PROGRAM.with_name("strongroom-window")], env=program.env, timeout=60
        )
        assert (second.returncode, first.poll()) == (0, None)
    assert not (paths.logs / "errors.log").exists()


def test_the_sbom_has_the_native_libraries_and_nothing_for_downloads_or_tests():
    [file] = Path("dist").glob("*-linux-x64.cdx.json")
    names = {each["name"] for each in json.loads(file.read_bytes())["components"]}
    assert names >= {"python", "openssl", "Qt", "libxcb-cursor0", "pypdfium2", "mcp", "uvicorn"}
    assert not names & {"huggingface-hub", "pip", "setuptools", "pytest", "hypothesis"}
