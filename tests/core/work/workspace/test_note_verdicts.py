"""A note keeps its verdicts, and every export shows them."""

import re
import zipfile

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from strongroom_core import upkeep
from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.documents.claims import Claim, Evidence
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.markdown_sentences import claims_in
from strongroom_core.records.conversations.transcript import (
    NumberedPassage,
    Question,
    ToolResult,
    TurnResult,
)
from strongroom_core.records.conversations.turns import Turn
from strongroom_core.work.workspace.exports.report import Report, to_markdown
from strongroom_core.work.workspace.notes import text_digest
from strongroom_core.work.workspace.table import Cell, Column
from strongroom_core.work.workspace.verdicts import carried_over

VALVE, PUMP = "The valve opens at 7 bar.", "The pump is painted blue."
TEXT = """The valve opens at 9 bar [1]. The pump is painted blue.

Demand will rise.

| Part | Colour |
|---|---|
| Hose | red [1] |"""
VERDICTS = [
    ("contradicted", "It says 7 bar.", (Evidence(1, "opens at 7 bar"),), "code"),
    ("supported", "Word for word.", (Evidence(2, PUMP),), "code", True),
    (),
    ("unconfirmed", "No hose is named.", (), "code"),
]


def judged(text, verdicts):
    return tuple(Claim(s.start, s.end, *v) for s, v in zip(claims_in(text), verdicts, strict=True))


@pytest.fixture
def sources(runtime, add_documents):
    folder = add_documents({"valve.txt": VALVE, "pump.txt": PUMP, "other.txt": "Other."})
    names = enumerate(("valve.txt", "pump.txt", "other.txt"), 1)
    return {n: runtime.library.document(str(folder / name)).passages[0] for n, name in names}


@pytest.fixture
def notes(runtime, sources):
    runtime.workspace.notes.save("N", TEXT, sources, judged(TEXT, VERDICTS))
    return runtime.workspace.notes


def verdicts(note):
    return [claim.verdict for claim in note.claims]


def edited(notes, old, new):
    text = notes.get("N").text
    notes.edit("N", text_digest(text), "N", text.replace(old, new))
    return notes.get("N")


def test_verdicts_and_their_evidence_outlive_a_renaming_and_a_backup(runtime, notes, tmp_path):
    notes.rename("N", "M")
    upkeep.back_up(runtime, tmp_path / "b.backup")
    notes.delete("M")
    assert not runtime.app_db.rows("SELECT * FROM note_claims")
    upkeep.restore(runtime, tmp_path / "b.backup")
    assert notes.get("M").claims == judged(TEXT, VERDICTS)
    assert list(notes.get("M").citations) == [1, 2]


def test_replacing_the_text_leaves_no_old_verdict(notes, sources):
    notes.save("N", "The valve opens at 8 bar [1].", sources)
    assert verdicts(notes.get("N")) == ["unchecked"]


@pytest.mark.parametrize("suffix", ["md", "docx"])
def test_an_export_has_the_tally_each_verdict_and_its_grounds(notes, cli, tmp_path, suffix):
    file = tmp_path / f"n.{suffix}"
    assert cli("notes", "export", "N", file).status == 0
    if suffix == "md":
        shown = file.read_text("utf-8").replace("**", "")
    else:
        document = docx.Document(file)
        cells = document.tables[0].rows[1].cells
        notes = re.findall(
            r"source (\d)", zipfile.ZipFile(file).read("word/footnotes.xml").decode()
        )
        for mark, number in zip(
            document.element.xpath("//w:footnoteReference"), notes, strict=True
        ):
            mark.getparent().text = f" [{number}]"
        shown = "\n".join(each.text for each in [*document.paragraphs, *cells])
    assert shown.index("1 supported, 1 contradicted, 1 unconfirmed, 1 not") < shown.index("valve")
    for words in (
        "9 bar [1] (contradicted).",
        "blue (supported by [2], matched by Strongroom).",
        "rise (not checked).",
        "red [1] (unconfirmed)",
        "“The valve opens at 9 bar.” It says 7 bar.",
        "“opens at 7 bar” — [1]",
        "“Hose · red” No hose is named.",
    ):
        assert words in shown


def test_a_reason_and_its_evidence_stay_text():
    awkward = "1. <img src=x> ![a](b) **bold**\n# head"
    claim = Claim(0, 4, "contradicted", awkward, (Evidence(0, awkward),))
    html = MarkdownIt().render(to_markdown(Report("T", "泵是红。阀门", {}, claims=[claim]), ""))
    assert html.count("1. &lt;img src=x&gt; ![a](b) **bold** # head") == 2
    assert "<strong>(contradicted)</strong>" in html


def test_support_from_a_changed_document_is_taken_back(notes, cli, add_documents, tmp_path):
    add_documents({"pump.txt": "The pump is painted green."})
    cli("notes", "export", "N", tmp_path / "n.md")
    exported = (tmp_path / "n.md").read_text("utf-8")
    assert "(supported" not in exported and "1 supported" not in exported
    assert "blue (not checked; the document has changed since)." in exported


