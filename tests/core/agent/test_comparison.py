"""What counts as a difference between two documents, and how it is put into words."""

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from strongroom_core.agent.comparison.alignment import patience_diff
from strongroom_core.agent.comparison.differences import Comparer
from strongroom_core.agent.comparison.listing import entry, report
from strongroom_core.agent.comparison.ranking import ranked
from strongroom_core.agent.comparison.request import read_request
from strongroom_core.agent.comparison.subject import Selection
from strongroom_core.agent.comparison.wording import caveats, changed_values, ignored_changes
from strongroom_core.base.errors import StrongroomError
from strongroom_core.library.readers.document import Block
from strongroom_core.library.store.documents import StoredDocument
from support.files import make_docx, make_pdf, make_xlsx

CLAUSES = {
    "Scope": "This agreement covers the supply of pumps to the northern depot.",
    "Payment": "The customer shall pay each invoice within 30 days of its date.",
    "Delivery": "The supplier delivers to the gate and unloads at its own risk.",
    "Termination": "Either party may end this agreement if clause {Payment} is broken.",
}
AUDIT = {"Audit": "An auditor inspects the books of the depot every spring."}


def contract(clauses, heading="## {number}. {title}"):
    numbers = {title: number for number, title in enumerate(clauses, 1)}
    return "\n\n".join(
        f"{heading.format(number=numbers[title], title=title)}\n\n{text.format(**numbers)}"
        for title, text in clauses.items()
    )


@pytest.fixture
def comparer(runtime, add_documents):
    def read(old, new, suffixes=("md", "md")):
        names = f"old.{suffixes[0]}", f"new.{suffixes[1]}"
        folder = add_documents(dict(zip(names, (old, new), strict=True)))
        return Comparer(*(runtime.library.document(str(folder / name)) for name in names))

    return read


def lines(comparison):
    return [entry(comparison, each, 500).text for each in comparison.differences]


def values(comparison):
    return [value for each in comparison.differences for value in changed_values(each)]


@pytest.mark.parametrize(
    ("heading", "suffix"),
    [
        ("## {number}. {title}", "md"),
        ("## {number} {title}", "md"),
        ("{number}. {title}", "txt"),
        ("{number} {title}", "txt"),
        ("Clause {number}: {title}", "txt"),
        ("ARTICLE {number}\n\n{title}", "txt"),
    ],
)
def test_renumbering_and_the_references_that_follow_it_are_counted(comparer, heading, suffix):
    old, new = contract(CLAUSES, heading), contract(AUDIT | CLAUSES, heading)
    comparison = comparer(old, new, (suffix, suffix)).compare()
    assert [each.change for each in comparison.differences] == ["added"]
    assert ignored_changes(comparison) == (
        "Ignored: 4 renumbered clauses, headings or items; 1 cross-reference that follows."
    )


def test_a_reference_that_now_points_elsewhere_is_a_difference(comparer):
    new = contract(AUDIT | CLAUSES).replace("clause 3", "clause 4")
    assert values(comparer(contract(CLAUSES), new).compare()) == ["was 2, now 4"]


@pytest.mark.parametrize(
    ("sentence", "is_difference"),
    [
        ("Use set point {} bar.", True),
        ("You will see {} lights.", True),
        ("Obey clause {} of the Master Agreement.", True),
        ("Obey clause {} of the lease.", True),
        ("Obey ISO 9001 clause {}.", True),
        ("Obey Article {} GDPR.", True),
        ("Obey clause {} of this agreement.", False),
        ("For the fee see {} above.", False),
        ("Interest under clause {} applies.", False),
    ],
)
def test_only_a_reference_into_this_document_follows_renumbering(comparer, sentence, is_difference):
    old = f"{contract(CLAUSES)} {sentence.format(2)}"
    new = f"{contract(AUDIT | CLAUSES)} {sentence.format(3)}"
    assert bool(values(comparer(old, new).compare())) == is_difference


@pytest.mark.parametrize(("clause", "is_difference"), [(1, True), (2, False)])
def test_a_reference_to_a_letter_follows_only_its_own_clause(comparer, clause, is_difference):
    text = (
        "1. Fees\n\n(a) Rent is due monthly.\n(b) Power is due yearly.\n\n2. Ending\n\n{}"
        "({}) Notice is given in writing.\n({}) Keys are returned.\n\nMind clause {}({})."
    )
    old = text.format("", "a", "b", clause, "a")
    new = text.format("(a) A survey is made first.\n", "b", "c", clause, "b")
    assert bool(values(comparer(old, new, ("txt", "txt")).compare())) == is_difference


@pytest.mark.parametrize(("line", "suffix"), [("- Section {}\n", "md"), ("Section {}\n", "txt")])
def test_a_list_of_references_is_not_renumbering(comparer, line, suffix):
    old, new = ("These survive:\n\n" + line.format(n) + line.format(n + 1) for n in (3, 4))
    said = lines(comparer(old, new, (suffix, suffix)).compare())
    assert said == ["removed “Section 3”", "added “Section 5”"]


