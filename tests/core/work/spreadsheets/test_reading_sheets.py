from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from strongroom_core.base.errors import StrongroomError
from strongroom_core.work.spreadsheets.query import run_query
from strongroom_core.work.spreadsheets.tables import Sheet, tables_of


def ask(text, sql, typed=False):
    """`text` has a row on each line, with | between the cells."""
    sheet = Sheet("Costs", [line.split("|") for line in text.split("\n")], typed)
    return run_query(tables_of([sheet]), sql)


def column(*values, sql="SELECT x FROM data", **options):
    text = "name|x\n" + "\n".join(f"row|{value}" for value in values)
    return [row[0] for row in ask(text, sql, **options).rows]


BY_SITE = "SELECT site, SUM(hours), COUNT(*) FROM data GROUP BY site"
DATA = "North|0.1\nSouth|4\nNorth|0.2"


@pytest.mark.parametrize(
    "text",
    [
        f"Site|Hours\n{DATA}",
        f"Downtime report\nExported:|2026-01-05\n\n SITE | hours \n\n{DATA}\n|\n",
        f"Site|Hours\n|(h)\n{DATA}\nTotal|4.3\nSource: the control room",
        f"Site|Hours\n{DATA}\n|4.3",
        f"Site|Hours\nTotal|4.3\n{DATA}\n",
        f"Site|Hours\n{DATA}\nAll sites|4.3",
        f"Report|Downtime\nSite|Hours\n{DATA}",
        f"Downtime\nPrepared by|Stores\nExported|2026-01-05\nSite|Hours\n{DATA}",
        f"Site|Hours\n{DATA}\nAverage|1.43",
        "Site|Hours\nNorth|0,1\nNorth|0,2\nNorth total|0,3\n"
        "Site|Hours\nSouth|4\nSumme|4\nGesamt|4,3",
        "|Report\n|Site|Hours\n|North|0.1 h\n|South|4 hours\n|north|0.2h",
    ],
)
def test_a_sheet_as_people_save_it_gives_the_clean_result(text):
    assert ask(text, BY_SITE).rows == [["North", "0.3", "2"], ["South", "4", "1"]]


def test_what_was_left_out_is_said():
    notes = ask(f"Report\nSite|Hours\n{DATA}\nTotal|4.3", BY_SITE).notes
    assert ['"Report"' in notes[0], '"Total 4.3"' in notes[1]] == [True, True]


@pytest.mark.parametrize(
    "text",
    [
        "id|loss|n\n1|Total|5\n2|Partial|3\n3|Total|4",
        "rating|n\nGood|5\nPoor|3\nAverage|4.5",
        "site|day|n\nNorth|2026-01-01|1\nNorth|2026-01-02|3\n|2026-01-03|4",
        "site|line|n\nNorth|A|1\nNorth|B|2\nNorth|Subtotal|3\nSouth|A|4",
        "Report|Acme\nsite|n|note\nA|1\nB|2\nC|3|late",
    ],
)
def test_totals_are_told_from_rows_that_only_resemble_them(text):
    assert ask(text, "SELECT COUNT(n) FROM data").rows == [["3"]]


def test_tables_under_one_another_are_kept_apart():
    text = "Site|Hours\nA|1\nSouthern sites\nB|n/a\nC|2\n"
    text += "By supplier\nSupplier|Cost (€)\nX|100\nY|200"
    sql = "SELECT (SELECT SUM(hours) FROM costs), SUM(cost) FROM by_supplier"
    assert ask(text, sql).rows == [["3", "300"]]


def test_a_name_with_total_in_it_is_data():
    result = ask("Supplier|Cost\nAcme|5\nTotal Fuels|7", "SELECT SUM(cost) FROM data")
    assert result.rows == [["12"]]
    assert "may be totals" in result.notes[0]


@pytest.mark.parametrize(
    ("text", "header"),
    [
        ("Site|2025|2026\nNorth|1|2", ["site", "_2025", "_2026"]),
        (
            "Site|Plan||Actual\n|Q1|Q2|Q1|Q2\nNorth|1|2|3|4",
            ["site", "plan_q1", "plan_q2", "actual_q1", "actual_q2"],
        ),
        (
            "|Cost (€)|Cost (€)|Order|Größe %\nNorth|1|2|3|4",
            ["column_1", "cost", "cost_2", "order_", "größe_percent"],
        ),
        ("North|1\nSouth|2", ["column_1", "column_2"]),
        ("Report\nCost\n1\n2", ["cost"]),
    ],
)
def test_headers(text, header):
    assert ask(text, "SELECT * FROM data").header == header


