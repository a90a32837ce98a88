"""A saved table as plain values."""


def values_of(tables, name):
    """The header, and then each row's document and values."""
    table = tables.get(name)
    rows = ([row.document, *(row.cell(c).value for c in table.columns)] for row in table.rows)
    return [table.header, *rows]
