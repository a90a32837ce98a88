"""Converts Python's string offsets to and from Qt's, which count an emoji as two UTF-16 units."""


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def utf16_prefix(text: str, units: int) -> str:
    """Returns the start of the text that has this many units, without half of a pair."""
    return text.encode("utf-16-le", "replace")[: 2 * units].decode("utf-16-le", "ignore")
