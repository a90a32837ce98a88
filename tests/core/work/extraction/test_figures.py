"""A number keeps its sign, unit and scale on its way from a document into a cell."""

import asyncio
import json

import pytest

from strongroom_core.work.extraction.fields import field_from_text
from strongroom_core.work.extraction.values import accept, has_only_figures_of
from support.files import make_pdf

NEGATIVES = [
    "($4,935)",
    "Net loss ($4,935)",
    "Net income (loss) $ (4,935) $ 1,200",
    "Net income $  (4,935 )",
    "Net income\t$\t(4,935\t)",
    "Other (4,935) 120",
    "Other ( 4,935 )",
    "Ergebnis (4.935,00 €)",
    "It was ($4,935) for the year.",
    "It fell to $(4,935) in all.",
    "Other <4,935>",
    "Other -$4,935",
    "Other $-4,935",
    "Other USD -4,935",
    "Other -USD 4,935",
    "Other −4,935",
    "Other − 4,935",
    "Other –$4,935",
    "Other ‑4,935",
    "Other －4,935",
    "|Other|-4,935|",
    "Saldo 4.935,00-",
    "Balance 4,935- 120",
    "It came to minus $4,935.",
    "It was negative 4,935 then.",
]


@pytest.mark.parametrize("quote", NEGATIVES)
def test_every_way_of_writing_a_negative_is_read(quote):
    assert accept("number", "-4,935", quote) == ("-4935", "")


@pytest.mark.parametrize("kind", ["number", "text"])
@pytest.mark.parametrize("quote", NEGATIVES)
def test_a_lost_minus_does_not_pass(kind, quote):
    assert accept(kind, "4,935", quote) is None


@pytest.mark.parametrize("value", ["(4,935)", "−4935", "–4,935", "4,935-", "minus 4935"])
def test_the_model_may_write_its_minus_in_any_way_but_not_invent_it(value):
    assert accept("number", value, "Net loss $ (4,935)").value == "-4935"
    assert accept("number", value, "Net income $ 4,935") is None


@pytest.mark.parametrize(
    ("value", "quote"),
    [
        ("30", "on thirty (30) days' notice"),
        ("500", "a fee of five hundred dollars ($500)"),
        ("2018", "as in Smith (2018)"),
        ("2", "under section 5(2)"),
        ("20", "takes 10-20 days"),
        ("20", "takes 10–20 days"),
        ("30", "the 30- and 60-day notes"),
        ("500", "Fee - $500"),
        ("500", "Other $ - 500"),
        ("100", "kostet 100,- Euro"),
    ],
)
def test_a_dash_or_bracket_that_is_no_minus_is_not_taken_for_one(value, quote):
    assert accept("number", value, quote) == (value, "")
    assert accept("number", f"-{value}", quote) is None


@pytest.mark.parametrize("value", ["500", "-500"])
def test_brackets_that_may_be_an_aside_are_kept_and_marked(value):
    accepted = accept("number", value, "The deposit ($500) is due now.")
    assert accepted == ("(500)", "This could mean -500 or 500.")


@pytest.mark.parametrize(
    ("value", "quote"),
    [("12345", "See the order (12345)"), ("555-123-4567", "Call (555) 123-4567")],
)
def test_a_reference_in_brackets_stays_text(value, quote):
    assert accept("text", value, quote) == (value, "")


def test_a_summary_may_put_a_minus_into_words_but_not_move_a_point():
    assert has_only_figures_of("A loss of $4,935", "Net loss $ (4,935)")
    assert not has_only_figures_of("It made 558.929", "Net income $ 558,929")


@pytest.fixture
def cell(runtime, server, add_documents):
    def cell(document, field, value, quote):
        field = field_from_text(field)
        server.script(json.dumps({field.name: {"value": value, "quote": quote}}))
        name = "a.pdf" if isinstance(document, bytes) else "a.txt"
        path = str(add_documents({name: document}) / name)
        return asyncio.run(runtime.extractor.extract(path, [field], "cli")).cells[field.name]

    return cell


MILLIONS = "net income (number): net income, in USD millions"
ROW = "Net income $ 558,929"
STATEMENT = f"""Statement of income
(In thousands, except per share data)
2016 2015
Revenue $ 4,795,511 $ 4,147,065
Other income 112 184
Assets at Level 3
{ROW} $ 268,395
Net income per share:
Basic $ 1.26 $ 0.54
Employees 13,893 12,499
See the notes that go with these statements.
Offices 1,250
"""


@pytest.mark.parametrize("value", ["558.929", "558,929", "$558.929 million", "558,929 thousand"])
def test_a_cell_is_in_the_scale_that_its_column_asks_for(cell, value):
    got = cell(STATEMENT, MILLIONS, value, ROW)
    assert (got.state, got.value) == ("found", "558.929")
    assert "558,929 under “In thousands, except per share data”" in got.note


@pytest.mark.parametrize(
    "above", ["", "Große Straße, ﬁnal ﬁgures …\n", "in thousands of us dollars\n"]
)
def test_a_note_quotes_a_caption_in_the_documents_own_words(cell, above):
    got = cell(f"{above}(In Thousands of\nUS Dollars)\n{ROW}\n", MILLIONS, "558.929", ROW)
    assert got.note == "The document gives 558,929 under “In Thousands of US Dollars”."