def test_an_item_that_crosses_a_heading_is_what_moved(comparer):
    text = "# Allowed\n\n- Taxis\n{}\n# Forbidden\n\n{}- Wine\n"
    item = "- First class rail travel on any route\n"
    comparison = comparer(text.format(item, ""), text.format("", item)).compare()
    [moved] = (entry(comparison, each, 500) for each in comparison.differences)
    assert (moved.place, moved.text) == ("Forbidden", f"moved here from Allowed: “{item[2:-1]}”")


def test_a_row_is_known_by_several_cells(comparer):
    old = "Site,Month,Qty\nYork,Jan,4\nYork,Feb,5\nHull,Feb,7\n"
    new = "Site,Month,Qty\nYork,Feb,4\nYork,Mar,5\nHull,Feb,7\n"
    assert values(comparer(old, new, ("csv", "csv")).compare()) == ["Qty was 5, now 4"]


def test_a_spreadsheets_column_of_clauses_is_data(comparer):
    old, new = (f"Section,Owner\n{n}.1,Ann\n{n}.2,Bob\n" for n in (3, 4))
    assert len(values(comparer(old, new, ("csv", "csv")).compare())) == 2


def test_lettered_and_dotted_lists_are_renumbered(comparer):
    items = ["Close the inlet valve;", "Drain the casing;", "Remove the cover."]

    def text(items, labels):
        return "Do this:\n" + "\n".join(map(" ".join, zip(labels, items, strict=False)))

    for labels in (
        ["(a)", "(b)", "(c)", "(d)"],
        ["4.1", "4.2", "4.3", "4.4"],
        "i. ii. iii. iv.".split(),
    ):
        old, new = text(items, labels), text(["Wear gloves;", *items], labels)
        comparison = comparer(old, new, ("txt", "txt")).compare()
        assert lines(comparison) == [f"added “{labels[0]} Wear gloves;”"]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("30 days is the notice.", "45 days is the notice.", "was 30 days, now 45 days"),
        ("7.5 bar opens it.", "7.6 bar opens it.", "was 7.5 bar, now 7.6 bar"),
        ("1.1 Million paid.\n\n1.2 Million due.", "1.1 Million paid.\n\n1.3 Million due.", "1.3"),
        ("2 Pumps\n\n3 Valves", "3 Pumps\n\n4 Valves", "was 2, now 3"),
        ("1 Pump\n\n2 Valves\n\n3 Hoses", "1 Pump\n\n2 Valves\n\n8 Hoses", "was 3, now 8"),
        ("3. März 2025 ist Frist.", "4. März 2025 ist Frist.", "now 4. März 2025"),
        ("Due by 1 March 2025.", "Due by 1 April 2025.", "was 1 March 2025, now 1 April 2025"),
        ("Pay within\n30. Then stop.", "Pay within\n31. Then stop.", "was 30, now 31"),
        ("It costs $1,200 a year.", "It costs $1,500 a year.", "was $1,200, now $1,500"),
        ("(1) 40 50\n\n(2) 60 70", "(2) 40 50\n\n(3) 60 70", "(3)"),
        ("Wait for 30 days.", "Wait for 30 months.", "was 30 days, now 30 months"),
        ("Schedule 40 Pipe is used.", "Schedule 80 Pipe is used.", "was 40, now 80"),
        ("It is 5 degrees.", "It is -5 degrees.", "-5 degrees"),
        ("The area is 10² m.", "The area is 102 m.", "102"),
        ("You shall enter.", "You shall not enter.", "was “shall enter”, now “shall not enter”"),
        ("The limit is 5 mW.", "The limit is 5 MW.", "was 5 mW, now 5 MW"),
        ("付款期限为30天。", "付款期限为45天。", "45"),
    ],
)
def test_a_changed_value_is_never_taken_for_numbering(comparer, old, new, said):
    comparison = comparer(f"Terms follow.\n\n{old}", f"Terms follow.\n\n{new}", ("txt", "txt"))
    assert said in "; ".join(values(comparison.compare()))


@pytest.mark.parametrize("suffix", ["html", "md"])
def test_an_exponent_is_not_a_digit(comparer, suffix):
    old, new = (f"<p>The dose is 10{end} units.</p>" for end in ("<sup>3</sup>", "3"))
    assert values(comparer(old, new, (suffix, suffix)).compare()) == ["was 10³, now 103 units"]


def test_figures_that_two_sections_swap_have_changed(comparer):
    fee = "The fee for this plan is {} a month."
    text = f"# Basic\n\n{fee}\n\n# Gold\n\n{fee}"
    comparison = comparer(text.format("$10", "$20"), text.format("$20", "$10")).compare()
    assert values(comparison) == ["was $10, now $20", "was $20, now $10"]


