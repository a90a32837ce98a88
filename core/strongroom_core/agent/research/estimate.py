"""Works out a plan's budget before it is started."""

from strongroom_core.agent.research.plan import Plan
from strongroom_core.agent.research.sizes import Sizes, reply_tokens
from strongroom_core.agent.services import Services
from strongroom_core.base.events import Surface
from strongroom_core.base.text.wording import counted
from strongroom_core.records.usage.ledger import money

_INSTRUCTION_TOKENS = 300


def describe_budget(plan: Plan, readings: int, services: Services, surface: Surface) -> str:
    """Words the most that so many readings and the report may take. It makes no request."""
    sizes, settings = Sizes(plan.context_tokens), services.config.current
    findings = reply_tokens(sizes.findings)
    calls = [(sizes.reading_tokens, findings)] * readings * (2 if sizes.is_large else 1)
    written = [sum(len(part.paths) for part in plan.parts)]
    written += [len(part.paths) for part in plan.parts if sizes.is_large]
    calls += [
        (min(documents * findings, sizes.writing_tokens), reply_tokens(sizes.sentences))
        for documents in written
    ]
    if settings.verification.second_opinion:
        calls += [(sizes.reading_tokens, findings)] * (len(plan.parts) + len(written))
    read = sum(each + _INSTRUCTION_TOKENS for each, _ in calls)
    replied = sum(each for _, each in calls)
    model = services.model.client.model_name(surface)
    cost = services.estimator().usage.price(model, read, 0, replied)
    tokens = round(read + replied, -2)
    budget = f"Budget: up to {counted(len(calls), 'model call')} and about {tokens:,} tokens"
    budget += f", about {money(cost, settings.allowance.currency)}." if cost else "."
    if len(calls) > settings.long_jobs.max_rounds or tokens > settings.long_jobs.max_tokens:
        budget += " That is more than one run may use (long_jobs), so it may pause on the way."
    return budget
