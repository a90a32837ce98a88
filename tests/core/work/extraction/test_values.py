import pytest

from strongroom_core.base.text.quotations import QuotationFinder
from strongroom_core.work.extraction.fields import Field, field_from_text
from strongroom_core.work.extraction.values import accept


@pytest.mark.parametrize(
    ("kind", "value", "quote", "stored"),
    [
        ("date", "2026-12-31", "It ends on 31 December 2026.", "2026-12-31"),
        ("date", "Dec 31, 2026", "until the 31st day of December, 2026", "2026-12-31"),
        ("date", "3. März 2027", "endet am 3. März 2027.", "2027-03-03"),
        ("date", "1er août 2027", "le 1er août 2027", "2027-08-01"),
        ("date", "2026年3月4日", "于2026年3月4日到期", "2026-03-04"),
        ("date", "2026-04-25", "Due 04/25/2026", "2026-04-25"),
        ("date", "25.04.2026", "Fällig 25.04.2026", "2026-04-25"),
        ("date", "2026-04-04", "Due 04/04/2026", "2026-04-04"),
        ("date", "April 6th, 2005", "as of       April 6th       , 2005", "2005-04-06"),
        ("date", "6 April 2005", "this __6th__ day of _April_, 2005", "2005-04-06"),
        ("date", "March 2026", "It ends in March 2026.", "March 2026"),
        (
            "date",
            "two years after signing",
            "ends two years after signing",
            "two years after signing",
        ),
        ("number", "1200", "a fee of £1,200 a year", "1200"),
        ("number", "1234.5", "Summe 1.234,50 EUR", "1234.5"),
        ("number", "12500", "12 500 units", "12500"),
        ("number", "1.2", "costs $1.2 million", "1200000"),
        ("number", "5000000", "capped at £5m in all", "5000000"),
        ("number", "5", "a cable of 5m", "5"),
        ("number", "120", "one hundred and twenty days", "120"),
        ("number", "45", "forty-five days", "45"),
        ("number", "-5", "down to -5 degrees", "-5"),
        ("number", "0042", "order 0042", "0042"),
        ("number", "3 months", "three (3) months' notice", "3 months"),
        ("text", "30 days", "on thirty (30) days’ written notice", "30 days"),
        ("text", "90 days", "a 90-day notice period", "90 days"),
        (
            "text",
            "Beta GmbH and Acme Ltd",
            "between ACME LTD. and Beta GmbH",
            "Beta GmbH and Acme Ltd",
        ),
        ("text", "4,000 USD", "pay $4,000 monthly", "4,000 USD"),
        ("text", "北京公司", "甲方为北京公司。", "北京公司"),
        ("boolean", "True", "It renews by itself.", "yes"),
    ],
)
def test_a_supported_value_is_stored_in_one_form(kind, value, quote, stored):
    assert accept(kind, value, quote).value == stored


@pytest.mark.parametrize(
    ("kind", "value", "quote"),
    [
        ("date", "2027-12-31", "It ends on 31 December 2026."),
        ("date", "2026-03-01", "It ends in March 2026."),
        ("date", "2028-01-01", "two years from 1 January 2026"),
        ("date", "1 March 2026", "from 1 June 2025 to 9 March 2026"),
        ("text", "1 March 2026", "from 1 June 2025 to 9 March 2026"),
        ("number", "30", "130 days"),
        ("number", "15", "1.5 bar"),
        ("number", "5", "down to -5 degrees"),
        ("number", "20", "twenty-five days"),
        ("text", "60 days", "30 days of notice"),
        ("text", "30 days", "30 months, or 10 days if unpaid"),
        ("text", "Acme Ltd", "made with Beta Ltd"),
        ("text", "---", "any words"),
        ("boolean", "perhaps", "It renews by itself."),
    ],
)
def test_a_value_that_its_quotation_does_not_state_is_refused(kind, value, quote):
    assert accept(kind, value, quote) is None


@pytest.mark.parametrize(
    ("kind", "value", "written", "readings"),
    [
        ("date", "2026-04-03", "03/04/2026", "2026-03-04 or 2026-04-03"),
        ("date", "03/04/2026", "03/04/2026", "2026-03-04 or 2026-04-03"),
        ("text", "4 March 2026", "03/04/2026", "2026-03-04 or 2026-04-03"),
        ("number", "1200", "1.200", "1.2 or 1200"),
    ],
)
def test_what_has_two_readings_is_kept_as_written(kind, value, written, readings):
    assert accept(kind, value, f"It is {written} here.") == (
        written,
        f"This could mean {readings}.",
    )


TEXT = (
    "Preamble.\nThe Buyer’s ﬁnal notice is 130 days — no less. "
    "The termi-\nnation fee is £1.2 million net."
)


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("the buyer's FINAL  notice is", "The Buyer’s ﬁnal notice is"),
        ("The termination fee is £1.2", "The termi-\nnation fee is £1.2 million"),
        ("30 days - no less", "130 days — no less."),
        ("The Buyer's ... days - no less", "The Buyer’s ﬁnal notice is 130 days — no less."),
        ("130 days", "The Buyer’s ﬁnal notice is 130 days — no less."),
    ],
)
def test_a_quotation_is_found_however_it_was_typed(quote, found):
    [(start, end)] = QuotationFinder(TEXT, [(0, len(TEXT))]).find(quote)
    assert TEXT[start:end] == found


def test_a_quotation_must_lie_in_one_piece_of_what_was_shown():
    assert not QuotationFinder(TEXT, [(0, 9)]).find("final notice is 130 days")
    assert not QuotationFinder(TEXT, [(0, 9), (21, 40)]).find("Preamble. final notice is")
    assert not QuotationFinder(TEXT, [(0, len(TEXT))]).find_near(
        "The seller may leave whenever it likes"
    )


@pytest.mark.parametrize(
    ("text", "field"),
    [
        ("party", Field(name="party")),
        ("End_Date", Field(name="End_Date", type="date")),
        ("update", Field(name="update")),
        ("fee (Number): a year", Field(name="fee", type="number", description="a year")),
        ("renews: yes/no", Field(name="renews", type="boolean")),
        ("price (EUR)", Field(name="price (EUR)")),
    ],
)
def test_a_field_is_read_from_one_line(text, field):
    assert field_from_text(text) == field
    assert field_from_text(str(field.column)) == field
