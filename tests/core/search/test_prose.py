"""A pasted question or paragraph is text, whatever signs it has."""

import pytest

from strongroom_core.search.query import Filter, Not, QueryText, parse


@pytest.mark.parametrize(
    "prose",
    [
        "The pump -which failed twice- was replaced in the spring.",
        "what happens to the seal when the temperature falls to -20",
        "Is -5 too cold?",
        "Do NOT open the valve while the pump is running.",
        "Prices* are net of tax, and *some* of them (see the list) will rise.",
        "The ratio in:out was low. Nobody knew why it had fallen.",
        "It was sent From:Smith to:Jones on the first of May.",
        'Is the 5" pipe (or the 3" one :-) still in the yard?',
        "Die Pumpe -sie fiel zweimal aus- wurde im Frühjahr durch eine neue aus Bremen ersetzt.",
    ],
)
def test_signs_in_prose_are_no_syntax(prose):
    query = parse(prose)
    assert (query.required, query.filters) == ((), ())
    assert query.wanted == parse(prose, question=True).wanted


def test_syntax_around_prose_still_counts():
    query = parse("type:pdf How do I replace the seal of the pump? -draft from:smith")
    assert query.filters == (Filter("type", "pdf"), Filter("from", "smith"))
    assert query.required == (Not(QueryText("draft")),)
    assert parse("What is the pressure in:reports for the old pump?").filters
    assert parse("how do I configur* the pump for the winter").wanted[3].prefix


def test_a_question_is_plain_text_with_filters():
    typed = '"big pump" AND val* -seal type:pdf gask'
    query = parse(typed, question=True, typing=True)
    assert parse(typed).has_syntax
    assert (query.has_syntax, query.unfinished) == (False, True)
    assert query.filters == (Filter("type", "pdf"),)


def test_a_repeated_word_counts_more(add_documents, find):
    add_documents({"pump.txt": "An old pump.", "seal.txt": "An old seal."})
    assert find("the seal of the pump is a rubber seal")[0] == "seal.txt"
    assert find("the pump with a seal is a water pump")[0] == "pump.txt"
