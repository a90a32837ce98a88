import shutil
import sys

import pytest

import strongroom_resources
from strongroom_core.surfaces.doctor import checks
from strongroom_core.surfaces.doctor.checks import run_checks
from support.model_server import call


@pytest.fixture
def check(runtime, monkeypatch):
    """One check's result. The two that start a child process run only when they are asked for."""

    def run(name):
        for slow, function in {"Readers": "_readers", "OCR": "_ocr"}.items():
            if slow != name:
                monkeypatch.setattr(checks, function, lambda _: (True, "Skipped."))
        return next(each for each in run_checks(runtime) if each.name == name)

    return run


def test_a_source_install_with_nothing_set_up_works_with_notes(cli):
    cli("config", "set", "ocr.program", "no-such-program")
    result = cli("doctor", "--json")
    states = {each["name"]: each["ok"] for each in result.json["checks"]}
    assert (result.status, result.json["ok"]) == (0, True)
    assert {name for name, ok in states.items() if ok is None} == {
        "Search by meaning",
        "Checking claims",
        "OCR",
        "Model",
    }
    assert states["Readers"] and states["Keyword search"]


def test_a_missing_keyring_is_a_note(check):
    import keyring.backends.fail

    keyring.set_keyring(keyring.backends.fail.Keyring())
    assert check("Keyring").ok is None


def test_the_model_is_used(check, runtime, embedder_folder):
    runtime.embedders.install(embedder_folder)
    assert check("Search by meaning").ok is True


def test_a_packaged_program_without_its_model_is_broken(check, monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    assert check("Search by meaning").ok is False
    assert check("Checking claims").ok is False


def test_the_checker_is_used_and_one_that_agrees_with_anything_is_broken(
    check, checker, monkeypatch
):
    assert check("Checking claims").ok is True
    monkeypatch.setattr(checker, "entails", lambda pairs: [1.0] * len(pairs))
    assert check("Checking claims").ok is False


def test_missing_files_of_the_program_are_named(check, monkeypatch, tmp_path):
    monkeypatch.setattr(strongroom_resources, "FOLDER", tmp_path / "a" / "b" / "c")
    found = check("Program")
    assert found.ok is False and "no prompts" in found.detail and "no manual" in found.detail


@pytest.mark.parametrize(("file", "name"), [("app.db", "Your data"), ("corpus.db", "Index")])
def test_a_damaged_database_is_broken(check, cli, paths, file, name):
    paths.home.mkdir()
    (paths.home / file).write_bytes(b"not a database" * 100)
    found = check(name)
    assert found.ok is False and "damaged" in found.detail
    assert cli("doctor").status == 1


def test_damage_deep_inside_a_database_is_found(check, runtime, paths):
    runtime.app_db.rows("CREATE TABLE filler AS SELECT randomblob(100000)")
    runtime.app_db.erase_deleted()  # Moves it all out of the log, into the file itself.
    runtime.app_db.close()
    with paths.app_db.open("r+b") as file:
        file.seek(40960)
        file.write(b"\xff" * 8192)
    assert check("Your data").ok is False


def test_a_broken_policy_is_broken_and_a_users_own_mistake_is_a_note(check, paths):
    paths.home.mkdir()
    paths.settings_file.write_text("nonsense\n", encoding="utf-8")
    assert check("Policy").ok is None
    paths.policy_file.write_text("[model]\nendpont = 'x'\n", encoding="utf-8")
    found = check("Policy")
    assert found.ok is False and "line 2" in found.detail


def test_unknown_disabled_tools_are_named(check, runtime):
    runtime.config.set("tools.disabled", ["Save_Note", "save_flow", "save-notes"])
    found = check("Policy")
    assert found.ok is None and "turn nothing off: save-notes." in found.detail


def test_allowed_sites_that_allow_nothing_are_pointed_out(check, paths):
    sites = ["https://wiki.site.example", "wiki.site.example", "https://ann:heron@site.example"]
    paths.policy_file.write_text(f"library.allowed_sites = {sites}", encoding="utf-8")
    found = check("Policy")
    assert found.ok is None and "allow nothing: 2, 3." in found.detail


@pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")
def test_ocr_reads_a_scan_and_a_missing_language_is_a_note(check, runtime):
    assert check("OCR").ok is True
    runtime.config.set("ocr.languages", "eng+nonesuch")
    found = check("OCR")
    assert found.ok is None and "lacks a language" in found.detail


def test_the_endpoint_is_asked_and_an_outage_is_a_note(check, server):
    server.script("It", call("get_weather", city="Oslo"))
    assert check("Model").ok is True
    server.close()
    found = check("Model")
    assert found.ok is None and "Cannot reach" in found.detail


def test_with_ai_off_nothing_is_sent(check, runtime, server):
    runtime.config.set("ai.enabled", False)
    assert check("Model").ok is None and server.received == []