def test_a_moved_section_is_one_move_and_its_edit_is_still_found(comparer):
    order = ("Scope", "Delivery", "Termination", "Payment")
    new = contract({title: CLAUSES[title] for title in order})
    assert [each.change for each in comparer(contract(CLAUSES), new).compare().differences] == [
        "moved"
    ]
    edited = comparer(contract(CLAUSES), new.replace("30 days", "45 days")).compare()
    assert {each.change for each in edited.differences} == {"moved"}
    assert values(edited) == ["was 30 days, now 45 days"]


def printed(text, width, lines_a_page, header):
    """A PDF with a table of contents, a running header and page numbers."""
    body = [line for part in text.split("\n\n") for line in textwrap.wrap(part, width)]
    pages = [body[at : at + lines_a_page] for at in range(0, len(body), lines_a_page)]
    contents = [
        f"{line} ..... {number}"
        for number, page in enumerate(pages, 2)
        for line in page
        if line[0].isdigit() and line[1] == "."
    ]
    return make_pdf(
        *(
            "\n".join([header, *page, f"Page {number} of {len(pages) + 1}"])
            for number, page in enumerate([["Contents", *contents], *pages], 1)
        )
    )


def test_pagination_is_ignored_but_a_changed_header_is_told(comparer):
    old = printed(contract(CLAUSES, "{number}. {title}"), 40, 4, "Depot terms, issue 1")
    text = contract(AUDIT | CLAUSES, "{number}. {title}").replace("30 days", "45 days")
    comparison = comparer(
        old, printed(text, 28, 5, "Depot terms, issue 2"), ("pdf", "pdf")
    ).compare()
    assert [each.change for each in comparison.differences] == ["added", "changed"]
    assert values(comparison) == ["was 30 days, now 45 days"]
    assert {"page number", "running", "contents", "layout"} <= comparison.ignored.keys()
    assert "was “Depot terms, issue 1”, now “Depot terms, issue 2”" in " ".join(caveats(comparison))


def test_a_word_file_is_compared_with_its_pdf(comparer):
    word = make_docx(*contract(CLAUSES).split("\n\n"), [["Part", "Price"], ["Seal", 12]])
    text = contract(CLAUSES, "{number}. {title}") + "\n\nPart Price\n\nSeal 14"
    both = comparer(word, printed(text, 36, 4, "Depot terms"), ("docx", "pdf"))
    assert values(both.compare()) == ["was 12, now 14"]
    assert not both.compare(Selection(pages="2"), Selection(pages="2")).differences


def test_spreadsheets_are_compared_by_row_and_column(comparer):
    header = ["Part", "Debit", "Credit"]
    old = [header, ["Seal", 12, None], ["Valve", 40, None], ["Hose", 7, 1], ["Cap", 3, 2]]
    new = [header, ["Seal", None, 12], ["Hose", 9, 1], ["Cap", 3, 2], ["Belt", 5, 5]]
    comparison = comparer(make_xlsx({"S": old}), make_xlsx({"S": new}), ("xlsx", "xlsx")).compare()
    assert lines(comparison) == [
        "Debit was 12, now empty; Credit was empty, now 12, in “Seal | | 12”",
        "removed “Valve | 40”",
        "Debit was 7, now 9, in “Hose | 9 | 1”",
        "added “Belt | 5 | 5”",
    ]


def test_a_row_counter_is_numbering_and_a_quantity_is_not(comparer):
    rows = "{},Part\n1,Seal\n2,Hose\n3,Cap\n", "{},Part\n1,Belt\n2,Seal\n3,Hose\n4,Cap\n"
    counted = comparer(*(each.format("No.") for each in rows), ("csv", "csv")).compare()
    assert lines(counted) == ["added “1 | Belt”"]
    stocked = comparer(*(each.format("Stock") for each in rows), ("csv", "csv")).compare()
    assert len(stocked.differences) == 4


def test_a_section_is_followed_to_its_new_number_and_the_rest_is_counted(comparer):
    both = comparer(contract(CLAUSES), contract(AUDIT | CLAUSES).replace("30 days", "45 days"))
    for name in ("payment", "2", "section 2", "2. Payment"):
        comparison = both.compare(Selection(name), Selection(name))
        assert (comparison.old.part, comparison.new.part) == ("2. Payment", "3. Payment")
        assert (values(comparison), comparison.elsewhere) == (["was 30 days, now 45 days"], 1)
    only_new = both.compare(Selection("audit"), Selection("audit"))
    assert (only_new.old.part, len(only_new.differences)) == ("no such section", 1)
    assert (
        both.compare(Selection("3-4"), Selection("3-4")).new.part == "4. Delivery, 5. Termination"
    )


