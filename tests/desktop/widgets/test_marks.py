import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QAccessible, QHelpEvent, QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip

from strongroom_core.base.documents.claims import Claim, Evidence
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.text.markdown_sentences import claims_in
from strongroom_desktop.widgets import theme
from strongroom_desktop.widgets.markdown import MarkdownView
from strongroom_desktop.widgets.marks import STYLES

TEXT = "It is old. The valve opens at 7.5 bar. It is <b>green</b>."
QUOTE = "The valve opens at 7.5 bar."
SOURCES = {
    1: Passage("/docs/pump.pdf", "0000320187-21", "", 30, TEXT, 100, 100 + len(TEXT), "d"),
    2: Passage("/docs/boiler.txt", "Boiler", "", None, "It boils.", 0, 9, "e"),
}
FOUND = (Evidence(1, QUOTE),)
SUPPORTED = ("supported", "It says so.", FOUND)
CONTRADICTED = ("contradicted", "It has another figure.", FOUND)
UNCONFIRMED = ("unconfirmed", "It is not there.")
MATCHED = (*SUPPORTED, "code", True)


@pytest.fixture
def view(themed_app, qtbot):
    view = MarkdownView("Answer")
    qtbot.addWidget(view)
    view.resize(600, 400)
    view.show()
    view.passages = []
    view.opened.connect(view.passages.append)
    return view


def show(view, text, *verdicts):
    spans = claims_in(text, SOURCES)
    claims = [Claim(s.start, s.end, *v) for s, v in zip(spans, verdicts, strict=True)]
    view.set_claims(text, claims, SOURCES)
    return words(view)


def words(view):
    shown = " ".join(re.sub("[\u2060\u2066\u2069]", "", view.toPlainText()).split())
    return shown.replace(" .", ".")


def point_of(view, face):
    cursor = view.document().find(face)
    cursor.setPosition(cursor.selectionEnd() - 1)
    return view.cursorRect(cursor).center() + QPoint(2, 0)


def click(view, face):
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=point_of(view, face))


def underlined(view):
    block, found = view.document().begin(), []
    while block.isValid():
        spans = [each for each in block.textFormats() if each.format.underlineStyle().value]
        found += [block.text()[each.start : each.start + each.length] for each in spans]
        block = block.next()
    return " ".join(" ".join(found).split())


def test_each_verdict_has_its_own_glyph_in_place_of_the_markers(view):
    text = "It opens [1]. It is **very** shut [1]. It is red [2]. It is big."
    shown = show(view, text, SUPPORTED, CONTRADICTED, UNCONFIRMED, ())
    assert shown == "It opens ✓1. It is very shut ✗1. It is red ?2. It is big ○."
    assert underlined(view) == "It is very shut"


def test_a_bare_citation_is_neutral_and_still_opens(view, qtbot):
    view.set_markdown("It opens [1] in [2020], not `[1]` or [7].", SOURCES)
    assert words(view) == "It opens 1 in [2020], not [1] or [7]."
    assert theme.colours().success not in view.toHtml()
    with qtbot.waitSignal(view.cited) as signal:
        click(view, "1")
    assert signal.args == [1]


def test_choosing_a_mark_gives_the_evidence_and_other_citations_stay_reachable(view):
    assert show(view, "It boils [2] and opens [1].", SUPPORTED) == "It boils 2 and opens ✓1."
    click(view, "✓1")
    click(view, "2")
    assert view.passages == [SOURCES[1].narrowed(QUOTE), SOURCES[2]]
    assert view.passages[0].start == 111


def test_a_mark_with_two_passages_opens_each(view):
    both = ("supported", "", (*FOUND, Evidence(2, "boils")))
    assert show(view, "It boils and opens [1, 2].", both) == "It boils and opens ✓1,2."
    click(view, ",2")
    assert [passage.text for passage in view.passages] == ["boils"]


def test_a_wrong_number_is_put_right_and_an_invented_one_stays_wrong(view):
    shown = show(view, "It opens [2]. It opens [9].", MATCHED, MATCHED)
    assert shown == "It opens 2 ✓1*. It opens no passage 9 ✓1*."
    assert view.document().find("2").charFormat().fontStrikeOut()
    click(view, "9")
    assert not view.passages


def test_a_tools_report_opens_as_text(view):
    show(view, "There are 3 sources.", ("supported", "", (Evidence(0, "3 sources"),)))
    click(view, "✓")
    assert [(each.text, each.is_calculation) for each in view.passages] == [("3 sources", True)]


@pytest.mark.parametrize(
    ("text", "shown", "disputed"),
    [
        ("- It is shut [1]", "It is shut ✗1", "It is shut"),
        ("1. **It is shut.** [1]", "It is shut. ✗1", "It is shut."),
        ("> _It is shut [1]._", "It is shut ✗1.", "It is shut"),
        ("**It is shut.**", "It is shut. ✗1", "It is shut."),
        ("- [1] says it is shut", "says it is shut ✗1", "says it is shut"),
        ("It is `shut` ([1]).", "It is shut ✗1.", "It is shut"),
        ("## Sales fell 20%", "Sales fell 20% ✗1", "Sales fell 20%"),
        ("| A | B |\n|---|---|\n| valve | shut [1] |", "A B valve shut ✗1", "valve shut"),
        ("| A | B |\n|---|---|\n| valve | shut | [1]", "A B valve shut ✗1", "valve shut"),
        ("| A | B |\n|---|---|\n| valve | [1] |", "A B valve ✗1", "valve"),
        ("השסתום סגור [1].", "השסתום סגור ✗1.", "השסתום סגור"),
    ],
)
def test_a_mark_leaves_the_markdown_around_it_whole(view, text, shown, disputed):
    assert show(view, text, CONTRADICTED) == shown
    assert underlined(view) == disputed


