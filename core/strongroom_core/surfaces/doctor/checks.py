"""Uses each part of an installation once. `ok` is False for broken, and None for a note."""

import asyncio
import sys
from collections.abc import Callable
from contextlib import closing

import apsw

import strongroom_resources
from strongroom_core.agent.tools.toolbox import discover
from strongroom_core.base.concurrency.worker import Worker
from strongroom_core.base.discovery import modules_in
from strongroom_core.base.errors import BusyError, SiteError, StrongroomError
from strongroom_core.base.storage.database import Database
from strongroom_core.base.text.stems import TOKENIZER
from strongroom_core.base.text.wording import counted
from strongroom_core.library.readers.format import MEGABYTE, formats
from strongroom_core.library.readers.ocr import find_ocr
from strongroom_core.library.sites.addresses import canonical
from strongroom_core.models.llm.connection_test import Check
from strongroom_core.models.local.specs import CHECKER
from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.doctor.samples import (
    SAMPLES,
    WORDS,
    read_samples,
    read_scanned_sample,
)

CHILD_SECONDS = 120
CHILD_BYTES = 2000 * MEGABYTE
ENDPOINT_SECONDS = 120

CheckOutcome = tuple[bool | None, str]


def run_checks(runtime: Runtime) -> list[Check]:
    """Runs every check. It blocks for some seconds, so keep it off an event loop."""
    checks: dict[str, Callable[[Runtime], CheckOutcome]] = {
        "Program": _program,
        "Readers": _readers,
        "Keyword search": _keyword_search,
        "Search by meaning": _embedder,
        "Checking claims": _checker,
        "Home": _home,
        "Your data": lambda runtime: _database(runtime.app_db),
        "Index": lambda runtime: _database(runtime.corpus_db),
        "Policy": _policy,
        "Keyring": _keyring,
        "OCR": _ocr,
        "Model": _endpoint,
    }
    if runtime.config.current.site.url:
        checks["Site library"] = _site
    return [Check(name, *_attempt(check, runtime)) for name, check in checks.items()]


def _attempt(check: Callable[[Runtime], CheckOutcome], runtime: Runtime) -> CheckOutcome:
    try:
        return check(runtime)
    except StrongroomError as error:
        return False, str(error)
    except Exception as error:  # A broken installation fails in any way at all.
        return False, runtime.report_bug(error)


def _program(_: Runtime) -> CheckOutcome:
    files = strongroom_resources.FOLDER
    found = {
        "agent tools": discover("analyst"),
        "assistant tools": discover("operator"),
        "actions": list(modules_in("strongroom_core.work.proposals.actions")),
        "formats": formats(),
        "prompts": list(files.glob("prompts/*.md")),
        "flow templates": list(files.glob("templates/*.json")),
        "manual pages": strongroom_resources.manual_pages(),
    }
    if missing := [name for name, things in found.items() if not things]:
        return False, f"It has no {' and no '.join(missing)}. Install Strongroom again."
    return True, ", ".join(f"{len(things)} {name}" for name, things in found.items()) + "."


def _readers(_: Runtime) -> CheckOutcome:
    with closing(Worker()) as child:
        read = dict(child.stream(read_samples, seconds=CHILD_SECONDS, memory_bytes=CHILD_BYTES))
    if wrong := [extension for extension in SAMPLES if WORDS not in read[extension]]:
        return False, f"A sample of {', '.join(wrong)} was read wrongly."
    return True, f"A child process read a sample of each of {', '.join(SAMPLES)}."


def _keyword_search(_: Runtime) -> CheckOutcome:
    with closing(apsw.Connection(":memory:")) as connection:
        connection.execute(f"CREATE VIRTUAL TABLE sample USING fts5(text, tokenize='{TOKENIZER}')")
        connection.execute("INSERT INTO sample VALUES (?)", [WORDS])
        found = connection.execute("SELECT 1 FROM sample WHERE sample MATCH 'valves'").fetchall()
    sqlite = f"FTS5 in SQLite {apsw.sqlite_lib_version()}"
    return (True, f"{sqlite} works.") if found else (False, f"{sqlite} missed a word.")


def _embedder(runtime: Runtime) -> CheckOutcome:
    embedder = runtime.embedders.current()
    if embedder is None:
        is_missing = runtime.embedders.is_missing
        if is_missing and not runtime.embedders.spec.bundle_folder:
            folder = runtime.paths.added_models / runtime.embedders.spec.name
            return False, f"{runtime.embedders.why_not()} For all users, it goes in {folder}."
        if is_missing and getattr(sys, "frozen", False):
            return False, "The embedding model is missing or damaged. Install Strongroom again."
        return None, runtime.embedders.why_not()
    failed = False if embedder.is_local else None
    try:
        near, far = embedder.embed_passages([WORDS, "Lunch is served at noon"])
        question = embedder.embed_query("When does the safety valve release pressure?")
    except StrongroomError as error:
        return failed, str(error)
    if not near @ question > far @ question:
        return failed, f"{embedder.identity} ranked an unrelated sentence first."
    return True, f"{embedder.identity} ranked the related sentence first."


