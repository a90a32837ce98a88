"""Reads the unit that a field asks for."""

import re
from typing import NamedTuple

from strongroom_core.base.text.captions import MONEY, scales_named
from strongroom_core.base.text.units import CURRENCY, SCALES, normalise, unit_name, with_unit

_ASKED_UNIT = re.compile(rf"{MONEY}|%|\bper ?cent|(?:\bin |\(|\bof )(?P<measure>[^\s(),.;]+)")


class Unit(NamedTuple):
    """What a field asks for, such as "usd" at a scale of a million. Either may be unstated."""

    name: str = ""
    scale: int = 1

    def __str__(self) -> str:
        """Such as "USD millions", "days" or "%"."""
        scale = next((f"{word}s" for word, size in SCALES.items() if size == self.scale), "")
        is_code = re.fullmatch(CURRENCY, self.name)
        name = self.name.upper() if is_code else with_unit("", self.name)
        return f"{name} {scale}".strip()


NO_UNIT = Unit()


def asked_unit(name: str, description: str) -> Unit:
    """The unit in a field's words, such as "net income, in USD millions" or "notice (days)"."""
    text = normalise(f"{name}; {description}").replace("_", " ")
    scales = scales_named(text)
    names = {unit_name(match["measure"] or match[0]) for match in _ASKED_UNIT.finditer(text)}
    names |= {unit_name(money) for money in re.findall(MONEY, text)}
    names.discard("")
    return Unit(names.pop() if len(names) == 1 else "", scales.pop() if len(scales) == 1 else 1)
