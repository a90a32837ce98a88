"""Contracts whose right answers are known, and a scripted model that reads them."""

import json
import re

from strongroom_core.base.documents.scope import Scope
from strongroom_core.work.extraction.fields import Field, field_from_text
from strongroom_core.work.proposals.actions.extract_table import ExtractTable

FIELDS = [Field(name="party"), Field(name="end date", type="date"), Field(name="notice period")]
TERM = "The lease begins on 1 May 2024 and ends on 30 April 2027."
_SENTENCES = {
    "party": r"This contract is made with (.+? Ltd)\.",
    "end date": r"It ends on (.+?)\.",
    "notice period": r"Either side may leave with (.+?) of notice\.",
}


def contract(number):
    return (
        f"This contract is made with Supplier {number} Ltd.\n\n"
        f"It ends on {number % 28 + 1} March 2031.\n\n"
        f"Either side may leave with {30 + number} days of notice.\n"
    )


def contracts(count):
    return {f"contract-{number:02}.txt": contract(number) for number in range(count)}


def expected(number):
    return [f"Supplier {number} Ltd", f"2031-03-{number % 28 + 1:02}", f"{30 + number} days"]


def is_extraction(body):
    return "<document>" in body["messages"][-1]["content"]


def asked_fields(body):
    return list(json.loads(body["messages"][0]["content"].splitlines()[-1]))


def supplier(body):
    return int(re.search(r"Supplier (\d+)", body["messages"][-1]["content"])[1])


def read_contract(body):
    """Answers truthfully, from the text that it was shown and nothing else."""
    form = {}
    for name in asked_fields(body):
        found = re.search(_SENTENCES.get(name, "$^"), body["messages"][-1]["content"])
        form[name] = {"quote": found[0] if found else "", "value": found[1] if found else ""}
    return json.dumps(form)


def propose_table(runtime, fields=FIELDS, query="", name="Contracts", session=""):
    most = runtime.config.current.work.max_documents
    action = ExtractTable.of_matches(runtime.search, most, name, fields, query, Scope(), "cli")
    return runtime.proposals.propose(action, session, "cli")


def fill_lease_table(runtime, server, cli, add_documents):
    """Fills the table T from a model that gives a lease's start date as its end date too."""
    add_documents({"a.txt": TERM})
    both = {"value": "2024-05-01", "quote": TERM}
    server.script(json.dumps({"start date": both, "end date": both}))
    fields = [field_from_text("start date"), field_from_text("end date")]
    cli("proposals", "approve", propose_table(runtime, fields, name="T").id)