@pytest.mark.parametrize(
    ("written", "values"),
    [
        (["1.234,50", "1.234", "-0,5"], ["1234.5", "1234", "-0.5"]),
        (["1,234.50", "1,234", ".5"], ["1234.5", "1234", "0.5"]),
        (["1 234,5", "1\xa0234", "1'234.5"], ["1234.5", "1234", "1234.5"]),
        (["$1,200.00", "($5.00)", "-$3", "7"], ["1200", "-5", "-3", "7"]),
        (["5,50 €", "EUR 3", "2-"], ["5.5", "3", "-2"]),
        (["12.5%", "−3 %"], ["12.5", "-3"]),
        (["12,34,567.5", "1e3", "n/a", ""], ["1234567.5", "1000", "", ""]),
        (["007", "12"], ["007", "12"]),
        (["12345678901234567890", "1"], ["12345678901234567890", "1"]),
        (["12B", "4 Elm"], ["12B", "4 Elm"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
    ],
)
def test_numbers_and_ids(written, values):
    assert column(*written) == values


@pytest.mark.parametrize(
    "written",
    [
        "2026-03-04",
        "2026/3/4",
        "04.03.2026",
        "4.3.2026",
        "04.03.26",
        "4 March 2026",
        "Mar 4th, 2026",
        "04-Mar-26",
        "4. März 2026",
        "Wed, 4 Mar 2026",
        "2026年3月4日",
        "2026-03-04T00:00:00",
        "46085",
        "20260304",
    ],
)
def test_date_spellings(written):
    assert ask(f"name|date\na|{written}", "SELECT date FROM data").rows == [["2026-03-04"]]


def test_other_values_settle_how_a_value_is_read():
    assert column("04/03/2026", "13/03/2026") == ["2026-03-04", "2026-03-13"]
    assert column("04/03/2026 1:05 PM", "3/13/26") == ["2026-04-03 13:05:00", "2026-03-13"]
    assert ask("a|b\n1.234|0,5", "SELECT a FROM data").rows == [["1234"]]
    assert column("1.234", typed=True) == ["1.234"]


@pytest.mark.parametrize(
    ("written", "sql", "message"),
    [
        (["1.234", "2.500"], "SELECT SUM(x) FROM data", "1.234 .*decimal_point.* or 1234 .*comma"),
        (["1,5", "2.5", "1,234"], "SELECT name FROM data WHERE data.x > 2", "ambiguous"),
        (["1.234"], 'SELECT "X" * 2 FROM costs', "ambiguous"),
        (["1.234"], "SELECT SUM(y) FROM (SELECT x AS y FROM data)", "ambiguous"),
        (["1.234"], "SELECT x FROM data ORDER BY 1", "ambiguous"),
        (
            ["01/02/2026"],
            "SELECT strftime('%m', x) FROM data",
            "2026-02-01 .*day_first.* or 2026-01-02",
        ),
        (["01/02/2026"], "SELECT name FROM data WHERE x = '2026-02-01'", "ambiguous"),
        (["5 kg", "300 g"], "SELECT SUM(x) FROM data", "mixes units.*x_unit"),
        (["$5", "€6"], "SELECT MAX(x) FROM data", "mixes units"),
        (["5", "6", "about 7"], "SELECT AVG(x) FROM data", '"about 7".*x_number'),
        (["North"], "SELECT SUM(x) FROM data", '"North" is not a number'),
    ],
)
def test_nothing_is_computed_from_an_ambiguous_column(written, sql, message):
    with pytest.raises(StrongroomError, match=message):
        column(*written, sql=sql)


def test_an_ambiguous_column_can_be_listed_and_does_not_hold_up_the_others():
    text = "day|cost\n01/02/2026|5"
    listed = ask(text, "SELECT day, COUNT(*) FROM data GROUP BY day")
    assert listed.rows == [["01/02/2026", "1"]]
    assert "ambiguous" in listed.notes[0]
    assert ask(text, "SELECT SUM(cost) FROM data").notes == []


def test_each_reading_of_an_ambiguous_column_is_a_column_that_says_what_it_assumes():
    result = ask("name|x\na|1.234", "SELECT x_if_decimal_point, SUM(x_if_decimal_comma) FROM data")
    assert result.rows == [["1.234", "1234"]]
    assert all("tell the user" in note for note in result.notes) and len(result.notes) == 2
    assert column("01/02/2026", sql="SELECT x_if_month_first FROM data") == ["2026-01-02"]


def test_derived_columns_compute_what_can_be_and_say_what_they_leave_out():
    result = ask("name|x\na|5\nb|6\nc|about 7", "SELECT SUM(x_number) FROM data")
    assert (result.rows, '"about 7"' in result.notes[0]) == ([["11"]], True)
    by_unit = "SELECT SUM(x_number) FROM data GROUP BY x_unit"
    assert column("5 kg", "300 g", "2 kg", sql=by_unit) == ["300", "7"]
    assert column("1:30", "26:15:00", sql="SELECT SUM(x_hours) FROM data") == ["27.75"]


@given(st.lists(st.decimals(-(10**9), 10**9, places=2), min_size=1, max_size=20), st.booleans())
def test_sums_are_exact(amounts, is_german):
    marks = str.maketrans(",.", ".," if is_german else ",.")
    written = [f"{amount:,f}".translate(marks) for amount in amounts]
    (total,) = column(*written, sql="SELECT SUM(x) FROM data")
    assert Decimal(total) == sum(amounts)


@pytest.mark.parametrize("first", ["Heron|pending", "Heron|TBD", "Heron|to follow", "Heron"])
def test_a_header_that_could_describe_a_report_stays_the_header(first):
    assert ask(f"Project|Cost\n{first}\nWren|4", "SELECT COUNT(project) FROM data").rows == [["2"]]


@pytest.mark.parametrize("cost", ["8", "=A3*3"])
def test_formulas_that_were_never_calculated_are_not_left_out_of_a_sum(cost):
    text = f"Count|Cost\n2|=A2*3\n4|{cost}\nTotal|=SUM(B2:B3)"
    assert ask(text, "SELECT SUM(count * 3) FROM data").rows == [["18"]]
    with pytest.raises(StrongroomError, match="never calculated"):
        ask(text, "SELECT SUM(cost) FROM data")


VISITS = "Day|At|Hours\n31/03/2026|2026-03-31 14:00|05\n01/03/2026|2026-03-01|12\n02/03/2026||3"


@pytest.mark.parametrize(
    ("slip", "advice", "mended", "result"),
    [
        ("day > '15/03/2026'", "YYYY-MM-DD", "day > '2026-03-15'", "1"),
        ("day >= 2026-03-15", "YYYY-MM-DD", "day >= '2026-03-15'", "1"),
        ("at BETWEEN '2026-03-01' AND '2026-03-31'", "has times", "date(at) <= '2026-03-31'", "2"),
        ("at = '2026-03-31'", "has times", "at >= '2026-03-31' AND at < '2026-04-01'", "1"),
        ("hours > 4", "CAST", "CAST(hours AS REAL) > 4", "2"),
        ("date(at) - date(day) = 0", "julianday", "julianday(at) - julianday(day) = 0", "1"),
    ],
)
def test_a_condition_that_would_quietly_miss_rows_is_refused(slip, advice, mended, result):
    with pytest.raises(StrongroomError, match=advice):
        ask(VISITS, f"SELECT COUNT(*) FROM data WHERE {slip}")
    assert ask(VISITS, f"SELECT COUNT(*) FROM data WHERE {mended}").rows == [[result]]


@pytest.mark.parametrize(
    ("slip", "advice", "mended", "result"),
    [
        ("MAX(day) - MIN(day)", "julianday", "julianday(MAX(day)) - julianday(MIN(day))", "30"),
        ("MAX(hours)", "CAST", "MAX(CAST(hours AS REAL))", "12"),
    ],
)
def test_a_figure_that_would_be_wrong_is_refused(slip, advice, mended, result):
    with pytest.raises(StrongroomError, match=advice):
        ask(VISITS, f"SELECT {slip} FROM data")
    assert ask(VISITS, f"SELECT {mended} FROM data").rows == [[result]]


def test_rounding_is_a_spreadsheet_s():
    sql = "SELECT ROUND(2.675, 2), ROUND(-0.5), ROUND(1250, -2), ROUND(NULL)"
    assert run_query([], sql).rows == [["2.68", "-1", "1300", ""]]


def test_letter_case_is_ignored_in_every_alphabet():
    assert ask("Site|Hours\nKöln|1\nKÖLN|2", BY_SITE).rows == [["Köln", "3", "2"]]


@pytest.mark.parametrize("typed", ["North.", "Ｎｏｒｔｈ", "NORTH."])
def test_a_label_with_a_full_stop_or_wide_letters_is_the_same_label(typed):
    sheet = f"Site|Hours\n{typed}|1\nNorth|2\nNorth-1|4"
    assert ask(sheet, "SELECT SUM(hours) FROM data WHERE site = 'North'").rows == [["3"]]
