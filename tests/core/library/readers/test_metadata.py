from datetime import UTC, datetime

import pytest

from strongroom_core.library.readers.metadata import author_of, own_date


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2015-03-02", datetime(2015, 3, 2)),
        ("2015", datetime(2015, 1, 1)),
        ("2 March 2015", datetime(2015, 3, 2)),
        ("02.03.2015", datetime(2015, 3, 2)),
        ("2015-03-02T23:30:00.123456789", datetime(2015, 3, 2, 23, 30, 0, 123456)),
        ("2015-03-02T23:30:00Z", datetime(2015, 3, 2, 23, 30, tzinfo=UTC)),
        ("2015-03-02 23:30:00 +0100", datetime(2015, 3, 2, 22, 30, tzinfo=UTC)),
        ("Mon, 2 Mar 2015 23:30:00 -0800 (PST)", datetime(2015, 3, 3, 7, 30, tzinfo=UTC)),
        ("Mon, 2 Mar 2015 23:30:00 -0000", datetime(2015, 3, 2, 23, 30, tzinfo=UTC)),
        ("Mon, 2 Mar 15 23:30 GMT", datetime(2015, 3, 2, 23, 30, tzinfo=UTC)),
        ("Monday, March 2, 2015 11:30 PM", datetime(2015, 3, 2, 23, 30)),
    ],
)
def test_a_date_is_read_as_it_is_written(text, moment):
    assert own_date(text) == moment.timestamp()


@pytest.mark.parametrize(
    "text",
    [
        *("", "soon", "03/02/2015", "2015-02-30", "1601-01-01T00:00:00Z", "0101-01-01"),
        *("1970-01-01T00:00:00Z", "1980-01-01", "2013-12-23T23:15:00Z", "4501-01-01"),
    ],
)
def test_a_default_or_doubtful_date_gives_way_to_the_next(text):
    assert own_date(text) is None
    assert own_date(text, None, "2015-03-02") == datetime(2015, 3, 2).timestamp()


def test_a_program_or_an_account_is_no_author():
    assert author_of("python-docx", "openpyxl", "Microsoft Office User", " ", "Admin") == ""
    assert author_of("Okafor, Ada") == "Okafor, Ada"
    assert author_of("Okafor, Ada; Jo Berg", "Jo Berg") == '"Okafor, Ada", Jo Berg'
