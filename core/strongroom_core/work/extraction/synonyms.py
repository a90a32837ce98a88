"""Other words that a document may use for those of a field's name. They only guide a search."""

import re
from collections.abc import Iterator

_GROUPS = """
revenue, sales, net sales, turnover
income, profit, earnings, loss
cost, expense, expenditure, spending
capital expenditure, capex, purchases of property, capital spending
debt, borrowings, indebtedness, loans
equity, net assets
price, fee, charge, consideration
salary, pay, compensation, remuneration, wage
employees, people, staff, headcount, workforce, personnel, workers, colleagues
auditor, accounting firm, accountants
fiscal year, financial year, reporting period
ceo, chief executive
cfo, chief financial officer, finance director
headquarters, head office, principal executive offices, registered office
r&d, research and development
supplier, vendor, seller, contractor, provider
customer, client, buyer, purchaser
party, between
jurisdiction, governing law, governed by the laws, applicable law
effective date, start date, commencement date, dated, made as of, entered into
end date, expiry date, expiration date, expires, until
term, duration, period of, remain in effect, expire
termination, cancellation
deadline, due date, no later than
author, prepared by, written by
owner, responsible, maintained by
approver, approved by, signed by
revision, version, issue, edition
cause, reason, due to
location, site, place, address
severity, priority, impact
weight, mass
maximum, limit, up to
warranty, guarantee
"""
_SYNONYMS = [line.split(", ") for line in _GROUPS.strip().splitlines()]


def other_names(name: str) -> Iterator[str]:
    """Yields the name with a word or phrase of it replaced, as "net profit" for "net income"."""
    name = " ".join(name.lower().replace("_", " ").split())
    for group in _SYNONYMS:
        for phrase in sorted(group, key=len, reverse=True):
            if found := re.search(rf"\b{re.escape(phrase.removesuffix('s'))}s?\b", name):
                before, after = name[: found.start()], name[found.end() :]
                yield from (f"{before}{other}{after}" for other in group if other != phrase)
                break
