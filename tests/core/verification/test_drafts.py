"""Checking a draft against the library, through the command and the checker."""

import asyncio
import io
import shutil
import signal

import docx
import pytest
from docx.oxml.ns import qn

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.verification.drafts.checker import MAX_CLAIMS, DraftCheck
from strongroom_core.verification.drafts.draft import pasted
from strongroom_core.verification.drafts.review import CLAIMS_PER_CALL, MAX_CALLS
from support.examinees import graduate, is_exam
from support.files import make_docx, make_pdf
from support.indexing import home_bytes
from support.model_server import error, stall

TRUE = "The relief valve of the north pump opens at 12 bar."
ALSO_TRUE = "The impeller is replaced every 400 hours."
INVENTED = "The foreman called the gasket “a quixotic zeppelin of a part”."
MANUAL = f"Grease the bearings monthly. {TRUE}\n{ALSO_TRUE} Keep the inlet clear."
OWN_WORDS = " ".join(f"Crew {n} repainted hangar {n + 20} during week {n + 7}." for n in range(15))


@pytest.fixture
def library(add_documents):
    return add_documents({"manual.pdf": make_pdf("Contents of this manual.", MANUAL)})


@pytest.fixture
def check(cli, tmp_path):
    def run(content, *options, name="draft.md"):
        file = tmp_path / name
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return cli("check", file, "--json", *options)

    return run


def verdicts(result):
    return [claim["verdict"] for claim in result["claims"]]


def comments(file):
    """Each comment's text, after the words that it is attached to."""
    document, marked, open_ids = docx.Document(file), {}, set()
    for element in document.element.body.iter():
        if element.tag in (qn("w:commentRangeStart"), qn("w:commentRangeEnd")):
            open_ids ^= {int(element.get(qn("w:id")))}
        elif element.tag == qn("w:t"):
            marked |= {n: marked.get(n, "") + (element.text or "") for n in open_ids}
    return [(marked[each.comment_id], each.text) for each in document.comments]


def test_each_claim_has_its_place_its_verdict_and_its_page(library, check):
    text = f"# Pumps\n\n{TRUE} [3] {INVENTED}\n"
    done = check(text)
    true, invented = done.json["claims"]
    assert done.status == 0 and done.json["text"] == text
    assert [text[c["start"] : c["end"]] for c in (true, invented)] == [f"{TRUE} [3]", INVENTED]
    [evidence] = true["evidence"]
    assert (true["verdict"], evidence["page"]) == ("supported", 2)
    assert evidence["path"] == str(library / "manual.pdf") and "12 bar" in evidence["quote"]
    assert invented["verdict"] != "supported"


def test_nothing_of_a_draft_is_stored(library, check, runtime):
    check(INVENTED)
    assert b"quixotic" not in home_bytes(runtime) and runtime.library.coverage().documents == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_standard_input_is_checked_and_printed_as_text(library, cli, monkeypatch, encoding):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TRUE.encode(encoding))))
    out = cli("check", "-").out
    assert out.startswith(f"{TRUE}\n    Supported.") and "(manual.pdf, p. 2)" in out
    assert "\n\n1 claim: 1 supported.\n" in out


def test_a_sentence_is_never_query_syntax(add_documents, check):
    sentence = 'Set type:rotary AND in:line NOT -bypass for the "north" pump.'
    add_documents({"a.txt": f"{sentence} Then start it."})
    assert verdicts(check(sentence).json) == ["supported"]


def test_a_heading_tells_the_search_what_it_means(add_documents, check):
    names = [f"Firm{letter}" for letter in "abcdefghijkl"]
    folder = add_documents(
        {f"{n}.md": f"# {n}\n\nThe company makes pumps. Ask {n}." for n in names}
    )
    for name in ("Firmb", "Firmk"):
        [claim] = check(f"## {name}\n\nThe company makes pumps.").json["claims"]
        assert claim["evidence"][0]["path"] == str(folder / f"{name}.md")


def test_a_draft_in_the_library_and_its_versions_do_not_support_it(add_documents, cli, runtime):
    files = {
        "draft.md": f"{OWN_WORDS} {TRUE}",
        "sent/copy.md": f"{OWN_WORDS} {TRUE}",
        "for the board.docx": make_docx(OWN_WORDS, TRUE),
        "earlier.txt": f"{OWN_WORDS} More to come.",
        "manual.txt": MANUAL,
    }
    folder = add_documents(files)
    result = cli("check", folder / "draft.md", "--json").json
    assert verdicts(result).count("supported") == 1
    paths = {each["path"] for claim in result["claims"] for each in claim["evidence"]}
    assert paths == {str(folder / "manual.txt")}
    assert "earlier.txt, for the board.docx" in result["notes"][-1]
    again = asyncio.run(runtime.drafts.check(pasted(f"{OWN_WORDS}\n\n{TRUE}")))
    assert {each.path for each in again.sources.values()} == paths


