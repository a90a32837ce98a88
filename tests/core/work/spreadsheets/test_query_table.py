import pytest

from strongroom_core.base.documents.scope import Scope
from strongroom_core.work.workspace.table import Cell, Column
from support.files import make_xlsx
from support.tools import call_tool

BY_SITE = "SELECT site, SUM(downtime_h) FROM data GROUP BY site"
ROWS = [
    ["Downtime 2026"],
    [],
    ["Site", "Downtime (h)"],
    ["North", 0.1],
    ["South", 1.234],
    ["North", 0.2],
]
FILES = {
    "downtime.xlsx": make_xlsx({"Plant": [*ROWS, ["Total", 1.534]]}),
    "downtime.csv": "Maß\r\nSite;Downtime (h)\r\nNorth;0,1\r\nSouth;1,234\r\nNorth;0,2\r\n".encode(
        "cp1252"
    ),
    "downtime.txt": "Site\tDowntime (h)\nNorth\t0.1\nSouth\t1.234\nNorth\t0.2\n".encode("utf-16"),
    "downtime.md": "|Site|Downtime (h)|\n|-|-|\n|North|0.1|\n|South|1.234|\n|North|0.2|\n",
}
EVERYTHING = Scope()


@pytest.fixture
def query(runtime):
    def query(scope=EVERYTHING, **arguments):
        return call_tool(runtime, "query_table", arguments, scope=scope)

    return query


def test_each_kind_of_file_gives_the_exact_figures_without_the_original(query, add_documents):
    folder = add_documents(FILES)
    for name in FILES:
        (folder / name).unlink()
        text = query(table=name, sql=BY_SITE).text
        assert text.startswith("[1] ")
        assert text.endswith("North | 0.3\n> South | 1.234")


def test_a_result_is_a_passage_that_opens_at_its_table(runtime, query, add_documents):
    sheets = {"Notes": [["Read me first"]], "Plant": ROWS}
    folder = add_documents({"book.xlsx": make_xlsx(sheets)})
    (given,) = query(table="book", sql="SELECT COUNT(*) FROM plant").items
    document = runtime.library.document(str(folder / "book.xlsx"))
    passage = given.passage
    assert (passage.path, passage.heading, passage.digest) == (
        document.path,
        "Plant",
        document.digest,
    )
    assert document.text[passage.start : passage.end].startswith("Downtime 2026\nSite")


def test_a_file_name_or_data_stands_for_the_only_sheet_that_fits(query, add_documents):
    add_documents({"book.xlsx": make_xlsx({"Sites": [["Site"], ["North"]], "Plant": ROWS})})
    assert query(sql="SELECT SUM(Downtime) FROM book.xlsx").text.endswith("\n> 1.534")
    assert query(table="book", sql=BY_SITE).text.endswith("South | 1.234")
    assert "Table plant: site," in query(table="book", sql="SELECT site FROM data").text


def test_the_columns_are_given_when_asked_for_and_after_a_mistake(query, add_documents):
    add_documents({"a.xlsx": FILES["downtime.xlsx"], "b.txt": "Only prose, here."})
    for sql in ("", "SELECT SUM(hours) FROM data", "SELECT site FROM data WHERE site = 'Nord'"):
        assert "- downtime_h (number): 0.1, 1.234, 0.2" in query(table="a.xlsx", sql=sql).text
    assert "holds no table" in query(table="b.txt", sql=BY_SITE).text


def test_an_ambiguous_column_waits_for_the_user_s_word(query, add_documents):
    add_documents({"a.csv": "site;cost\nNorth;1.200\nSouth;3.400\n"})
    sql = "SELECT SUM(cost) FROM data"
    assert "cost is ambiguous" in query(table="a.csv", sql=sql).text
    assert query(table="a.csv", sql=sql.replace("cost", "cost_if_decimal_comma")).text.endswith(
        "\n> 4600"
    )


def test_a_saved_table_is_queried_within_the_scope(runtime, query, add_documents):
    folder = add_documents({"a.txt": "one", "b.txt": "two", "c.txt": "three"})
    runtime.workspace.tables.create("Fees", [Column("Fee", "number")])
    for name, cell in [("a", Cell("1.125")), ("b", Cell("2")), ("c", Cell(state="not-found"))]:
        runtime.workspace.tables.put_rows("Fees", str(folder / f"{name}.txt"), [{"Fee": cell}])
    text = query(table="fees", sql="SELECT SUM(fee) FROM fees").text
    assert text.startswith("[1] Saved table “Fees”\n> 1 of 3 rows") and text.endswith("\n> 3.125")
    only_b = Scope(paths=(str(folder / "b.txt"),))
    assert query(only_b, table="fees", sql="SELECT SUM(fee) FROM data").text.endswith("\n> 2")


def test_arithmetic_needs_no_table_and_no_other_file_can_be_named(tmp_path, query):
    assert query(sql="SELECT 19.99 * 3").text.endswith("\n> 59.97")
    assert query(sql="19.99 * 3").text.endswith("\n> 59.97")
    (tmp_path / "outside.csv").write_bytes(b"a,b\n1,2\n")
    assert "No document" in query(table=str(tmp_path / "outside.csv")).text
