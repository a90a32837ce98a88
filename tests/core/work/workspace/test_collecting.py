"""Highlights, quotations in notes, and cases."""

import re
import zipfile
from urllib.parse import unquote

import pytest

from strongroom_core.base.errors import RefusedError
from strongroom_core.library.excerpts import Excerpts
from strongroom_core.upkeep import rename_source
from strongroom_core.work.workspace.cases import CaseItem
from strongroom_core.work.workspace.highlights import LOST, quotation
from strongroom_core.work.workspace.verdicts import GONE
from support.files import make_docx, make_pdf

LEASE = "Rent is due within 30 days of the invoice.\n\nThe tenant may leave with 30 days of notice."


def span_in(document, words):
    start = document.text.rindex(words)
    return start, start + len(words)


@pytest.fixture
def highlights(runtime):
    return runtime.workspace.highlights


@pytest.fixture
def mark(runtime, highlights):
    def add(file, words):
        document = runtime.library.document(str(file))
        return highlights.add(document, span_in(document, words))

    return add


def now(highlights):
    [found] = highlights.placed(highlights.all())
    return found


@pytest.mark.parametrize(
    ("changed", "is_found"),
    [
        (f"A new opening.\n\n{LEASE}", True),
        (LEASE.replace("The tenant may leave", "Either party may end it"), True),
        (LEASE.replace("with 30 days", "with 60 days"), False),
        (LEASE.replace("with 30 days", "with 130 days"), False),
    ],
)
def test_a_highlight_finds_its_own_words_or_says_that_it_cannot(
    add_documents, highlights, mark, changed, is_found
):
    mark(add_documents({"a.txt": LEASE}) / "a.txt", "30 days")
    add_documents({"a.txt": changed})
    found = now(highlights)
    assert found.caveat == ("" if is_found else LOST)
    assert not is_found or found.passage.start == changed.rindex("30 days")


def test_a_highlight_outlives_a_move_a_rebuild_and_a_backup(
    runtime, add_documents, highlights, mark, cli, tmp_path
):
    folder = add_documents({"a.txt": LEASE})
    made = mark(folder / "a.txt", "may leave")
    assert mark(folder / "a.txt", "may leave").id == made.id
    highlights.edit(made.id, "Ask legal", ["Risk", " risk", ""])
    (folder / "a.txt").rename(folder / "b.txt")
    runtime.library.refresh()
    assert cli("backup", tmp_path / "b.backup").status == 0
    highlights.delete(made.id)
    assert cli("restore", tmp_path / "b.backup").status == cli("rebuild").status == 0
    [listed] = cli("highlights", "--json").json
    assert (listed["path"], listed["comment"], listed["tags"]) == (
        str(folder / "b.txt"),
        "Ask legal",
        ["Risk"],
    )
    assert not listed["caveat"] and (folder / "b.txt").read_text() == LEASE
    runtime.library.remove("docs")
    assert now(highlights).caveat == GONE


def test_a_highlight_is_searched_by_its_words_comment_and_tags(
    runtime, add_documents, highlights, mark
):
    made = mark(add_documents({"a.txt": LEASE}) / "a.txt", "may leave")
    highlights.edit(made.id, "Ask legal", ["exposure"])
    for query in ("legal", "exposure", "leave type:highlight"):
        [hit] = runtime.search.find(query, mode="keyword", with_notes=True).hits
        assert (hit.kind, hit.name) == ("highlight", "Highlight in a.txt")


def test_a_highlight_stores_no_secret_and_is_still_found(runtime, add_documents, highlights, mark):
    line = "The bastion login is root, password: Tr0ub4dor&3xyz for now."
    mark(add_documents({"a.txt": line}) / "a.txt", line)
    assert "Tr0ub4dor" not in str(runtime.app_db.rows("SELECT * FROM highlights"))
    assert not now(highlights).caveat


def test_a_number_is_quoted_with_its_row_and_header_and_checks_out(runtime, add_documents):
    rows = [["Item", "2023", "2024"], ["Seals", "120", "150"], ["Pumps", "4,100", "5,300"]]
    file = add_documents({"a.docx": make_docx("Sales [2] rose * fast.", rows)}) / "a.docx"
    document, notes = runtime.library.document(str(file)), runtime.workspace.notes
    for words in ("Sales [2] rose * fast.", "5,300"):
        span = Excerpts(document).widened(span_in(document, words))
        notes.cite("Brief", quotation(document, span, runtime.redactor))
    note = notes.check("Brief")
    assert note.text.split("\n") == [
        "> “Sales \\[2\\] rose \\* fast.” [1]",
        "",
        "| Item | 2023 | 2024 |",
        "| --- | --- | --- |",
        "| Pumps [2] | 4,100 | 5,300 |",
    ]
    assert [claim.verdict for claim in note.claims] == ["supported"] * 2


