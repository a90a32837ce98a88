import pytest
from hypothesis import given
from hypothesis import strategies as st

from strongroom_core.work.extraction.fields import Field
from strongroom_core.work.extraction.replies import FieldReply, read_reply

FIELDS = [Field(name="party"), Field(name="end date")]
PARTY = FieldReply("Acme", "with Acme")
FORM = '{"party": {"quote": "with Acme", "value": "Acme"}, "end date": {"quote": "", "value": ""}}'


@pytest.mark.parametrize(
    "reply",
    [
        FORM,
        f"Here it is {{as asked}}:\n```json\n{FORM}\n```\nAnything else?",
        FORM.replace('"', "'"),
        FORM.replace("}", ",}"),
        FORM.replace("party", "Party").replace("end date", "END_DATE"),
        FORM.replace('"value": ""', '"value": null'),
        FORM.replace('"value": ""', '"value": "Not specified in the document."'),
        f'{{"fields": {FORM}}}',
        '{"party": {"value": "Acme", "quotation": "with Acme"}}',
        '{"party": "Acme", "party_quote": "with Acme", "end_date": "N/A"}',
        '[{"field": "party", "value": "Acme", "quote": "with Acme"}]',
        '{"party": {"quote": "with Acme", "value": "Acme"}}\n{"end date": {"value": ""}}',
    ],
)
def test_the_form_is_read_in_any_usual_shape(reply):
    assert read_reply(reply, FIELDS) == {"party": PARTY, "end date": FieldReply()}


def test_one_object_for_each_field_loses_none():
    reply = '{"party": "Acme"}\n{"end date": "2031"}'
    assert read_reply(reply, FIELDS) == {
        "party": FieldReply("Acme"),
        "end date": FieldReply("2031"),
    }


def test_plain_lines_are_read():
    reply = "- **Party**: Acme\n- End date: unknown"
    assert read_reply(reply, FIELDS) == {"party": FieldReply("Acme"), "end date": FieldReply()}


@pytest.mark.parametrize("tail", ['"value": "31 Ma', '"value": 20', '"value": '])
def test_a_reply_that_breaks_off_settles_only_its_whole_fields(tail):
    reply = '{"party": {"quote": "with Acme", "value": "Acme"}, "end date": {"quote": "x", ' + tail
    assert read_reply(reply, FIELDS, is_whole=False) == {"party": PARTY}


def test_a_field_may_be_called_value():
    fields = [Field(name="value"), Field(name="name")]
    name, value = '{"quote": "with Acme", "value": "Acme"}', '{"quote": "9.50 net", "value": 9.50}'
    reply = f'{{"name": {name}, "value": {value}}}'
    assert read_reply(reply, fields) == {"name": PARTY, "value": FieldReply("9.50", "9.50 net")}


@pytest.mark.parametrize("reply", ["I cannot help.", '{"colour": "red"}', "{" * 5000, "[{" * 5000])
def test_a_reply_that_is_not_the_form_settles_nothing(reply):
    assert read_reply(reply, FIELDS) == {}


@given(st.lists(st.sampled_from([*"{}[],:\"'\\ 1", '"party"', '"value"', "null", '"\\ud800"'])))
def test_any_reply_gives_text_that_can_be_stored(pieces):
    for claim in read_reply("".join(pieces), FIELDS).values():
        assert "".join(claim).encode().decode() == claim.value + claim.quote