def test_an_export_supports_nothing_even_once_it_is_edited(library, check, runtime):
    check(INVENTED, "--export", library / "one.docx")
    edited = docx.Document(library / "one.docx")
    edited.add_paragraph("One more thought.")
    edited.save(library / "two.docx")
    runtime.workspace.write_export(library / "note.md", f"As we know: {INVENTED}".encode())
    runtime.library.refresh()
    result = check(INVENTED).json
    assert verdicts(result) != ["supported"]
    assert "note.md, one.docx, two.docx" in result["notes"][-1]


def test_a_draft_lifted_from_one_long_document_is_said_to_be(add_documents, check):
    add_documents({"annual.txt": OWN_WORDS})
    assert (
        "word for word in annual.txt"
        in check(OWN_WORDS[:170].rpartition(".")[0] + ".").json["notes"][-1]
    )


def test_an_empty_library_checks_nothing_and_the_manual_is_no_evidence(check):
    sentence = "Commands and the window can work on the same home at the same time."
    result = check(sentence).json
    assert verdicts(result) == ["unchecked"] and "no documents" in result["notes"][0]
    assert verdicts(check(sentence, "--source", "help").json) == ["supported"]


def test_a_source_limits_the_search(library, add_documents, check):
    add_documents({"menu.txt": "Soup is served at noon."}, "canteen")
    assert verdicts(check(TRUE, "--source", "Docs").json) == ["supported"]
    assert verdicts(check(TRUE, "--source", "canteen").json) == ["unconfirmed"]
    unknown = check(TRUE, "--source", "nowhere")
    assert unknown.status == 1 and "no source named nowhere" in unknown.json["error"]


def test_what_could_not_be_searched_is_said(library, add_documents, check):
    shutil.rmtree(add_documents({"a.txt": "Soup.", "broken.pdf": b"%PDF-1.4"}, "share"))
    notes = " ".join(check(TRUE).json["notes"])
    assert "share: Out of reach" in notes and "1 file could not be read" in notes
    assert "share" not in " ".join(check(TRUE, "--source", "docs").json["notes"])


def test_stop_leaves_the_rest_unchecked(library, runtime):
    stop, draft = CancelToken(), pasted(f"{TRUE} {ALSO_TRUE}")
    checking = runtime.drafts.check(
        draft, stop=stop, on_progress=lambda c: c.done and stop.cancel()
    )
    done = asyncio.run(checking)
    assert [claim.verdict for claim in done.claims] == ["supported", "unchecked"]
    assert "Stopped after 1 of 2 claims." in done.notes


def test_an_interrupted_command_prints_the_verdicts_so_far(library, check, monkeypatch):
    record = DraftCheck.record

    def interrupted(*arguments):
        record(*arguments)
        if arguments[1] == 0:
            signal.raise_signal(signal.SIGINT)

    # A shell that starts the tests in the background has them ignore the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(DraftCheck, "record", interrupted)
    done = check(f"{TRUE} {ALSO_TRUE} {TRUE}")
    assert (done.status, done.json["error"]) == (1, "Stopped.")
    assert verdicts(done.json)[::2] == ["supported", "unchecked"]


def test_too_many_claims_are_refused(check):
    refused = check("It runs. " * (MAX_CLAIMS + 1))
    assert refused.status == 1 and "limit is 10,000" in refused.json["error"]


def test_an_export_has_a_comment_on_each_claim_a_tally_and_the_banner(
    library, check, runtime, tmp_path
):
    runtime.config.set("banner.text", "OFFICIAL")
    text = (
        f"# Report\n\n**{TRUE}** Zebras [graze](http://a.example).\n\n| A | B |\n|-|-|\n| Yak | 7 |"
    )
    check(text, "--export", tmp_path / "out.docx")
    (first, said), (second, _), (row, _) = comments(tmp_path / "out.docx")
    assert (first, second, row) == (TRUE, "Zebras graze.", "Yak7")
    assert said.startswith("Supported.") and "12 bar" in said and "(manual.pdf, p. 2)" in said
    document = docx.Document(tmp_path / "out.docx")
    assert "3 claims: 1 supported, 2 unconfirmed" in document.paragraphs[0].text
    assert [p.text for p in document.sections[0].header.paragraphs] == ["OFFICIAL"]
    marked = document.element.xpath("//w:r[w:rPr[w:u and w:shd]]/w:t/text()")
    assert "".join(marked) == "Zebras graze.Yak7"


def test_a_secret_in_the_evidence_is_not_exported(add_documents, check, tmp_path):
    add_documents({"a.txt": "The gateway, whose password is hunter2-Xq77, restarts 3 times a day."})
    result = check("The gateway restarts 5 times a day.", "--export", tmp_path / "out.docx").json
    [(_, said)] = comments(tmp_path / "out.docx")
    assert "hunter2" in result["claims"][0]["evidence"][0]["quote"]
    assert "hunter2" not in said and "[redacted]" in said


