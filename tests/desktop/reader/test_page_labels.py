import pytest

from strongroom_desktop.reader.controls import page_typed
from support.files import make_pdf

VOLUME = {1: "i", 2: "ii", 3: "1", 4: "2", 9: "1", 10: "A-2"}


@pytest.mark.parametrize(
    ("typed", "current", "page"),
    [
        (" II ", 5, 2),
        ("a-2", 1, 10),
        ("2", 1, 4),
        ("1", 2, 3),
        ("1", 8, 9),
        ("6", 1, 6),
        ("xx", 1, 0),
        ("", 1, 0),
        ("²", 1, 0),
    ],
)
def test_what_is_printed_on_a_page_goes_before_the_count(typed, current, page):
    assert page_typed(typed, VOLUME, current) == page


async def test_the_reader_shows_and_takes_printed_pages_and_names_the_author(
    gui, runtime, add_documents
):
    folder = add_documents({"book.pdf": make_pdf("Preface", "Contents", "The first chapter")})
    runtime.corpus_db.rows(
        "UPDATE passages SET page_label = CASE page WHEN 1 THEN 'i' WHEN 2 THEN 'ii' ELSE '1' END;"
        "UPDATE documents SET author = 'Ada Byron', date = 1434369600"
    )
    gui.shell.open_document(str(folder / "book.pdf"))
    await gui.see("15 Jun 2015 · By Ada Byron")
    number = await gui.find("Page number")
    assert number.text() == "i"
    await gui.type(number, "1")
    await gui.press("Return")
    await gui.see("(3 of 3)")
    await gui.type(number, "xl")
    await gui.press("Return")
    assert number.text() == "1"
