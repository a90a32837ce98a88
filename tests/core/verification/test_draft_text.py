"""A draft gives the same claims however it was saved or typed."""

import io
import textwrap

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strongroom_core.base.errors import RefusedError, StrongroomError
from strongroom_core.verification.drafts.draft import MAX_CHARS, pasted
from strongroom_core.verification.drafts.markdown import draft_claims
from strongroom_core.verification.drafts.subjects import contexts
from support.files import make_docx, make_eml, make_pdf

SENTENCES = [
    "The relief valve of the Harbour Street pump opens at 12 bar and was last tested in May.",
    "Northwind Services replaced the impeller for $4,200 after the second inspection.",
    "It runs again.",
]
PROSE = " ".join(SENTENCES)
WRAPPED = textwrap.fill(PROSE, 44)


def said(draft):
    return [claim.text for claim in draft_claims(draft.text)]


@pytest.fixture
def read(runtime, tmp_path):
    def written(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return runtime.drafts.read(tmp_path / name)

    return written


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", f"Pump report\r\n\r\n{WRAPPED}".replace("\n", "\r\n").encode("utf-16")),
        ("a.md", f"---\ntitle: Pumps\n---\nPumps\n=====\n\n{WRAPPED}\n"),
        ("a.html", f"<h1>Pumps</h1><p>{WRAPPED}</p>"),
        ("a.eml", make_eml("Pumps", f"Hi Ann,\n\n{WRAPPED}\n", [("b.txt", b"Not the draft.")])),
        ("a.docx", make_docx("# Pumps", PROSE)),
        ("a.pdf", make_pdf(f"Pump report\n{WRAPPED}")),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 9 else "",
)
def test_each_format_gives_whole_sentences_and_no_heading(read, name, content):
    assert said(read(name, content)) == SENTENCES


def test_a_sentence_runs_on_past_a_page_number_and_a_running_title(read):
    lines = WRAPPED.split("\n")
    pages = [
        "\n".join(["Site memo", *part, f"Page {n} of 2"])
        for n, part in enumerate([lines[:1], lines[1:]], 1)
    ]
    assert said(read("a.pdf", make_pdf(*pages))) == SENTENCES


@given(st.integers(36, 120))
def test_wrapping_moves_no_offset(width):
    text = textwrap.fill(PROSE, width)
    claims = draft_claims(pasted(text).text)
    assert [text[c.start : c.end].replace("\n", " ") for c in claims] == SENTENCES


def test_points_without_full_stops_stay_apart():
    points = ["The Harbour Street pump opens at 12 bar", "The Mill Lane pump opens at 9 bar"]
    for mark in ("", "- ", "• ", "1. "):
        assert said(pasted("\n".join(mark + point for point in points))) == points


def test_a_marking_is_no_claim_and_a_bold_sentence_ends():
    text = "**It runs.** It leaks.\n\nOFFICIAL-SENSITIVE"
    assert said(pasted(text)) == ["It runs.", "It leaks."]


def test_a_claim_knows_the_names_and_the_sentence_that_it_may_point_to():
    text = "# Contoso\n\n## Staff\n\nAnn Lee left. That was sad.\n- It grew."
    _, second, item = contexts(text, draft_claims(text))
    assert (second.names, second.antecedent) == (["Ann Lee", "Staff", "Contoso"], "Ann Lee left.")
    assert (item.names, item.antecedent) == (["Staff", "Contoso"], "")


@given(st.lists(st.sampled_from([*"a B 1 . | # * [ ] ( ) > - : ` “".split(), " ", "\n", "\t"])))
def test_the_claims_of_any_text_lie_in_order_inside_it(pieces):
    text = pasted("".join(pieces)).text
    claims = draft_claims(text)
    edges = [0, *(edge for claim in claims for edge in (claim.start, claim.end)), len(text)]
    assert edges == sorted(edges) and len(list(contexts(text, claims))) == len(claims)


def test_a_lone_short_line_is_checked():
    assert said(pasted("The pump failed")) == ["The pump failed"]


def test_rows_pasted_from_a_spreadsheet_keep_their_columns():
    [north, south] = draft_claims(pasted("Pump\t2024\nNorth\t12 bar\nSouth\t9 bar").text)
    assert north.cells == [("Pump", "North"), ("2024", "12 bar")] and south.cells[1][1] == "9 bar"


def test_a_table_with_no_header_loses_no_row():
    assert len(draft_claims(pasted("North\t12 bar\nSouth\t9 bar").text)) == 2


def test_its_own_references_and_links_are_neither_citations_nor_figures():
    claims = draft_claims(pasted("It opens [3]. See [the log](http://a.example/7) for it.").text)
    assert [(c.text, c.cites) for c in claims] == [("It opens.", []), ("See the log for it.", [])]


def test_a_word_file_keeps_its_structure_and_leaves_out_comments_and_margins(read):
    document = docx.Document()
    document.add_heading("Pumps", 0)
    paragraph = document.add_paragraph("# 1 pump runs.")
    document.add_comment(paragraph.runs, "Please reword this.", "Reviewer")
    document.add_paragraph("Valve replaced", "List Bullet")
    document.add_paragraph("Seal replaced", "List Number")
    for cell, text in zip(
        document.add_table(2, 2)._cells, "Pump Bar North 12".split(), strict=True
    ):
        cell.text = text
    document.sections[0].header.paragraphs[0].text = "Internal use only."
    document.save(content := io.BytesIO())
    assert read("a.docx", content.getvalue()).text.split("\n\n") == [
        "# Pumps",
        "\\# 1 pump runs.",
        "- Valve replaced",
        "1. Seal replaced",
        "| Pump | Bar |\n| --- | --- |\n| North | 12 |",
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("a.txt", b" \n", "no text"), ("a.docx", make_docx("Text.")[:200], "cut off")],
    ids=["empty", "damaged"],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(read, name, content, cause):
    with pytest.raises(StrongroomError, match=cause):
        read(name, content)


def test_a_draft_past_the_limit_is_refused(read):
    for take in (pasted, lambda text: read("a.txt", text)):
        with pytest.raises(RefusedError if take is pasted else StrongroomError, match="1,000,000"):
            take("x" * (MAX_CHARS + 1))


def test_the_policy_on_folders_holds_for_drafts(paths, tmp_path, cli):
    (tmp_path / "policy.toml").write_text(f"[library]\nallowed_folders = ['{tmp_path / 'in'}']")
    (tmp_path / "a.txt").write_text(PROSE)
    done = cli("check", tmp_path / "a.txt")
    assert done.status == 1 and "allowed_folders" in done.err