def test_a_word_draft_keeps_its_formatting_and_can_be_checked_again(
    library, check, cli, runtime, tmp_path
):
    runtime.config.set("banner.text", "OFFICIAL")
    document = docx.Document()
    paragraph = document.add_paragraph(f"{TRUE} Zebras ")
    paragraph.add_run(f"graze. {TRUE}").italic = True
    document.add_comment(paragraph.runs[0], "Says who?", "Reviewer")
    document.add_paragraph(ALSO_TRUE, "List Number")
    document.save(original := io.BytesIO())
    first, second = tmp_path / "first.docx", tmp_path / "second.docx"
    before = check(original.getvalue(), "--export", first, name="draft.docx").json
    after = cli("check", first, "--export", second, "--json").json
    assert before["claims"] == after["claims"] and comments(first) == comments(second)
    review, *ours = comments(second)
    assert review == (f"{TRUE} Zebras ", "Says who?")
    assert [words for words, _ in ours] == [TRUE, "Zebras graze.", TRUE, ALSO_TRUE]
    copy = docx.Document(second)
    assert [p.text for p in copy.paragraphs] == [p.text for p in docx.Document(first).paragraphs]
    assert "".join(run.text for run in copy.paragraphs[-2].runs if run.italic) == f"graze. {TRUE}"
    assert copy.paragraphs[-1].style.name == "List Number"
    assert [p.text for p in copy.sections[0].footer.paragraphs if p.text] == ["OFFICIAL"]
    assert (tmp_path / "draft.docx").read_bytes() == original.getvalue()


def test_an_export_never_replaces_the_draft_or_unasked_another_file(library, check, tmp_path):
    content, other = make_docx(TRUE), tmp_path / "other.docx"
    itself = check(content, "--export", tmp_path / "a.docx", "--force", name="a.docx")
    assert (
        "the draft itself" in itself.json["error"] and (tmp_path / "a.docx").read_bytes() == content
    )
    other.write_bytes(b"Mine")
    refused = check(content, "--export", other, name="a.docx")
    assert (refused.status, verdicts(refused.json), other.read_bytes()) == (
        1,
        ["supported"],
        b"Mine",
    )
    assert check(content, "--export", other, "--force", name="a.docx").status == 0
    assert comments(other)[0][0] == TRUE


def test_one_firms_report_confirms_nothing_under_another_firms_name(add_documents, check):
    staff = "The company has 9,100 employees."
    add_documents(
        {"Northwind_2024.txt": f"Northwind is big. {staff}", "contoso.txt": "Contoso is small."}
    )
    text = "\n\n".join(
        [
            "# Northwind",
            staff,
            "# Contoso",
            "## Staff",
            staff,
            "# Others",
            f"Contoso is small. {staff}",
        ]
    )
    result = check(text).json
    assert verdicts(result) == ["supported", "unconfirmed", "supported", "unconfirmed"]
    assert "never mentions Contoso" in result["claims"][1]["reason"]


def test_a_changed_figure_is_contradicted_with_the_sources_words(library, check):
    [claim] = check(TRUE.replace("12", "21")).json["claims"]
    assert claim["verdict"] == "contradicted" and "12 bar" in claim["evidence"][0]["quote"]


def test_a_month_in_a_files_name_is_no_subject(library, add_documents, check):
    add_documents({"Minutes March.txt": "We met in March."})
    assert verdicts(check(f"# March\n\n{TRUE}").json) == ["supported"]


def test_an_ordinary_word_in_a_heading_is_no_subject(library, add_documents, check):
    add_documents({"Summary.txt": "This summary lists nothing."})
    assert verdicts(check(f"# Summary\n\n{TRUE}").json) == ["supported"]


PARAPHRASE = "The impeller gets swapped regularly [2]."


@pytest.fixture
def server(server, runtime):
    runtime.config.set("verification.second_opinion", True)
    return server


def test_the_sites_model_judges_open_claims_in_a_bounded_number_of_calls(library, check, server):
    server.respond = graduate(quote=ALSO_TRUE)
    most = MAX_CALLS * CLAIMS_PER_CALL
    result = check(f"{TRUE}\n\n" + f"{PARAPHRASE}\n\n" * (most + 1)).json
    assert verdicts(result) == ["supported"] * (most + 1) + ["unchecked"]
    assert (
        result["claims"][1]["evidence"][0]["page"] == 2 and f"first {most}" in result["notes"][-1]
    )
    assert sum(not is_exam(each) for each in server.requests) == MAX_CALLS


def test_the_local_verdicts_stand_when_the_model_fails_or_is_not_to_be_asked(
    library, check, server, runtime
):
    server.respond = lambda body: error(400)
    result = check(f"{TRUE} {PARAPHRASE}").json
    assert (
        verdicts(result) == ["supported", "unchecked"]
        and "no second opinion" in result["notes"][-1]
    )
    runtime.config.set("verification.second_opinion", False)
    asked = len(server.requests)
    assert check(PARAPHRASE).status == 0 and len(server.requests) == asked


def test_stop_does_not_wait_for_the_model(library, runtime, server):
    stop, hang = CancelToken(), stall()
    server.respond = lambda body: stop.cancel() or hang
    done = asyncio.run(runtime.drafts.check(pasted(f"{TRUE} {PARAPHRASE}"), stop=stop))
    hang.release()
    assert done.summary == "2 claims: 1 supported, 1 not checked." and "Stopped" in done.notes[-1]
