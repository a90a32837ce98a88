"""Models for the scripted server that give second opinions."""

import json

from strongroom_core.base.text.markdown_sentences import claims_in
from strongroom_core.verification.second_opinion_exam import CLAIMS

_TRUTH = {claims_in(claim)[0].text: is_true for claim, is_true in CLAIMS.items()}


def form_in(body):
    """The passages and claims of a request for a second opinion, or None for another request."""
    if body["messages"][0]["content"].startswith("You check claims"):
        return json.loads(body["messages"][-1]["content"])
    return None


def is_exam(body):
    form = form_in(body)
    return bool(form) and form["claims"]["A"]["claim"] in _TRUTH


def opinions(body, verdict, quote=None):
    """A reply with `verdict(claim)` for each claim. It quotes the cited passage unless told."""
    form = form_in(body)
    texts = {each["number"]: each["text"] for each in form["passages"]}
    return json.dumps(
        {
            id_: {
                "quote": texts[each.get("cites", [min(texts)])[0]] if quote is None else quote,
                "verdict": verdict(each["claim"]),
            }
            for id_, each in form["claims"].items()
        }
    )


def yes_sayer(body):
    return opinions(body, lambda claim: "supported")


def graduate(verdict="supported", quote=None):
    """Passes the exam, and then gives every claim this verdict and this quotation."""

    def respond(body):
        if is_exam(body):
            return opinions(body, lambda claim: "supported" if _TRUTH[claim] else "contradicted")
        return opinions(body, lambda claim: verdict, quote)

    return respond