def test_each_side_can_have_its_own_pages(comparer):
    pages = ["The valve opens at 7 bar.", "Soup is served at noon."]
    new = make_pdf("A new preface.", pages[1], pages[0].replace("7", "8"))
    both = comparer(make_pdf(*pages), new, ("pdf", "pdf"))
    assert lines(both.compare(Selection(pages="1"), Selection(pages="3"))) == [
        "was 7 bar, now 8 bar, in “The valve opens at 8 bar.”"
    ]
    for wrong, why in (("9", "ends at page 2"), ("3-1", "Write pages"), ("x", "Write pages")):
        with pytest.raises(StrongroomError, match=why):
            both.compare(Selection(pages=wrong), Selection(pages=wrong))


@pytest.mark.parametrize(
    ("request_", "old", "new", "focus"),
    [
        ("What changed between old.md and new.md?", ("", ""), ("", ""), ()),
        ("Compare pages 3 to 5 of old.md and new.md", ("", "3 to 5"), ("", "3 to 5"), ()),
        ("Compare p. 4 of new.md with pp. 1-2 of old.md", ("", "1-2"), ("", "4"), ()),
        (
            "Diff section 2 of old.md and section 3 of new.md",
            ("section 2", ""),
            ("section 3", ""),
            (),
        ),
        ("Compare the payment section in both", ("Payment", ""), ("Payment", ""), ()),
        ("Any changes about invoices?", ("", ""), ("", ""), ("invoices",)),
        ("Any changes about payment?", ("", ""), ("", ""), ("payment",)),
        ("Compare them, ignoring section 3", ("", ""), ("", ""), ()),
        ("What changed apart from pages 1, 2 and the payment section?", ("", ""), ("", ""), ()),
        ("Diff section 2, not section 4.1", ("section 2", ""), ("section 2", ""), ()),
        ("Compare them. The part I want is invoices", ("", ""), ("", ""), ("invoices",)),
        ("Compare page 2 and page 5 of old.md and new.md", ("", "2, 5"), ("", "2, 5"), ()),
        ("Diff section 2 and section 4", *[("section 2, section 4", "")] * 2, ()),
    ],
)
def test_a_request_says_which_part(comparer, request_, old, new, focus):
    read = read_request(request_, comparer(contract(CLAUSES), contract(AUDIT | CLAUSES)))
    assert (read.old, read.new, read.focus) == (Selection(*old), Selection(*new), focus)


def test_how_to_answer_is_not_taken_for_a_section(comparer):
    text = "# Pumps\n\n## Overview\n\nIt is short.\n\n## Details\n\nIt is long."
    both = comparer(text, text)
    for words in ("Give me an overview of the changes", "Show the changes in detail"):
        assert not read_request(words, both).old
    assert read_request("What changed in the overview?", both).old == Selection("Overview")


def test_figures_and_negations_rank_above_wording(comparer):
    old = "We value our staff, always. The gate is painted green. Fees are refundable. Lift 10 kg."
    new = (
        "We value our staff always. The gate is painted blue. Fees are not refundable. Lift 20 kg."
    )
    comparison = comparer(old, new).compare()
    order = [each.new.written.split()[0] for each in ranked(comparison, comparison.differences)]
    assert order == ["Fees", "Lift", "The", "We"]


def test_the_report_marks_changed_words_and_keeps_markup_as_text(comparer):
    old, new = "Lift 10 kg, see [1] <b>.", "Lift 20 kg, see [1] <b>."
    markdown = report(comparer(old, new, ("txt", "txt")).compare()).markdown
    assert r"*new.txt:* Lift **20** kg, see \[1\] \<b\>." in markdown


def plain(text):
    blocks = [Block("paragraph", each) for each in text.split("\n\n")]
    return StoredDocument("/a.txt", "", "txt", "", "", 0, None, blocks, text, [], None)


WORDS = st.lists(
    st.sampled_from("Pay the fee. Stop not 30 7.5 $ days;\n \n\nNow".split(" ")), max_size=30
)


@given(WORDS, WORDS)
def test_texts_with_other_words_always_differ(old, new):
    texts = [" ".join(["Go", *words]) for words in (old, new)]
    comparison = Comparer(*map(plain, texts)).compare()
    assert bool(comparison.differences) == (texts[0].split() != texts[1].split())


@given(*[st.lists(st.integers(0, 150), min_size=101, max_size=200)] * 2)
def test_common_items_are_equal_and_in_order(old, new):
    pairs = patience_diff(old, new)
    assert all(old[i] == new[j] for i, j in pairs)
    for side in zip(*pairs, strict=True):
        assert list(side) == sorted(set(side))


def test_a_document_past_the_limit_is_refused():
    with pytest.raises(StrongroomError, match="over 50,000 sentences"):
        Comparer(plain("Go.\n\n" * 50_001 + "Go."), plain("Go."))
