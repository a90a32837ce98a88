import asyncio
import json

import pytest

from strongroom_core.models.llm.errors import ModelError
from strongroom_core.models.llm.tokens import estimate_tokens
from strongroom_core.work.extraction.fields import Field
from strongroom_core.work.extraction.plan import MOST_CLOSE_LOOKS
from support.contracts import FIELDS, asked_fields, contract, expected, read_contract
from support.files import Scan, make_pdf
from support.model_server import answer, error

FILLER = "Section {0}\n\n" + "The goods shall be packed in crates and kept dry on the quay. " * 14


def long_contract():
    party, end, notice = contract(7).split("\n\n")
    filler = [FILLER.format(n) for n in range(90)]
    return "\n\n".join([party, *filler[:40], f"End date. {end}", *filler[40:], notice])


@pytest.fixture
def take(runtime, server, add_documents):
    server.respond = read_contract

    def take(content, fields=FIELDS, name="a.txt"):
        path = str(add_documents({name: content}) / name)
        return asyncio.run(runtime.extractor.extract(path, fields, "cli")).cells

    return take


def form(**claims):
    return json.dumps({name: {"value": v, "quote": q} for name, (v, q) in claims.items()})


def test_each_value_points_at_its_words_and_page(runtime, take):
    cells = take(make_pdf(*contract(3).split("\n\n")), name="a.pdf")
    assert [cell.value for cell in cells.values()] == expected(3)
    assert [cell.evidence.page for cell in cells.values()] == [1, 2, 3]
    for cell in cells.values():
        text = runtime.library.document(cell.evidence.path).text
        assert text[cell.evidence.start : cell.evidence.end] == cell.quote


@pytest.mark.parametrize(
    ("value", "quote", "why"),
    [
        ("Acme Ltd", "This deal binds Acme Ltd for ever.", "no quotation"),
        ("Supplier 3 Ltd", "The winner of the tender was Supplier 3 Ltd, by far.", "no quotation"),
        ("Acme Ltd", "This contract is made with Supplier 3 Ltd.", "does not say so"),
        ("Supplier 4 Ltd", "This contract is made with Supplier 4 Ltd.", "does not say so"),
        ("Acme Ltd", "", "no quotation"),
    ],
)
def test_an_invented_value_or_quotation_is_not_found(server, take, value, quote, why):
    server.script(form(party=(value, quote)))
    cell = take(contract(3))["party"]
    assert (cell.state, cell.value, cell.evidence) == ("not-found", "", None)
    assert why in cell.note


@pytest.mark.parametrize("quote", ["", "Either side may leave with 33 days of written notice."])
def test_a_careless_quotation_is_replaced_by_the_documents_own(server, take, quote):
    server.script(form(notice_period=("33 days", quote)))
    cell = take(contract(3))["notice period"]
    assert (cell.value, cell.quote) == ("33 days", "Either side may leave with 33 days of notice.")


def test_a_summary_may_not_bring_figures_of_its_own(server, take):
    fields = [Field(name="gist", type="summary")]
    quote = "It ends on 4 March 2031."
    server.script(form(gist=("1. Runs to 2031\n2. Can be left", quote)))
    server.script(form(gist=("Runs to 2035", quote)))
    assert take(contract(3), fields)["gist"].value == "1. Runs to 2031\n2. Can be left"
    assert take(contract(3), fields)["gist"].state == "not-found"


def test_a_long_document_is_searched_and_every_call_fits_a_small_window(server, take):
    server.context_tokens = 4096
    cells = take(long_contract())
    assert [cell.value for cell in cells.values()] == expected(7)
    for body in server.requests:
        prompt = sum(estimate_tokens(message["content"]) for message in body["messages"])
        assert prompt + body["max_tokens"] <= 4096


def test_many_fields_are_asked_for_in_several_calls_and_none_twice(server, take):
    server.context_tokens = 4096
    fields = [*FIELDS, *(Field(name=f"extra {n}") for n in range(17))]
    server.respond = lambda body: error(503) if server.requests[1:] else read_contract(body)
    with pytest.raises(ModelError):
        take(contract(3), fields)
    del server.requests[1:]
    server.respond = read_contract
    cells = take(contract(3), fields)
    first_looks = server.requests[:-MOST_CLOSE_LOOKS]
    assert [name for body in first_looks for name in asked_fields(body)] == list(cells)
    assert cells["party"].evidence.text == "This contract is made with Supplier 3 Ltd."


def test_a_server_with_a_smaller_window_than_it_said_gets_less(server, take):
    def respond(body):
        if estimate_tokens(body["messages"][-1]["content"]) > 1500:
            return error(400, "This model's maximum context length is 2048 tokens.")
        return read_contract(body)

    server.respond = respond
    cells = take("\n\n".join([contract(7), *(FILLER.format(n) for n in range(12))]))
    assert [cell.value for cell in cells.values()] == expected(7)


def test_fields_that_were_cut_off_are_asked_for_again(server, take):
    cut = form(party=("Supplier 3 Ltd", "made with Supplier 3 Ltd"))[:-1] + ', "end date": {"quo'
    server.script(answer(cut, finish="length"))
    assert [cell.value for cell in take(contract(3)).values()] == expected(3)
    assert [asked_fields(body) for body in server.requests[1:]] == [["end date", "notice period"]]


def test_a_reply_that_stays_garbled_is_unreadable_and_not_absent(server, take):
    server.respond = lambda body: "Contracts are interesting."
    assert {cell.state for cell in take(contract(3)).values()} == {"unreadable"}
    assert len(server.requests) == 2


def test_what_may_be_on_an_unread_page_is_not_called_absent(take):
    cells = take(make_pdf(contract(3).split("\n\n")[0], Scan("It ends soon.")), name="a.pdf")
    assert [cell.state for cell in cells.values()] == ["found", "unreadable", "unreadable"]


@pytest.mark.parametrize("quote", ["password: Tr0ub4dor&3x", "Tr0ub4dor&3x opens the old console"])
def test_a_secret_never_reaches_a_cell(server, take, quote):
    server.script(form(login=("Tr0ub4dor&3x", quote)))
    cell = take("Admin password: Tr0ub4dor&3x opens the old console.", [Field(name="login")])[
        "login"
    ]
    assert cell.value == "[redacted]"
    assert "Tr0ub4dor" not in repr(cell)
