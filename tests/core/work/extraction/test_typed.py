import pytest

from strongroom_core.base.errors import StrongroomError
from strongroom_core.work.extraction.fields import field_from_text
from strongroom_core.work.extraction.typed import typed_value

NUMBER, DATE, YES_NO = "n (number)", "d (date)", "b (yes/no)"
MILLIONS, DAYS = "income (number): in USD millions", "notice (number): in days"


def typed(column, text, **more):
    return typed_value(field_from_text(column).column, text, **more)


@pytest.mark.parametrize(
    ("column", "text", "stored"),
    [
        (NUMBER, "164,000", "164000"),
        (NUMBER, " 164\u202f000 ", "164000"),
        (NUMBER, "1.234,50", "1234.5"),
        (NUMBER, "12,5", "12.5"),
        (NUMBER, "0.125", "0.125"),
        (NUMBER, "558.9290", "558.929"),
        (NUMBER, "($4,935)", "-$4935"),
        (NUMBER, "−5", "-5"),
        (NUMBER, "300k", "300000"),
        (NUMBER, "£1.2m", "£1200000"),
        (NUMBER, "１２", "12"),
        (NUMBER, "0042", "0042"),
        (NUMBER, " ", ""),
        (MILLIONS, "$1.2 billion", "1200"),
        (MILLIONS, "12", "12"),
        (DAYS, "30 days", "30"),
        ("margin (number): in percent", "7%", "7"),
        ("length (number): in m", "5 m", "5"),
        (DATE, "4 March 2031", "2031-03-04"),
        (DATE, "25/04/2031", "2031-04-25"),
        (DATE, "2031-3-4", "2031-03-04"),
        (YES_NO, "Y", "yes"),
        (YES_NO, "False", "no"),
        ("words", " about 300k", " about 300k"),
    ],
)
def test_what_is_typed_takes_the_columns_type(column, text, stored):
    assert typed(column, text) == stored


@pytest.mark.parametrize(
    ("column", "text", "cause"),
    [
        (NUMBER, "about 300k", "not a number"),
        (NUMBER, "10-20", "not a number"),
        (NUMBER, "=1+1", "not a number"),
        (NUMBER, "NaN", "not a number"),
        (NUMBER, "1.200", "could mean 1.2 or 1200"),
        (NUMBER, "558.929", "Type 558.9290 or 558929"),
        (NUMBER, "5m", "a unit or a scale"),
        (NUMBER, "7%", "has a unit"),
        (DAYS, "3 months", "not in this column's unit"),
        (MILLIONS, "€5", "not in this column's unit"),
        (DATE, "03/04/2031", "could mean 2031-03-04 or 2031-04-03"),
        (DATE, "25/04/31", "century"),
        (DATE, "2031-02-30", "no such day"),
        (DATE, "March 2031", "not a whole date"),
        (DATE, "2031-03-04 10:30", "has a time"),
        (YES_NO, "no idea", "neither yes nor no"),
    ],
)
def test_anything_else_is_refused_with_its_cause(column, text, cause):
    with pytest.raises(StrongroomError, match=cause):
        typed(column, text)


def test_a_comma_is_not_guessed_at_where_it_is_the_decimal_mark():
    with pytest.raises(StrongroomError, match="could mean 164 or 164000"):
        typed(NUMBER, "164,000", decimal_mark=",")


def test_a_cell_that_has_a_unit_can_keep_one():
    assert typed(DAYS, "4 months", previous="3 months") == "4 months"
