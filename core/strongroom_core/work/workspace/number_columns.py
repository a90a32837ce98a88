"""Brings the values of a number column to one unit and scale, and marks those that have another.

As it is stored, a bare number is in its column's scale. One with a unit or a scale is in full.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from strongroom_core.base.text.amounts import Amount, tokenise
from strongroom_core.base.text.numbers import plain
from strongroom_core.base.text.units import CURRENCY, unit_name, with_unit
from strongroom_core.work.workspace.column_units import Unit, asked_unit
from strongroom_core.work.workspace.table import OTHER_UNIT, PLAIN_NUMBER, Cell, Column, Table

# A program wrote these, so that "$1.234" has only one reading.
_WITH_UNIT = re.compile(rf"(-?)([^\w\s.,()-]?)({PLAIN_NUMBER.pattern}) ?([^\d\s.,()]*)")


class _Quantity(NamedTuple):
    """A value in full, and its unit if that is known."""

    amount: Decimal
    unit: str


def with_numbers(table: Table) -> Table:
    """Returns the table with a unit for each number column, and a `number` in each cell of it.

    A column that names no unit takes the one that most of its values have.
    """
    columns, rows = list(table.columns), [dict(row.cells) for row in table.rows]
    for at, column in enumerate(columns):
        if column.type != "number":
            continue
        asked = asked_unit(column.name, column.description)
        filled = [cells for cells in rows if cells.get(column.name, Cell()).value]
        quantities = [_quantity(cells[column.name], asked) for cells in filled]
        unit = Unit(asked.name or _usual_unit(quantities), asked.scale)
        columns[at] = replace(column, unit=str(unit))
        for cells, quantity in zip(filled, quantities, strict=True):
            cells[column.name] = _in_unit(cells[column.name], quantity, unit)
    filled_rows = (replace(row, cells=cells) for row, cells in zip(table.rows, rows, strict=True))
    return replace(table, columns=tuple(columns), rows=tuple(filled_rows))


def restated(value: str, old: Column, new: Column, is_edited: bool) -> str:
    """Returns a value so that it means the same once its column has another unit or scale."""
    was, now = (asked_unit(column.name, column.description) for column in (old, new))
    # Whoever names a unit for numbers that they typed is saying what those were in.
    if was == now or not PLAIN_NUMBER.fullmatch(value) or (is_edited and was == Unit()):
        return value
    in_full = Decimal(value) * was.scale
    return with_unit(plain(in_full), was.name) if was.name else plain(in_full / now.scale)


def _usual_unit(quantities: Iterable[_Quantity | None]) -> str:
    """Accounts leave the currency off most figures, but a measure must be that of most values."""
    units = Counter(each.unit for each in quantities if each)
    usual = max(filter(None, units), key=units.__getitem__, default="")
    return usual if re.fullmatch(CURRENCY, usual) or units[usual] > units[""] else ""


def _quantity(cell: Cell, asked: Unit) -> _Quantity | None:
    """Returns what a value amounts to, or None unless it is one number with one reading."""
    if PLAIN_NUMBER.fullmatch(cell.value):
        # Multiplying, even by one, would round a reference number of thirty digits.
        amount = Decimal(cell.value) if asked.scale == 1 else Decimal(cell.value) * asked.scale
        return _Quantity(amount, asked.name or cell.unit)
    if "could mean" in cell.note:
        return None
    if (found := _WITH_UNIT.fullmatch(cell.value)) and (unit := unit_name(found[2] + found[4])):
        return _Quantity(Decimal(found[1] + found[3]), unit)
    tokens = tokenise(cell.value)
    amounts = [token for token in tokens if isinstance(token, Amount)]
    units = {unit_name(token) for token in tokens if isinstance(token, str)}
    readings = {reading for amount in amounts for reading in amount.readings}
    if len(readings) != 1 or len(units) > 1 or "" in units or cell.value.isdecimal():
        return None
    return _Quantity(readings.pop(), units.pop() if units else cell.unit)


def _in_unit(cell: Cell, quantity: _Quantity | None, unit: Unit) -> Cell:
    if quantity is None:
        return replace(cell, unit="")
    written = with_unit(plain(quantity.amount), quantity.unit)
    if quantity.unit not in ("", unit.name):
        # In the value itself, so that no copy, export or sum can lose it.
        value = written + OTHER_UNIT if unit.name else written
        return replace(cell, value=value, unit=str(Unit(quantity.unit)))
    number = plain(quantity.amount if unit.scale == 1 else quantity.amount / unit.scale)
    is_bare = unit.scale != 1 or PLAIN_NUMBER.fullmatch(cell.value)
    return replace(cell, value=number if is_bare else written, number=number, unit=str(unit))