def test_a_selection_never_cuts_a_figure_and_is_supported_as_quoted(runtime, add_documents):
    file = (
        add_documents({"a.txt": "Revenues\n• O&M fees_due rose. They were $13.15\nbillion in all."})
        / "a.txt"
    )
    document = runtime.library.document(str(file))
    span = Excerpts(document).widened((3, document.text.index("5")))
    runtime.workspace.notes.cite("N", quotation(document, span, runtime.redactor))
    note = runtime.workspace.notes.check("N")
    assert note.text == "> “Revenues • O\\&M fees_due rose. They were $13.15 billion” [1]"
    assert [claim.verdict for claim in note.claims] == ["supported"]


def test_word_gets_a_real_footnote_for_each_citation(runtime, add_documents, mark, tmp_path):
    cited = mark(add_documents({"a.pdf": make_pdf("Cover", LEASE)}) / "a.pdf", "may leave").passage
    runtime.workspace.notes.save(
        "N",
        "One can leave [1]. See \\[1\\] and `a[1]`.\n\n| A | B |\n|-|-|\n| x | 1,200 [1] |",
        {1: cited},
    )
    runtime.workspace.export_report(runtime.workspace.note_report("N"), tmp_path / "n.docx")
    with zipfile.ZipFile(tmp_path / "n.docx") as word:
        body, notes = (word.read(f"word/{n}.xml").decode() for n in ("document", "footnotes"))
        assert "footnotes" in word.read("[Content_Types].xml").decode()
    assert re.findall(r'footnoteReference w:id="(\d)"', body) == ["1", "2"]
    assert notes.count("p. 2 (source 1)") == 2 and 'w:jc w:val="right"' in body


def test_a_case_follows_renames_and_deletions(runtime, add_documents):
    add_documents({"a.txt": LEASE})
    cases, notes = runtime.workspace.cases, runtime.workspace.notes
    case = cases.create("Lease", ["docs"])
    for name in ("One", "Two"):
        notes.save(name, "Text")
    cases.add(case, [CaseItem("note", name) for name in ("one", "Two", "Two", "Missing")])
    notes.rename("One", "First")
    notes.delete("Two")
    rename_source(runtime, "docs", "leases")
    assert (cases.items(case), cases.get("lease").sources) == ([("note", "First")], ("leases",))
    cases.delete(case)
    assert notes.find("First")


def test_an_exported_case_leads_to_each_cited_page(runtime, add_documents, mark, cli, tmp_path):
    runtime.config.set("banner.text", "OFFICIAL")
    secret = "The vault password: Tr0ub4dor&3xyz\nGate 3 is closed."
    folder = add_documents(
        {
            "a.pdf": make_pdf("Cover", LEASE, secret),
            "b.txt": "<script>Fee is 5</script>",
            "c.txt": "Old words",
        }
    )
    made = [
        mark(folder / "a.pdf", "may leave"),
        mark(folder / "b.txt", "Fee is 5"),
        mark(folder / "a.pdf", "Gate 3"),
        mark(folder / "c.txt", "Old"),
    ]
    notes, cases = runtime.workspace.notes, runtime.workspace.cases
    for each in made[:2]:
        notes.cite("Brief: a/b", each.passage)
    add_documents({"c.txt": "New text"})
    items = [
        CaseItem("note", "Brief: a/b"),
        *(CaseItem("highlight", str(each.id)) for each in made),
    ]
    cases.add(cases.create("Lease"), items)
    out = tmp_path / "out"
    assert cli("cases", "export", "Lease", out).status == 0
    pages = {file: file.read_text(encoding="utf-8") for file in out.rglob("*.html")}
    for file, page in pages.items():
        assert page.count("OFFICIAL") == 2 and "<script" not in page and "Tr0ub4dor" not in page
        assert all(
            (file.parent / unquote(a)).exists() for a in re.findall(r'(?:href|src)="(.*?)"', page)
        )
    everything = "".join(pages.values())
    assert "<mark>Fee is 5</mark>" in everything and "The document has changed since" in everything
    assert [file.name.partition("-")[2] for file in out.rglob("*.png")] == ["page-2.png"]
    assert cli("cases", "export", "Lease", out).status != 0
    with pytest.raises(RefusedError, match="your sources"):
        runtime.export_case(cases.get("Lease"), folder / "out")
