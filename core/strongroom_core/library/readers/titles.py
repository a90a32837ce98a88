"""Tells a title from what programs and templates leave in its place, for every format."""

import re
import unicodedata

from strongroom_core.library.readers.blocks import plain_line

# Digits alone, a GUID or a hash, or one word round a serial number: nke-20220531, IMG_0042.
_IDENTIFIER = re.compile(
    r"[\W\d_]*|\W?(?:urn:)?(?:uuid:)?(?=\S*\d)[0-9a-f-]{16,}\W?|(?=\S*\d{6})[!-~]+"
    r"|(?:img|dscn?|scan|skm|tmp)[ _-]?\d[\d _-]*",
    re.IGNORECASE,
)
# A template's field that was never filled in: [Company name], <Subject>, {{ title }}.
_FIELD = re.compile(r"\[[^\[\]]*\]|<[^<>]* [^<>]*>|\$?\{.*\}")
# What programs call a new file or an empty title. Accents do not count. A stand-in is made of
# these words and the fillers, and perhaps a count.
_STAND_INS = """
    untitled unnamed unknown anonymous unspecified title doc document presentation slide book
    workbook sheet drawing layout page template normal none null undefined contents
    unbenannt unbenanntes titel dokument prasentation folie folientitel mappe tabelle vorlage
    titre diapositive classeur feuil modele titulo documento presentacion diapositiva libro hoja
    plantilla titolo presentazione cartel apresentacao naamloos presentatie dia
    tytułu prezentacja slajd prezentace snimek sunusu slayt esitys
    безымянный имени названия заголовок документ презентация слайд книга лист шаблон
    无标题 未命名 標題 标题 文档 演示文稿 簡報 幻灯片 投影片 工作簿 無題 文書
    プレゼンテーション スライド 제목 문서 프레젠테이션 슬라이드 تقديمي الشريحة מצגת שקופית
"""
_FILLERS = """
    microsoft ms office word excel powerpoint pdf html rtf new blank default no the your here goes
    click to add edit insert enter type master style of table
    neu neues ohne kein nouveau sans aucun de nuevo sin nuovo senza standard di sem do van
    bez programu aplikace новый без 新建 없음 عرض في של
"""
_COUNT = re.compile(r"(?<!\d)\d{1,3}\W*$")
_WORD = re.compile(r"[a-zł]+|[^\W_a-z]+")
# Only the extensions of documents: Node.js and ASP.NET are names of things.
_EXTENSIONS = (
    "do[ct][xm]?|xl[st][xmb]?|p(?:pt|ps|ot)[xm]?|od[tspg]|rtf|txt|csv|md|pdf|e?ps|dvi|tex|x?html?"
    "|mht|xml|indd|qx[dp]|p65|pmd|fm|pub|cdr|ai|psd|vsdx?|dw[gf]|wp[ds]|pages|key|tiff?|jpe?g|png"
    "|tmp|prn|rpt|msg|eml"
)
# Programs fill the title in with the file that they printed, or keep their template's.
_ORIGIN = re.compile(
    r"^Microsoft (?:Office )?(?:Word|Excel|PowerPoint|Visio|Project|Outlook) [-–] "
    rf"|\S\.(?:{_EXTENSIONS})(?:\W*$| [\[(-])"
    r"|^\W?(?:[a-z]:[\\/]|\\\\|(?:file|https?):/|/[^\s/]+/)"
    r"|(?:\btemplate|vorlage)(?:[ _-]*v?[\d.]+)?$",
    re.IGNORECASE,
)
# A stand-in is short, and the patterns need not read a paragraph.
_LONGEST = 300


def title_of(stated: str, visible: str = "") -> str:
    """The title in a file's properties, else the one that it shows. Empty if neither is one.

    A heading may name a file or a template, since a person wrote it for readers.
    """
    stated, visible = plain_line(stated), plain_line(visible)
    if not (_is_stand_in(stated) or _ORIGIN.search(stated[-_LONGEST:])):
        return stated
    return "" if _is_stand_in(visible) else visible


def _is_stand_in(text: str) -> bool:
    if len(text) > _LONGEST:
        return False
    if _IDENTIFIER.fullmatch(text) or _FIELD.fullmatch(text):
        return True
    words = _words(_COUNT.sub("", text)) - _FILLER_WORDS
    return bool(words) and words <= _STAND_IN_WORDS


def _words(text: str) -> set[str]:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return set(_WORD.findall("".join(c for c in letters if not unicodedata.combining(c))))


_STAND_IN_WORDS, _FILLER_WORDS = _words(_STAND_INS), _words(_FILLERS)
