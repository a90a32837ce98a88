"""Markdown edited as formatted text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest

from strongroom_core.base import Passage, cited_numbers
from strongroom_core.work import inert_parser
from strongroom_desktop.pages.work.note_text import NoteText
from strongroom_desktop.widgets.writing.document import to_markdown

NOTE = """# Title

Sales **rose *fast*** by 5% [1], see `a*b` and \\[1\\] or ~~not~~.
A second line with snake_case, 2 * 3 and [a](http://b).

- One
  1. Inner
  2. Second

  More of one
- Two

| Item | Price |
| --- | --- |
| A \\| B | **4** [1] |

> Quoted

```python
x = [1]

y = 2
```

---

3. Three"""
ONE, TWO = (Passage("/a.txt", "A", "", None, text, 0, 3, "d") for text in ("one", "two"))


@pytest.fixture(scope="module")
def editor(themed_app):
    made = NoteText()
    yield made
    made.deleteLater()


def type_in(editor, text):
    for character in text:
        keys = {"\n": Qt.Key.Key_Return, "\t": Qt.Key.Key_Tab}
        QTest.keyClick(editor, keys.get(character) or character)


def test_a_note_is_written_back_as_it_reads(editor):
    editor.set_markdown(NOTE, {1: ONE})
    assert "**" not in editor.toPlainText()
    assert to_markdown(editor.document()) == NOTE


def test_what_was_not_touched_keeps_its_spelling(editor):
    odd = "Title\n=====\n\n* __one__\n* two\n\n|a|b|\n|:-|-:|\n|1|2|\n\nEnd"
    editor.set_markdown(odd, {})
    editor.moveCursor(QTextCursor.MoveOperation.End)
    type_in(editor, ".")
    assert editor.markdown() == f"{odd}."


def test_typed_markdown_becomes_formatting(editor):
    editor.set_markdown("", {})
    type_in(editor, "## Plan\nCheck **all** `pumps`\n- One\n\tInner\n\n> Said\n")
    editor.add_table(1, 2)
    type_in(editor, "A\tB\t1\t2\nEnd")
    assert editor.markdown() == (
        "## Plan\n\nCheck **all** `pumps`\n\n- One\n  - Inner\n\n> Said\n\n"
        "| A | B |\n| --- | --- |\n| 1 | 2 |\n\nEnd"
    )


def test_a_pasted_citation_keeps_its_source_and_a_pasted_number_cites_nothing(editor):
    editor.set_markdown("It is two [1].", {1: TWO})
    editor.selectAll()
    copied, plain = editor.createMimeDataFromSelection(), QMimeData()
    assert "[1] a.txt (/a.txt)" in copied.text() and "a.txt" in copied.html()
    editor.set_markdown("It is one [1].", {1: ONE})
    editor.moveCursor(QTextCursor.MoveOperation.End)
    plain.setText(" Wiki says [1]. ")
    for data in (plain, copied):
        editor.insertFromMimeData(data)
    assert editor.markdown() == "It is one [1]. Wiki says \\[1\\]. It is two [2]."
    assert editor.citations == {1: ONE, 2: TWO}


PIECES = st.lists(
    st.sampled_from([*"*_`~#>-+|\\[]1.&; \n=<", "ab", "amp", "水", "😀"]), max_size=14
)


@given(text=PIECES.map("".join))
def test_pasted_text_is_stored_as_the_same_text(editor, text):
    editor.set_markdown("", {})
    data = QMimeData()
    data.setText(text)
    editor.insertFromMimeData(data)
    tokens = inert_parser().parse(editor.markdown())
    assert {token.type for token in tokens} <= {"paragraph_open", "inline", "paragraph_close"}
    read = "".join(child.content for token in tokens for child in token.children or ())
    assert "".join(read.split()) == "".join(text.split())
    assert not cited_numbers(editor.markdown())