def _checker(runtime: Runtime) -> CheckOutcome:
    entailment = runtime.entailment
    if not entailment.is_installed:
        if getattr(sys, "frozen", False):
            return False, (
                "The model that checks claims is missing or damaged. Install Strongroom again."
            )
        return None, entailment.why_not()
    premise = "The crew shut the valve before the pump was started."
    pairs = [(premise, "The crew closed the valve."), (premise, "The crew left the valve open.")]
    verdicts = [score > 0.5 for score in entailment.entails(pairs) + entailment.contradicts(pairs)]
    if verdicts != [True, False, False, True]:
        return False, f"{CHECKER.id} did not tell a true sentence from a false one."
    return True, f"{CHECKER.id} supported a true sentence and contradicted a false one."


def _home(runtime: Runtime) -> CheckOutcome:
    if runtime.lease is None:
        return True, f"{runtime.paths.home} is on this computer."
    runtime.lease.require()
    return None, (
        f"{runtime.paths.home} is on a network drive, so only one computer at a time can use it. "
        "It is faster and safer on this computer's own disk: set STRONGROOM_HOME."
    )


def _database(stored: Database) -> CheckOutcome:
    stored.open()
    with closing(stored.as_it_is()) as database:
        database.require_sound()
        try:
            # Only a write shows that a file is read-only. This one changes nothing.
            with database.write() as connection:
                connection.pragma("user_version", connection.pragma("user_version"))
        except BusyError as error:
            return None, str(error)
    return True, f"{stored.path} is intact and can be written."


def _policy(runtime: Runtime) -> CheckOutcome:
    config = runtime.config
    if config.policy_problem:
        return False, config.policy_problem
    managed = config.managed
    notes = [config.problem, managed.problem if managed else ""]
    notes += [_unknown_tools(runtime), _unusable_sites(runtime)]
    if any(notes):
        return None, " ".join(filter(None, notes))
    locked = sum(value.locked for value in config.values().values())
    return True, f"Settings locked by policy: {locked or 'none'}."


def _unknown_tools(runtime: Runtime) -> str:
    # "ask" is offered only to external clients.
    known = {*discover("analyst"), *discover("operator"), "ask"}
    disabled = runtime.config.current.tools.disabled
    if unknown := [name for name in disabled if name.strip().lower() not in known]:
        return (
            f"In tools.disabled, these are not tools and turn nothing off: {', '.join(unknown)}. "
            f"The tools are {', '.join(sorted(known))}."
        )
    return ""


def _unusable_sites(runtime: Runtime) -> str:
    allowed = runtime.config.current.library.allowed_sites
    # By position, since an entry may hold a password and this goes into the support bundle.
    if unusable := [str(at) for at, origin in enumerate(allowed, 1) if not canonical(origin)]:
        return (
            f"In library.allowed_sites, these entries allow nothing: {', '.join(unusable)}. "
            "Write each as an origin with no login, such as https://wiki.site.example."
        )
    return ""


def _site(runtime: Runtime) -> CheckOutcome:
    """Lists the site library's sources. It only counts them: the support bundle holds no names."""
    try:
        sources = runtime.site.listing()
    except SiteError as error:
        return None, str(error)
    if incomplete := [source for source in sources if source.note]:
        return None, (
            f"{counted(len(incomplete), 'source')} cannot be wholly searched. "
            "`strongroom site list` says why."
        )
    documents = counted(sum(source.total("documents") for source in sources), "document")
    return True, f"You may search {counted(len(sources), 'source')}, with {documents}."


def _keyring(runtime: Runtime) -> CheckOutcome:
    keyring = runtime.keys.check()
    return keyring.ok or None, keyring.message


def _ocr(runtime: Runtime) -> CheckOutcome:
    ocr = find_ocr(runtime.config.current.ocr)
    if ocr is None:
        return None, "Tesseract was not found (ocr.program), so scanned pages are not read."
    try:
        with closing(Worker()) as child:
            text = child.call(
                read_scanned_sample, ocr, seconds=CHILD_SECONDS, memory_bytes=CHILD_BYTES
            )
    except StrongroomError as error:
        return None, str(error)
    if "valve" not in text:
        return None, f"{ocr.program} runs, but misread an English sample with {ocr.languages}."
    return True, f"{ocr.program} read a scanned sample."


def _endpoint(runtime: Runtime) -> CheckOutcome:
    """Tests the model server. A failure is a note, since it is no fault of this installation."""
    try:
        if reason := runtime.model.unavailable():
            return None, reason
        checks = asyncio.run(
            asyncio.wait_for(runtime.model.test_connection("cli"), ENDPOINT_SECONDS)
        )
    except TimeoutError:
        return None, f"The server did not finish answering in {ENDPOINT_SECONDS} seconds."
    except StrongroomError as error:
        return None, str(error)
    if caveats := [check.detail for check in checks if not check.ok]:
        return None, " ".join(caveats)
    return True, " ".join(
        check.detail for check in checks if check.name in ("Server", "Model", "Second opinion")
    )
