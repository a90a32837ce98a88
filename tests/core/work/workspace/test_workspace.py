import pytest

from strongroom_core.base.errors import NotFoundError, StrongroomError
from strongroom_core.base.text.citation_markers import cited_numbers, resolve
from strongroom_core.work.workspace.notes import text_digest
from strongroom_core.work.workspace.table import Cell, Column
from support.tables import values_of


@pytest.mark.parametrize(
    ("text", "resolved"),
    [
        ("a [1] b [2]", "a [1] b [5]"),
        ("[1,2] [1; 9] [^2]", "[1][5] [1][9: unverified] [5]"),
        ("[1–3]", "[1][5][3: unverified]"),
        ("`x[9]` [9](y) [2019]\n```\nz[9]\n```", "`x[9]` [9](y) [2019]\n```\nz[9]\n```"),
    ],
)
def test_references_are_resolved_outside_code(text, resolved):
    assert resolve(text, {1: 1, 2: 5}) == resolved


def test_a_marked_number_is_no_citation():
    assert cited_numbers("[3: unverified] [2] [1] [2]") == [2, 1]


def test_names_compare_without_case_or_stray_spaces(runtime):
    notes = runtime.workspace.notes
    notes.save("Straße  plan", "one")
    notes.save(" STRASSE PLAN\n", "two")
    assert [(n.name, notes.get(n.name).text) for n in notes.list()] == [("Straße plan", "two")]
    for name in (" ", "x" * 201):
        with pytest.raises(StrongroomError, match="name"):
            notes.save(name, "text")


def test_an_edit_overwrites_neither_another_note_nor_a_newer_text(runtime):
    notes = runtime.workspace.notes
    notes.save("A", "newer")
    with pytest.raises(StrongroomError, match="already a note"):
        notes.edit("", "", "a", "mine")
    with pytest.raises(StrongroomError, match="while you were editing"):
        notes.edit("A", text_digest("older"), "A", "mine")
    notes.edit("A", text_digest("older"), "B", "mine")
    notes.edit("B", text_digest("mine"), "C", "mine again")
    assert {n.name: notes.get(n.name).text for n in notes.list()} == {
        "A": "newer",
        "C": "mine again",
    }


def test_a_machine_changes_only_its_columns_and_never_an_edit(runtime):
    tables = runtime.workspace.tables
    tables.create("T", [Column("a"), Column("b"), Column("c")])
    tables.put_rows("T", "/x/d.txt", [{"a": Cell("1"), "b": Cell("2"), "c": Cell("3")}])
    tables.edit_cell("T", tables.rows_at("T", "/x/d.txt")[0].id, "A", "mine")
    tables.put_rows("t", "/x/d.txt", [{"a": Cell("9"), "B": Cell(state="not-found")}])
    assert values_of(tables, "T") == [["Document", "a", "b", "c"], ["d.txt", "mine", "", "3"]]


def test_a_deleted_column_does_not_come_back_with_its_values(runtime):
    tables = runtime.workspace.tables
    tables.create("T", [Column("a")])
    tables.put_rows("T", "d", [{"a": Cell("1")}])
    tables.delete_column("T", "a")
    tables.add_column("T", Column("a"))
    assert values_of(tables, "T")[1] == ["d", ""]


def test_tags_merge_when_renamed_and_refuse_what_search_could_not_find(runtime):
    tags = runtime.workspace.tags
    tags.add(["a", "b"], "one")
    tags.add(["b", "c"], "Two")
    tags.rename("ONE", "two")
    assert tags.all() == {"Two": 3}
    with pytest.raises(NotFoundError):
        tags.delete("one")
    with pytest.raises(StrongroomError, match="quotation mark"):
        tags.add(["a"], 'say "x"')


def test_tags_rows_and_citations_follow_a_moved_file(runtime, add_documents):
    workspace, folder = runtime.workspace, add_documents({"old.txt": "The pump is blue."})
    [passage] = runtime.search.passages("pump", limit=1)
    workspace.tags.add([passage.path], "pumps")
    workspace.notes.save("N", "Blue [1]", {1: passage})
    workspace.tables.create("T", [Column("colour")])
    workspace.tables.put_rows("T", passage.path, [{"colour": Cell("blue", evidence=passage)}])
    moved = str((folder / "old.txt").rename(folder / "new.txt"))
    runtime.library.refresh()
    assert workspace.tags.paths("pumps") == {moved}
    assert workspace.notes.get("N").citations[1].path == moved
    assert workspace.tables.rows_at("T", moved)[0].cells["colour"].evidence.path == moved