def test_own_words_are_quietly_not_checked(runtime, cli, tmp_path):
    runtime.workspace.notes.save("Mine", "Call Ann on 4 May. Buy 3 hoses.")
    assert verdicts(runtime.workspace.notes.check("Mine")) == ["unchecked"] * 2
    cli("notes", "export", "Mine", tmp_path / "n.md")
    assert (tmp_path / "n.md").read_text("utf-8").count("not checked") == 1


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("9 bar", "8 bar", "unchecked supported unchecked unconfirmed"),
        (
            "The valve",
            "Hello.\n\nThe valve",
            "unchecked contradicted supported unchecked unconfirmed",
        ),
        ("bar [1]", "bar [2]", "unchecked unchecked unchecked unconfirmed"),
        ("Colour", "Former colour", "contradicted supported unchecked unchecked"),
        ("The valve", "# Untrue\n\nThe valve", "unchecked unchecked unchecked unchecked"),
    ],
)
def test_an_edit_keeps_only_the_verdicts_that_it_cannot_affect(notes, old, new, expected):
    note = edited(notes, old, new)
    assert verdicts(note) == expected.split()
    assert [(c.start, c.end) for c in note.claims] == [
        (each.start, each.end) for each in claims_in(note.text)
    ]


PIECES = st.lists(
    st.sampled_from(
        ["It is red [1]. ", "A is 3. ", "\n\n", "\n- ", "# H\n", "| a |\n|-|-|\n", "```"]
    ),
    max_size=10,
).map("".join)


@given(PIECES, PIECES)
def test_a_verdict_never_moves_to_other_words(old, new):
    claims = [Claim(s.start, s.end, "supported", old[s.start : s.end]) for s in claims_in(old)]
    assert carried_over(old, claims, old, {}) == claims
    for claim in carried_over(old, claims, new, {}):
        assert claim.verdict == "unchecked" or claim.reason == new[claim.start : claim.end]


def test_changing_what_a_pronoun_stands_for_takes_its_verdict(notes, sources):
    text = "The pump is new [2]. It is blue [2]."
    notes.save("N", text, sources, judged(text, [("supported", "Yes.")] * 2))
    assert verdicts(edited(notes, "pump", "valve")) == ["unchecked"] * 2


def test_checking_settles_what_awaits_it_and_leaves_other_verdicts(notes):
    edited(notes, "9 bar", "7 bar")
    stopped = CancelToken()
    stopped.cancel()
    assert verdicts(notes.check("N", stopped))[0] == "unchecked"
    first, second, *_ = notes.check("N").claims
    assert (first.verdict, second.reason) == ("supported", "Word for word.")


def test_a_check_that_an_edit_overtook_is_dropped(runtime, notes, monkeypatch):
    edited(notes, "9 bar", "7 bar")
    check = runtime.verifier.check_sentence

    def check_while_editing(*arguments):
        edited(notes, "7 bar", "8 bar")
        return check(*arguments)

    monkeypatch.setattr(runtime.verifier, "check_sentence", check_while_editing)
    assert verdicts(notes.check("N"))[0] == "unchecked"


def turn_of(answer, sources, claims, stop="answered"):
    turn = Turn("s", Question("Why?"), {})
    turn.add(
        ToolResult("", "search", "", tuple(NumberedPassage(*each) for each in sources.items()))
    )
    turn.add(TurnResult(stop, answer, claims=claims))
    return turn


def test_a_saved_answer_keeps_its_verdicts_and_replaces_no_note(runtime, sources):
    notes, turn = runtime.workspace.notes, turn_of(TEXT, sources, judged(TEXT, VERDICTS))
    note = notes.get(notes.save_answer(turn, " Valve "))
    assert (note.text, note.claims, list(note.citations)) == (TEXT, turn.claims, [1, 2])
    with pytest.raises(StrongroomError, match="already a note"):
        notes.save_answer(turn, "valve")


def test_a_saved_answer_holds_no_secret_and_says_that_it_was_cut(runtime, paths):
    secret = "Tr0ub4dor&3x"
    passage = Passage("/a.txt", "a", "", None, f"The password: {secret} opens it.", 0, 36, "d")
    answer = f"Use {secret} there [1]. It is long [1]."
    claims = judged(answer, [("supported", f"It has {secret}", (Evidence(1, secret),)), ()])
    runtime.workspace.notes.save_answer(turn_of(answer, {1: passage}, claims, "cut_short"), "N")
    note = runtime.workspace.notes.get("N")
    assert [note.text[c.start : c.end] for c in note.claims] == [
        "Use [redacted] there [1].",
        "It is long [1].",
    ]
    assert note.text.endswith("not finished.*")
    assert not any(b"Tr0ub4dor" in file.read_bytes() for file in paths.home.glob("app.db*"))


def test_a_calculation_is_kept_as_evidence_and_is_no_document(runtime):
    result = Passage("", "Calculation", "", None, "2 + 2 = 4", 0, 9, "")
    claims = [Claim(0, 12, "supported", "Worked out.", (Evidence(1, "2 + 2 = 4"),))]
    runtime.workspace.notes.save("N", "It is 4 [1].", {1: result}, claims)
    report = runtime.workspace.checked_report(runtime.workspace.note_report("N"))
    assert "(supported)" in to_markdown(report, "") and "``" not in to_markdown(report, "")
    assert runtime.documents.count() == 0


def test_a_cell_is_not_supported_for_what_its_column_asks_later(runtime, sources):
    tables, valve = runtime.workspace.tables, sources[1]
    opening, part = Column("pressure", "number", "Where it opens"), Column("part")
    tables.create("T", [opening, part])
    cell = Cell("7", evidence=valve, quote=VALVE, verdict="supported", reason="It says so.")
    tables.put_rows("T", valve.path, [{"pressure": cell, "part": cell}])
    tables.ensure("T", [Column("Pressure", "number", "Where it bursts"), part])
    [row] = tables.get("T").rows
    assert (row.checks, row.cell(opening).value) == ("supported: part; not checked: pressure", "7")