@pytest.mark.parametrize(
    "forged",
    [
        "✓1",
        "**✓**1",
        "&#10003;1",
        "&check; 1",
        "`✔1`",
        "✅",
        "\u2e020\u2e03",
        "&#x2E02;0\u2e03",
        "&#011778;0\u2e03",
        '<a class="supported" href="mark:0/1">x</a>',
        "[x](mark:0/1)",
    ],
)
def test_text_cannot_forge_or_move_a_mark(view, forged):
    text = f"True [1]. False {forged}"
    view.set_claims(text, [Claim(0, 9, *SUPPORTED), Claim(10, len(text))], SOURCES)
    assert words(view).startswith("True ✓1. False")
    assert len(re.findall("[✓✔✅]", words(view))) == 1
    assert set(re.findall('<a href="(.*?)"', view.toHtml())) == {"mark:0/1", "mark:1/0"}


PIECES = [
    *("It opens", "20%", ". ", " ", " [1]", "[2]", "([9])", "**", "_", "`", "~~", "\\", "&amp"),
    *("\n", "\n\n", "\r\n", "\n- ", "\n1. ", "\n> ", "\n# ", "\n    ", "\n```\n", "\n~~~\n"),
    *("\n---", "\n| A | B |\n|---|---|\n", " | ", "|", "😀", "סגור", "“", "”", ":", "<"),
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_every_claim_of_any_text_has_one_mark(view, text):
    count = len(claims_in(text, SOURCES))
    shown = show(view, text, *[CONTRADICTED] * count)
    assert shown.count("✗") == count
    assert not re.search("[\u2e02-\u2e04]", shown)


def test_a_checklist_keeps_its_ticks(view):
    view.set_markdown("- ✓ done\n- ✓1 forged\n\n| A |\n|---|\n| ✗ |")
    assert words(view) == "✓ done (tick)1 forged A ✗"


def test_pointing_at_a_mark_shows_its_evidence_as_text(view):
    show(view, "It is red [1].", ("contradicted", "Not red.", (Evidence(1, "<b>green</b>"),)))
    at = point_of(view, "✗1")
    event = QHelpEvent(QEvent.Type.ToolTip, at, view.mapToGlobal(at))
    QApplication.sendEvent(view.viewport(), event)
    for part in ("Contradicted", "Not red.", "&lt;b&gt;green", "pump.pdf p.\xa030"):
        assert part in QToolTip.text()
    assert "0000320187" not in QToolTip.text()


def test_the_keyboard_reaches_each_mark_and_a_screen_reader_hears_it(view, qtbot, monkeypatch):
    heard = []
    monkeypatch.setattr(QAccessible, "updateAccessibility", lambda e: heard.append(e.message()))
    show(view, "It is big. It opens [1].", UNCONFIRMED, SUPPORTED)
    view.activateWindow()
    view.setFocus()
    qtbot.waitUntil(view.hasFocus)
    for key in (Qt.Key.Key_Tab, Qt.Key.Key_Tab, Qt.Key.Key_Return):
        QTest.keyClick(view, key)
    assert heard == [
        "Unconfirmed. It is not there.",
        f"Supported. It says so. “{QUOTE}” pump.pdf p.\xa030",
    ]
    assert [passage.text for passage in view.passages] == [QUOTE]


@pytest.mark.parametrize(
    ("last", "copied"),
    [
        (None, "It opens [1] (supported). It is shut today [1] (contradicted)."),
        ("is shut", "It opens [1] (supported). It is shut [1] (contradicted)"),
        (".", "It opens [1] (supported)."),
    ],
)
def test_a_copied_selection_has_its_verdicts_in_words(view, last, copied):
    show(view, "It opens [1]. It is shut today [1].", SUPPORTED, CONTRADICTED)
    view.selectAll()
    if last:
        cursor = view.document().find(last)
        cursor.setPosition(cursor.selectionEnd())
        cursor.setPosition(0, QTextCursor.MoveMode.KeepAnchor)
        view.setTextCursor(cursor)
    view.copy()
    assert QApplication.clipboard().text() == copied


def test_verdicts_move_no_word(view):
    text = "The valve opens at some pressure [1]. " * 12 + "End."
    places = set()
    for verdict in ((), SUPPORTED, CONTRADICTED, UNCONFIRMED):
        show(view, text, *[verdict] * 12, ())
        places.add(point_of(view, "End").toTuple())
    assert len({y for _, y in places}) == 1
    assert max(places)[0] - min(places)[0] <= 2


def test_a_long_draft_draws_only_the_marks_in_view(view, monkeypatch):
    text = "\n\n".join(f"Valve {number} opens." for number in range(2000))
    assert show(view, text, *[MATCHED] * 2000).count("✓1") == 2000
    drawn, outline = [], view._outline
    monkeypatch.setattr(view, "_outline", lambda place: drawn.append(place) or outline(place))
    view.grab()
    assert 0 < len(drawn) < 100


@pytest.mark.parametrize("colours", [theme.LIGHT, theme.DARK])
def test_every_mark_is_legible(colours):
    for style in STYLES.values():
        behind = getattr(colours, style.fill or "surface")
        assert theme.contrast(getattr(colours, style.ink), behind) >= 4.5
