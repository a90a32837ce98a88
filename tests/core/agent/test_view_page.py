import asyncio
import base64
import hashlib
import json
import re
import struct
import zipfile

import numpy as np
import pytest

from strongroom_core.base.documents.claims import PICTURE_REASON, with_verdicts
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.errors import StrongroomError
from strongroom_core.library.readers import pictures
from strongroom_core.library.readers.originals import Original
from strongroom_core.library.readers.png import _encode
from support.files import make_pdf
from support.model_server import call, error

REPORT = make_pdf("The relief valve opens at 7.5 bar.", "Output by year is in the chart.")
LOOK = call("view_page", document="report.pdf", page=2, question="What was the output in 2021?")
READ = "The output of the depot in 2021 was 340 tonnes."


@pytest.fixture
def folder(runtime, server, add_documents):
    runtime.config.set("model.images", "on")
    return add_documents({"report.pdf": REPORT, "notes.md": "Output is counted yearly."})


@pytest.fixture
def look(runtime, server, folder):
    """Has the model look at the page, and then answer. {n} is the number of what it read."""

    def look(answer=READ[:-1] + " [{n}].", wanted=LOOK, read=(READ,)):
        def write(body):
            numbers = re.findall(r"^\[(\d+)\] .*picture", body["messages"][-1]["content"], re.M)
            return answer.format(n=next(iter(numbers), 0))

        server.script(wanted, *read, write)
        return asyncio.run(runtime.agent.ask("When does the relief valve open? And the output?"))

    return look


def test_the_page_is_shown_and_what_was_read_can_be_cited(runtime, server, look):
    turn = look()
    picture, question = server.requests[1]["messages"][0]["content"]
    png = base64.b64decode(picture["image_url"]["url"].removeprefix("data:image/png;base64,"))
    assert max(struct.unpack_from(">II", png, 16)) == pytest.approx(pictures.DRAWN_SIDE, abs=1)
    assert question["text"].endswith("What was the output in 2021?")
    stored = runtime.sessions.turns(turn.session)[-1]
    passage = stored.source(stored.ending.citations[0].number)
    assert (passage.text, passage.label) == (READ, "report.pdf · p. 2 · read from a picture")
    assert runtime.workspace.caveat(passage) == "" and turn.ending.tokens == 360


@pytest.mark.parametrize("answer", [READ[:-1] + " [{n}].", READ, "It was 999 tonnes [{n}]."])
def test_a_claim_that_rests_on_it_is_unchecked_and_gets_no_second_opinion(
    runtime, server, look, answer
):
    runtime.config.set("verification.second_opinion", True)
    turn = look(answer)
    (claim,) = turn.claims
    assert (claim.verdict, claim.reason, len(server.requests)) == ("unchecked", PICTURE_REASON, 3)
    assert "(not checked: read from a picture)" in with_verdicts(turn.ending.answer, turn.claims)


def test_other_claims_are_checked_as_ever(runtime):
    text = "The relief valve opens at 7.5 bar."
    sources = {
        1: Passage("a.pdf", "A", "", 1, text, 0, len(text), "d"),
        2: Passage("a.pdf", "A", "", 2, f"{text} {READ}", 0, 0, "d", is_from_picture=True),
    }
    answer = f"{text[:-1]} [1][2]. The canteen closed in 1999. {READ[:-1]} [1]."
    both, invented, miscited = runtime.verifier.check(answer, sources)
    assert (both.verdict, both.numbers, invented.verdict) == ("supported", [1], "unconfirmed")
    assert (miscited.reason, miscited.numbers) == (PICTURE_REASON, [2])


def test_a_saved_note_and_its_export_keep_the_reason(runtime, look, tmp_path):
    workspace = runtime.workspace
    name = workspace.notes.save_answer(look(), "Output")
    (claim,) = workspace.notes.check(name).claims
    assert (claim.verdict, claim.reason) == ("unchecked", PICTURE_REASON)
    workspace.export_report(workspace.note_report(name), tmp_path / "out.md")
    exported = (tmp_path / "out.md").read_text("utf-8")
    assert PICTURE_REASON in exported and "not checked: read from a picture" in exported


def test_the_picture_is_never_stored(runtime, paths, look):
    runtime.config.set("tracing.log", True)
    runtime.config.set("tracing.conversation", True)
    look()
    assert "image/png" in (paths.logs / "trace.jsonl").read_text()
    stored = b"".join(file.read_bytes() for file in paths.logs.parent.rglob("*") if file.is_file())
    assert b"iVBORw0KGgo" not in stored


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda file: file.write_bytes(make_pdf("New.")), "has changed"),
        (lambda file: file.unlink(), "cannot be reached"),
    ],
)
def test_a_file_that_changed_or_went_is_not_shown(folder, look, change, cause):
    change(folder / "report.pdf")
    step = look("No.", read=()).steps[-1]
    assert step.failed and cause in step.text


@pytest.mark.parametrize(
    ("document", "page", "cause"),
    [
        ("notes.md", 1, "only PDF, PNG and JPEG"),
        ("report.pdf", 3, "from 1 to 2"),
        ("report.pdf", 0, "from 1 to 2"),
    ],
)
def test_what_cannot_be_shown_is_named(look, document, page, cause):
    wanted = call("view_page", document=document, page=page, question="What?")
    assert cause in look("No.", wanted, read=()).steps[-1].text


def test_a_pack_has_no_pages_to_show(runtime, folder, look, tmp_path):
    pack = runtime.library.packs.build("docs", tmp_path / "docs.pack").file
    runtime.library.remove("docs")
    runtime.library.packs.import_(pack)
    assert "is in a pack" in look("No.", read=()).steps[-1].text


def test_the_fallback_is_not_shown_a_picture(runtime, server, look):
    runtime.config.set("model.fallback", "blind")
    runtime.config.set("model.retries", 0)
    assert look("No.", read=[error(503)]).steps[-1].failed
    assert {body["model"] for body in server.requests} == {"main"}


def test_it_is_offered_only_to_a_model_that_takes_images(runtime, server, look):
    for setting in ("on", "auto"):
        runtime.config.set("model.images", setting)
        look(wanted="No.", read=())
        server._script.clear()
    assert ["view_page" in json.dumps(body["tools"]) for body in server.requests] == [True, False]


def test_a_picture_file_goes_as_it_is_within_the_limits(tmp_path):
    def shown(height):

        png = _encode(np.zeros((height, 200, 1), np.uint8))
        (tmp_path / "a.png").write_bytes(png)
        return png, pictures.picture_of(
            Original(str(tmp_path / "a.png")), hashlib.sha256(png).hexdigest(), 1
        )

    png, picture = shown(300)
    assert picture == ("image/png", png)
    with pytest.raises(StrongroomError, match="too large"):
        shown(pictures.MAX_SIDE + 1)


def test_a_large_photograph_is_scaled_down(tmp_path, test_data, monkeypatch):
    slides = zipfile.ZipFile(f"{test_data}/documents/files/mid-test.pptx")
    jpeg = slides.read(next(n for n in slides.namelist() if "media" in n and ".jp" in n))
    (tmp_path / "a.jpg").write_bytes(jpeg)
    monkeypatch.setattr(pictures, "MAX_SIDE", 100)
    monkeypatch.setattr(pictures, "MAX_BYTES", 300_000)
    kind, png = pictures.picture_of(
        Original(str(tmp_path / "a.jpg")), hashlib.sha256(jpeg).hexdigest(), 1
    )
    assert kind == "image/png" and 50_000 < len(png) <= 300_000
