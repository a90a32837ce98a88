"""Sums in decimal, so that 0.1 and 0.2 make 0.3 and no text is counted as zero."""

import math
import re
from decimal import Decimal

import apsw

from strongroom_core.errors import StrongroomError

_DIGITS = re.compile(r"-?[0-9]{1,18}(?:\.[0-9]+)?")


def shown(value: object) -> str:
    if isinstance(value, float) and math.isfinite(value):
        return f"{_decimal(value).normalize():f}"
    return "" if value is None else str(value)


def install_sums(connection: apsw.Connection) -> None:
    for name, kind in (("sum", _Sum), ("total", _Sum), ("avg", _Average)):
        connection.create_window_function(name, kind, 1)


def _decimal(value: float) -> Decimal:
    """The decimal that was meant, without what binary subtraction leaves behind."""
    if abs(value) < 1e-9 and abs(value.as_integer_ratio()[0]) < 1024:
        return Decimal(0)
    rounded = round(value, 6)
    if abs(value - rounded) <= 1e-9 * min(1, abs(value)):
        value = rounded
    # Up to 15 digits are certain, and a 16th where it holds the cents of a very large amount.
    return Decimal(repr(value) if abs(value) >= 1e13 else f"{value:.15g}")


class _Sum:
    def __init__(self) -> None:
        self._sum = Decimal(0)
        self._count = 0

    def step(self, value: object, sign: int = 1) -> None:
        if value is None:
            return
        if isinstance(value, float):
            self._sum += sign * _decimal(value)
        elif isinstance(value, int) or (isinstance(value, str) and _DIGITS.fullmatch(value)):
            self._sum += sign * Decimal(value)
        else:
            raise StrongroomError(f'"{str(value)[:60]}" is not a number, so it cannot be added up.')
        self._count += sign

    def inverse(self, value: object) -> None:
        self.step(value, -1)

    def value(self) -> float | None:
        if not self._count:
            return None
        is_whole = self._sum == self._sum.to_integral() and abs(self._sum) < 2**63
        return int(self._sum) if is_whole else float(self._sum)

    def final(self) -> float | None:
        return self.value()


class _Average(_Sum):
    def value(self) -> float | None:
        return float(self._sum / self._count) if self._count else None
