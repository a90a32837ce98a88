"""The currencies, measures and scales that stand beside a number."""

import re
import unicodedata

_CODES = "USD|EUR|GBP|CHF|JPY|CAD|AUD|NZD|CNY|INR|SEK|NOK|DKK|PLN|CZK|HUF|RUB|BRL|MXN|ZAR"
CURRENCY_SIGNS = "€£¥₹₽₩₺₪"
# A currency as a cell writes it, and as it stands in prose that has been through `normalise`.
CELL_CURRENCY = rf"(?:[A-Z]{{0,2}}\$|[{CURRENCY_SIGNS}]|zł|kr\.?|Kč|Fr\.|{_CODES})"
CURRENCY = rf"(?:(?:\b[a-z]{{1,2}})?\$|[{CURRENCY_SIGNS}]|(?<![a-z])(?:{_CODES.lower()})(?![a-z]))"
SCALES = {
    "hundred": 100,
    "thousand": 10**3,
    "lakh": 10**5,
    **dict.fromkeys(
        "million mn mio millionen millions millones milioni miljoen млн".split(), 10**6
    ),
    "crore": 10**7,
    **dict.fromkeys("billion bn mrd milliarde milliarden milliard milliards".split(), 10**9),
    **dict.fromkeys("miliardi miljard млрд".split(), 10**9),
    "trillion": 10**12,
}
SHORT_SCALES = {"k": 10**3, "m": 10**6, "mm": 10**6, "b": 10**9}
SYMBOLS = {"$": "usd", "£": "gbp", "€": "eur", "¥": "jpy", "₹": "inr", "%": "percent"}

_SYMBOL_OF = {name: symbol for symbol, name in SYMBOLS.items()}
_SPELLINGS = SYMBOLS | {"us$": "usd", "dollar": "usd", "euro": "eur", "per cent": "percent"}
_SPELLINGS |= dict.fromkeys(["prozent", "procent", "pourcent"], "percent")
_CELL_CURRENCY = re.compile(CELL_CURRENCY)
_MEASURE = re.compile(
    r"%|‰|°[cf]?|[kmc]?[gmlt]|m[23²³]|[kmg]?(?:wh?|b)|k|bn|h|hr|hour|std\.?|min|minute|m?s|sec|second"
    r"|day|week|month|year|lb|oz|ft|mi|mile|tonne|ton|bar|psi|pc|piece|unit|stk\.?|km/h|mph|rpm"
)
_SAME_MEASURE = {"hr": "h", "hour": "h", "minute": "min", "sec": "s", "second": "s"}


def normalise(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def is_currency(unit: str) -> bool:
    return bool(_CELL_CURRENCY.fullmatch(unit))


def is_unit(text: str) -> bool:
    return is_currency(text) or bool(_MEASURE.fullmatch(text.lower().removesuffix("s") or text))


def measure_name(word: str) -> str:
    """One spelling for each measure, such as "h" for "Hours". Empty for any other word."""
    singular = word.lower().removesuffix("s") if len(word) > 2 else word
    return _SAME_MEASURE.get(singular, singular) if _MEASURE.fullmatch(singular.lower()) else ""


def unit_name(written: str) -> str:
    """One spelling for each currency and measure. Empty for a word that is neither."""
    word = re.sub(r"^u\.?s\.?\s", "", normalise(written))
    if name := _SPELLINGS.get(word.removesuffix("s")):
        return name
    if word == "percent" or re.fullmatch(CURRENCY, word) or is_currency(word):
        return word
    return measure_name(word)


def with_unit(number: str, unit: str) -> str:
    """Writes a number with a unit that `unit_name` gave, which may be empty."""
    symbol = _SYMBOL_OF.get(unit, "")
    if symbol == "%":
        return f"{number}%"
    if symbol:
        return f"-{symbol}{number[1:]}" if number.startswith("-") else symbol + number
    if re.fullmatch(CURRENCY, unit):
        return f"{number} {unit.upper()}"
    is_word = unit in ("day", "week", "month", "year", "mile", "tonne", "ton", "piece", "unit")
    return f"{number} {unit}{'s' if is_word and number != '1' else ''}".strip()
