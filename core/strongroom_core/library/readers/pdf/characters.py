"""A page's characters as PDFium reads them, and as they are stored."""

import re
import sys
import unicodedata
from functools import partial

import pypdfium2 as pdfium
from pypdfium2 import raw

from strongroom_core.library.readers.hyphens import LINE_END_HYPHEN

# Chinese and Japanese are broken into lines anywhere, even within a word.
_WIDE = "[\u3001-\u9fff\uff01-\uff5e]"
UNSPACED_BREAK = re.compile(f"(?<={_WIDE}) ?\r?\n(?={_WIDE})")

# PDFium also puts one of these where it took a hyphen from the end of a line.
_CONTROL = re.compile("[\ufffe\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
# TeX's fonts keep ff, fi, fl, ffi and ffl among the controls, and may not say what they are.
_TEX_LIGATURE = re.compile("[\x0b\x0c\x0e\x0f\x1b-\x1f](?=[a-z]{2})|[\x0b\x1b](?<=[a-z].)")
# Some fonts map their space to a tab or to half of a line break.
_LIKE_SPACE = re.compile(r"\r(?!\n)|\n(?<!\r\n)")
# Ligatures, and the shapes that Arabic letters take within a word.
_PRINTERS_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fdf]+")
_ALEF_LAM = re.compile("[\u0622\u0623\u0625\u0627]\u0644")
# Where the text turns back to run from right to left, PDFium drops the space.
_TURN = re.compile("(?<=[A-Za-z])(?=[\u05d0-\u05ea\u0621-\u064a])")
_SURROGATE = re.compile("[\ud800-\udfff]")


def printed_text(letters: pdfium.PdfTextPage) -> str:
    """The page's characters, each at the index that PDFium knows it by.

    A control character becomes a space, and a hyphen at the end of a line LINE_END_HYPHEN.
    """
    text, count = letters.get_text_range(), letters.count_chars()
    if len(text) != count:  # That quick way drops some controls, and joins surrogate pairs.
        codes = (raw.FPDFText_GetUnicode(letters, index) for index in range(count))
        text = "".join(chr(min(code, sys.maxunicode)) for code in codes)
    text = _TEX_LIGATURE.sub(partial(_ligature, letters), text)
    text = _CONTROL.sub(
        lambda found: LINE_END_HYPHEN if raw.FPDFText_IsHyphen(letters, found.start()) else " ",
        text,
    )
    if not text.count("\r") == text.count("\n") == text.count("\r\n"):
        text = _LIKE_SPACE.sub(" ", text)
    if "\u0644" in text:
        text = _ALEF_LAM.sub(partial(_in_order, letters), text)
    return text.replace("\t", " ").replace("\xa0", " ")


def as_stored(printed: str) -> str:
    """The text with ordinary letters for ligatures, and with whole characters only."""
    if printed.isascii():
        return printed
    if _SURROGATE.search(printed):
        printed = printed.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
    return _TURN.sub(" ", without_printers_forms(printed)).replace("\xad", "")


def without_printers_forms(text: str) -> str:
    return _PRINTERS_FORMS.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)


def _ligature(letters: pdfium.PdfTextPage, found: re.Match[str]) -> str:
    is_unmapped = raw.FPDFText_HasUnicodeMapError(letters, found.start()) == 1
    is_bitmap_font = raw.FPDFText_GetFontInfo(letters, found.start(), None, 0, None) <= 1
    return chr(0xFB00 + (ord(found[0]) - 0x0B) % 16) if is_unmapped and is_bitmap_font else found[0]


def _in_order(letters: pdfium.PdfTextPage, pair: re.Match[str]) -> str:
    """Puts back in order two Arabic letters that share a glyph, which PDFium reverses."""
    is_one_glyph = letters.get_charbox(pair.start()) == letters.get_charbox(pair.start() + 1)
    return pair[0][::-1] if is_one_glyph else pair[0]