@pytest.mark.parametrize(
    "caption",
    [
        "($ in thousands)",
        "(Thousands)",
        "$000",
        "US$'000",
        "Amounts are in thousands of U.S. dollars.",
        "as follows (in\nthousands):",
    ],
)
def test_captions_are_read_as_people_write_them(cell, caption):
    assert cell(f"{caption}\n{ROW}\n", MILLIONS, "558.929", ROW).value == "558.929"


@pytest.mark.parametrize(
    "document",
    [
        ROW,
        f"(In millions)\n{ROW}",
        f"(In thousands)\nSales 1,200\nThat is all there is to say of sales.\n{ROW}",
        f"Sales (thousands) 1,200\n{ROW}",
        f"Volume (in millions) Value (in thousands)\n{ROW}",
        f"It is sold in thousands of shops\n{ROW}",
        make_pdf("(In thousands)\nSales 1,200", ROW),
    ],
    ids=["none", "other", "ended", "one row's", "two", "prose", "other page"],
)
@pytest.mark.parametrize("field", [MILLIONS, "net income in USD millions"])
def test_a_rescaled_value_that_code_cannot_confirm_is_not_found(cell, document, field):
    got = cell(document, field, "558.929", ROW)
    assert (got.state, got.value) == ("not-found", "")
    assert "558.929" in got.note


@pytest.mark.parametrize(
    ("field", "value"),
    [("net income (number)", "558.929"), (MILLIONS, "558.9"), (MILLIONS, "558,929 million")],
)
def test_no_other_reading_than_the_models_is_taken(cell, field, value):
    assert cell(STATEMENT, field, value, ROW).state == "not-found"


def test_a_copied_figure_of_unknown_scale_does_not_pass_for_millions(cell):
    assert cell(ROW, MILLIONS, "558,929", ROW).value == "$558,929 (scale not confirmed)"


@pytest.mark.parametrize(
    ("value", "quote", "stored"),
    [
        ("558,929", ROW, "558929000"),
        ("$558,929", ROW, "$558929000"),
        ("184", "Other income 112 184", "184000"),
        ("1.26", "Basic $ 1.26 $ 0.54", "1.26"),
        ("13,893", "Employees 13,893 12,499", "13893"),
        ("3", "Assets at Level 3", "3"),
        ("2016", "2016 2015", "2016"),
        ("1,250", "Offices 1,250", "1250"),
        ("112184", "Other income 112 184", ""),
    ],
)
def test_a_caption_scales_the_amounts_of_its_table_and_nothing_else(cell, value, quote, stored):
    assert cell(STATEMENT, "figure (number)", value, quote).value == stored


@pytest.mark.parametrize(
    ("field", "value", "sentence", "stored"),
    [
        (MILLIONS, "1200", "It earned $1.2 billion in all.", "1200"),
        (MILLIONS, "1.2", "It earned $1.2 billion in all.", "1200"),
        (MILLIONS, "-4.9", "It earned $(4.9) million in all.", "-4.9"),
        (MILLIONS, "1.2", "It earned €1.2 million in all.", "€1200000"),
        ("cost_usd_m (number)", "5", "It costs $5m in all.", "5"),
        ("fee (number): if over $5 million", "7", "The fee is $7 million.", "7000000"),
        ("notice (number): in days", "3", "Give 3 months of notice.", "3 months"),
        ("notice (number): in days", "30", "Give 30 days of notice.", "30"),
    ],
)
def test_a_unit_in_a_sentence_is_converted_or_kept(cell, field, value, sentence, stored):
    assert cell(sentence, field, value, sentence).value == stored


def test_a_column_that_the_caption_excepts_is_not_scaled(cell):
    row = "Total 93,516 $ 1,577"
    table = f"(Millions, except employees)\nEmployees Spending\n{row}\n"
    assert cell(table, "staff (number)", "93,516", row).value == "93516"
    assert cell(table, "spending (number)", "1,577", row).value == "1577000000"


def test_a_caption_ends_with_its_section(runtime, server, add_documents):
    table = "| Item | {0} |\n|---|---|\n| {1} | {2} |\n\n"
    text = "# Income\n\n" + table.format("$000", "Sales", "1,200")
    text += "# Stock\n\n" + table.format("Held", "Pumps", "3,400")
    path = str(add_documents({"a.md": text}) / "a.md")
    claims = {"Sales": "1,200", "Pumps": "3,400"}
    server.script(json.dumps({k: {"value": v, "quote": f"{k} {v}"} for k, v in claims.items()}))
    fields = [field_from_text(f"{name} (number)") for name in claims]
    cells = asyncio.run(runtime.extractor.extract(path, fields, "cli")).cells
    assert [each.value for each in cells.values()] == ["1200000", "3400"]


ENDED = "(In thousands)\nSales 1,200\nThat is all there is to say of sales.\n"


@pytest.mark.parametrize(
    ("earlier", "stored"),
    [("Net income 558,929", "558929000"), ("Wages 558,929", "$558,929 (scale not confirmed)")],
)
def test_a_row_with_no_caption_takes_the_scale_of_the_same_row_and_no_other(cell, earlier, stored):
    document = ENDED.replace("Sales 1,200", earlier) + ROW
    assert cell(document, "net income (number)", "558,929", ROW).value == stored
