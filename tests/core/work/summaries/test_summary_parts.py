"""What a request selects, where parts end, and which passages a sentence cites."""

import pytest

from strongroom_core.work.summaries.citations import SourceFinder
from strongroom_core.work.summaries.notes import notes_in
from strongroom_core.work.summaries.parts import ShownPassage, split
from strongroom_core.work.summaries.selection import select
from strongroom_core.work.summaries.wishes import Wishes
from support.files import make_pdf
from support.summaries import FILLER

MANUAL = (
    "# Manual\n\nWelcome.\n\n## 1. Safety\n\nWear gloves.\n\n### 1.1 Fire\n\nRun.\n\n"
    "## 2. Relief valves\n\nTest monthly.\n\n## 3. Bearings\n\nGrease them.\n"
)
TERMS = (
    "2. Goods\n\n3. Payment\n\nPay by:\n\n1. Cash\n\n2. Any card\n\n"
    "Late is extra.\n\n4. English law\n"
)
FILING = make_pdf(
    "Contents\nItem 1. Business 2\nItem 1A. Risk Factors 2\nItem 2. Properties 4",
    "Item 1. Business\nWe make pumps.\nItem 1A. Risk Factors\nSeals may fail. See",
    "Item 2 of this report for more.\nFloods may come.",
    "Item 2.Properties\nWe own a shed.",
)


@pytest.fixture
def document(runtime, add_documents):
    def document(name, content):
        return runtime.library.document(str(add_documents({name: content}) / name))

    return document


@pytest.mark.parametrize(
    ("name", "wanted", "held", "left_out"),
    [
        ("a.md", "section 1 of a.md", ["gloves", "Run"], ["Welcome", "monthly"]),
        ("a.md", "sections 2-3", ["monthly", "Grease"], ["Run"]),
        ("a.md", "the relief valve section", ["monthly"], ["Run", "Grease"]),
        ("a.md", "the chapter on fire in a.md", ["Run"], ["gloves", "monthly"]),
        ("a.pdf", "Item 1A", ["Seals", "Floods"], ["pumps", "shed", "Contents"]),
        ("a.pdf", "the risk factors section of a.pdf", ["Seals", "Floods"], ["pumps", "shed"]),
        ("a.pdf", "pp. 1, 3 to 4", ["Contents", "Floods", "shed"], ["pumps"]),
        ("a.pdf", "the last page", ["shed"], ["Floods"]),
        ("a.pdf", "a.pdf on one page 3 bullets", ["Contents", "shed"], []),
        ("a.txt", "clause 3", ["Pay", "card", "Late"], ["Goods", "English"]),
        ("page 2.pdf", "page 2.pdf", ["Contents", "shed"], []),
    ],
)
def test_a_request_selects_its_pages_or_section(document, name, wanted, held, left_out):
    stored = document(name, {"md": MANUAL, "txt": TERMS, "pdf": FILING}[name.partition(".")[2]])
    passages = select(stored, f"Summarise {wanted}").passages
    text = " ".join(passage.text for passage in passages)
    assert [word for word in held + left_out if word in text] == held
    assert all(stored.text[each.start : each.end] == each.text for each in passages)


def test_a_section_that_is_not_there_means_all_of_it_and_says_so(document):
    stored = document("a.md", MANUAL)
    selection = select(stored, "Summarise section 9")
    assert selection.passages == stored.passages and "“section 9”" in selection.remark


def test_a_part_ends_before_the_highest_heading_near_its_limit(document):
    headings = ["# A", "## A1", "## A2", "## A3", "# B", "## B1", "## B2", "## B3"]
    stored = document("a.md", "".join(f"{each}\n\n{FILLER * 8}\n\n" for each in headings))
    shown = [ShownPassage.of(n, passage) for n, passage in enumerate(stored.passages, 1)]
    parts = list(split(shown, sum(each.tokens for each in shown[:6])))
    assert [part.passages[0].section for part in parts] == ["A", "B"]
    assert [each for part in parts for each in part.shown] == shown


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ("Please summarise the pump manual, in German", (False, False, False, 0)),
        ("Sum up pump-manual.md in 3 short bullets", (False, True, False, 3)),
        ("Summarise the risks in the pump manual", (True, False, False, 0)),
        ("List every deadline in the pump manual", (True, True, True, 0)),
        ("List the five key points of the pump manual", (True, True, False, 5)),
    ],
)
def test_wishes_are_read_from_the_request(document, request_, expected):
    wishes = Wishes.of_request(request_, [document("pump-manual.md", MANUAL)], "")
    assert (wishes.has_focus, wishes.has_form, wishes.is_list, wishes.bullets) == expected


SOURCES = {
    4: "Revenue rose to $1,250 million, led by pumps.",
    5: "The board named Ada Okafor as chair.",
    6: "Staff numbered 3,400 at the end of the year.",
}


@pytest.mark.parametrize(
    ("written", "cited"),
    [
        ("Ada Okafor is the new chair.", "Ada Okafor is the new chair [5]."),
        ("Ada Okafor is the new chair. [4], [6]", "Ada Okafor is the new chair [5]."),
        ("- [9] Ada Okafor is chair ([2]).", "- Ada Okafor is chair [5]."),
        ("[9] Ada Okafor is chair.", "Ada Okafor is chair [5]."),
        ("Revenue was 1,250 with 3,400 staff [4].", "Revenue was 1,250 with 3,400 staff [4][6]."),
        ("Der Umsatz stieg auf 1.250 Mio [6].", "Der Umsatz stieg auf 1.250 Mio [4]."),
        ("Es gibt eine neue Vorsitzende [5].", "Es gibt eine neue Vorsitzende [5]."),
        ("Zebras migrate [9].", "Zebras migrate."),
        ("Key facts:\n- Okafor is chair [2019].", "Key facts:\n- Okafor is chair [2019] [5]."),
    ],
)
def test_code_puts_the_right_numbers_on_a_sentence(written, cited):
    assert SourceFinder(SOURCES).cited(written) == cited


def test_notes_leave_out_what_states_nothing():
    reply = (
        "Okay, let me read this part.\nHere are the notes:\n1. Sales rose [4].\n"
        "- **Pumps:**\n  - Output fell [5].\n- None.\n- The passages do not mention risks."
    )
    assert notes_in(reply) == ["Sales rose [4].", "Pumps: Output fell [5]."]
