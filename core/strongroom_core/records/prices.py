"""What a model call costs, and how amounts are shown."""

from decimal import Decimal

from strongroom_core.config.declared.site import Price

_MILLION = 1_000_000


def cost(price: Price, input_tokens: int, cached_tokens: int, output_tokens: int) -> Decimal:
    """Servers count cached tokens among the input tokens."""
    cached_tokens = min(cached_tokens, input_tokens)
    input_rate, cached_rate, output_rate = price.input, price.cached_input, price.output
    if price.tier_tokens is not None and input_tokens > price.tier_tokens:
        input_rate = _first(price.tier_input, input_rate)
        output_rate = _first(price.tier_output, output_rate)
        cached_rate = cached_rate if price.tier_cached_input is None else price.tier_cached_input
    return (
        (input_tokens - cached_tokens) * input_rate
        + cached_tokens * _first(cached_rate, input_rate)
        + output_tokens * output_rate
    ) / _MILLION


def money(amount: Decimal, currency: str = "") -> str:
    """Two decimals, or enough to show that a small amount is not nothing."""
    places = min(9, 1 - amount.adjusted()) if 0 < amount < Decimal("0.1") else 2
    whole, _, fraction = f"{amount:,.{places}f}".partition(".")
    return f"{whole}.{fraction.rstrip('0'):0<2} {currency}".strip()


def _first(rate: Decimal | None, otherwise: Decimal) -> Decimal:
    return otherwise if rate is None else rate
