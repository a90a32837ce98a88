"""Long documents with one fact a page, and a scripted model that summarises them."""

import re

from support.files import make_pdf

FILLER = "The crew walked the line and logged nothing else of note that day."
FACT = re.compile(r"Pump P\d+ delivered [\d,]+ litres")


def fact(page):
    return f"Pump P{page} delivered {1000 + 7 * page:,} litres"


def page_text(page):
    return "\n".join([f"{fact(page)}.", *[FILLER] * 12])


def logbook(pages):
    return make_pdf(*map(page_text, range(1, pages + 1)))


def asked(body):
    return body["messages"][-1]["content"]


def is_part(body):
    """Whether the request holds the document's own text, and not notes."""
    return FILLER in asked(body)


def pages_sent(requests):
    texts = (asked(body) for body in requests if is_part(body))
    return [int(page) for text in texts for page in re.findall(r"Pump P(\d+)", text)]


def note_taker(marker=""):
    """A model that keeps the facts, as many as it is allowed, and puts `marker` after each."""

    def respond(body):
        facts = FACT.findall(asked(body))
        limit = re.search(r"at most (\d+) bullets", asked(body))
        count = min(int(limit[1]) if limit else len(facts), len(facts))
        kept = [facts[-1 - index * len(facts) // count] for index in range(count)]
        return "\n".join(f"- {each}{marker}." for each in reversed(kept)) or "None."

    return respond
