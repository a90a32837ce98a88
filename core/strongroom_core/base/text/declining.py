"""Recognises an answer that says that the library does not hold what was asked.

The model is asked to write `SIGN` after such a sentence, which works in any language. Where it
does not, the usual phrases of the major languages are recognised.
"""

import re
from dataclasses import dataclass

from strongroom_core.base.text.amounts import amounts_in, is_year
from strongroom_core.base.text.markdown_sentences import Sentence, claims_in

SIGN = "[NO_ANSWER]"
NOT_FOUND = "I could not find that in the documents."

_SIGNS = re.compile(rf"[ \t]?(?P<emphasis>[*`]{{0,2}}){re.escape(SIGN)}(?P=emphasis)")
_GAP = r"\b.{0,120}?\b"
_TEXTS = r"(?:documents?|passages?|library|sources?|texts?|manuals?|excerpts?|search results)"
# Each needs the speaker or the documents: "The crew could not find the leak" is a claim.
_PHRASES = {
    "English": (
        r"\bi(?:'m| am| was)? (?:\w+ )?(?:can ?not|can't|could ?not|couldn't|unable to|not able to"
        r"|wasn't able to|did ?not|didn't) (?:\w+ )?(?:find|answer|determine|locate|tell|say)\b",
        r"\bi (?:do not|don't) (?:know|have|see)\b|\bi (?:found|have|see) (?:no|nothing)\b",
        rf"\b{_TEXTS} (?:\w+ ){{0,2}}(?:do(?:es)? ?not|don't|doesn't|did not) (?:\w+ )?"
        r"(?:say|mention|contain|provide|cover|state|specify|include|answer)\b",
        rf"\bnone of the (?:\w+ )?{_TEXTS} (?:\w+ )?(?:say|mention|contain|state|answer)",
        rf"\b{_TEXTS} (?:\w+ ){{1,2}}no (?:\w+ )?(?:information|mention|answer)\b",
        r"^(?:\w+, )?(?:there is |there's )?no (?:\w+ )?(?:information|mention) "
        r"(?:(?:is|was) (?:found|given|provided|available)|about|on|of|in|regarding)\b",
        rf"(?:\bnot|n't) (?:\w+ )?(?:mentioned|found|stated|specified|provided|covered|available)"
        rf" in (?:\w+ ){{0,4}}{_TEXTS}\b",
    ),
    "German": (
        rf"\b(?:ich (?:konnte|kann|habe)|(?:konnte|kann|habe) ich){_GAP}(?:nichts?|kein\w*)"
        rf"{_GAP}(?:finden|gefunden|beantworten)\b|\bich weiß (?:es |das )?nicht",
        rf"\b(?:dokument|unterlagen|passagen|quellen)\w*{_GAP}"
        r"(?:keine\w* (?:\w+ )?(?:information|angabe|hinweis|antwort)"
        r"|nicht (?:erwähnt|genannt|angegeben|gefunden|zu finden))",
    ),
    "French": (
        r"\bje n(?:'ai|e) (?:\w+ ){0,2}(?:pas|rien) (?:\w+ ){0,2}(?:trouv|répondre)",
        r"\bje (?:ne (?:trouve|sais) pas|n'ai trouvé aucun)",
        r"\b(?:documents?|passages?) (?:\w+ )?n(?:e |')(?:contien|mentionn|précis|indiqu)\w+ "
        r"(?:pas|aucun)",
    ),
    "Spanish": (
        r"\bno (?:lo |la )?(?:(?:pude|puedo|he podido) (?:encontrar|responder)|encontré|encuentro"
        r"|he encontrado)",
        r"\b(?:documentos?|pasajes?) (?:\w+ )?no (?:contiene|menciona|indica|especifica)",
    ),
    "Portuguese": (
        r"\bnão (?:(?:consegui|pude|consigo) (?:encontrar|responder)|encontrei)",
        r"\bdocumentos? (?:\w+ )?não (?:cont[êé]m|menciona|indica|informa)",
    ),
    "Italian": (
        r"\bnon (?:l')?(?:ho trovato|(?:sono riuscit[oa] a|riesco a|ho potuto|posso) trovar)",
        r"\bdocument[io] (?:\w+ )?non (?:cont[ei]|menziona|indica|specifica)",
    ),
    "Dutch": (
        rf"\b(?:ik (?:kon|kan|heb)|(?:kon|kan|heb) ik){_GAP}(?:niets?|geen){_GAP}(?:ge)?v[io]nden",
        r"\bdocumenten (?:bevatten|vermelden) (?:geen|niet)",
    ),
    "Polish": (r"\bnie (?:znalazł[ea]m|udało mi się znaleźć|mogę znaleźć)|\bdokumenty nie zaw",),
    "Russian": (
        r"\bя не (?:наш[её]л|нашла|(?:смог|смогла|могу) (?:найти|ответить))|\bмне не удалось найти",
        rf"^не удалось найти|\bдокументах{_GAP}(?:нет (?:информации|сведений|данных)|не указан)",
    ),
    "Ukrainian": (r"\bя не (?:знайш|(?:зміг|змогла|можу) знайти)|(?:^|мені )не вдалося знайти",),
    "Turkish": (r"\bbulamadım|\bbelgelerde\b.{0,120}bilgi (?:yok|bulunm)",),
    "Arabic": ("لم (?:أجد|أعثر|أتمكن من (?:العثور|إيجاد)|أستطع (?:العثور|إيجاد))",),
    "Hindi": ("(?:मुझे|दस्तावे).{0,120}नहीं मिल",),
    "Chinese": (
        "(?:我|文[档檔件]|[资資]料).{0,20}(?:找不到|(?:没有|沒有|未能?|[无無]法).{0,8}(?:找到|提[及到]))",
    ),
    "Japanese": (
        "(?:文書|資料|ドキュメント|情報).{0,40}"
        "(?:見つかりません|見つけられません|見つけることができません|記載(?:されてい|[がは]あり)ません)",
    ),
    "Korean": ("(?:문서|자료|정보).{0,60}(?:찾을 수 없|찾지 못했)",),
}
_DECLINES = re.compile("|".join(each for group in _PHRASES.values() for each in group), re.I)
# What may stand beside a declining clause and state nothing.
_COURTESY = re.compile(
    r"(?:(?:i'm|i am) )?(?:sorry|afraid)|i apologi[sz]e|unfortunately|(?:es )?tut mir leid"
    r"|(?:je suis )?désolée?|lo siento|desculpe|mi dispiace|извините|к сожалению|(?:很)?抱歉"
    r"|(?:please|you could|you can) (?:try|rephrase|provide|add|ask|let me know)\b.*",
    re.I,
)
# A small model thinks aloud: of itself, of the user, and of what each passage is about.
_NARRATION = re.compile(
    r"(?:(?:okay|ok|well|so|now|therefore|however|to (?:answer|find) [\w ]{1,30}),? )*"
    r"(?:let(?:'s| me| us)|i(?:'ll| will| need| should| must| can ?not| can't| have to)"
    r"|apologies|i apologi[sz]e|you would need|(?:the )?information (?:about|on)"
    r"|the (?:user (?:is ask|asked|want|might)\w*|question (?:is|asks))"
    r"|(?:the )?(?:\w+ )?passages? (?:(?:is|are) (?:about|\w*relevant)|discuss\w*|talks? about))\b",
    re.I,
)
# In English it can be seen that a sentence denies nothing, whatever sign follows it.
_ENGLISH_STATEMENT = re.compile(
    r"(?!.*(?:n['’]t|\b(?:no|not|cannot|none|nothing|neither|un\w+|lack\w*|silent))\b)"
    r".*\b(?:the|it|they|this)\b",
    re.I,
)
_NEXT_CLAUSE = re.compile(
    r"[;；]|,? and (?=i\b)|, (?:and|so|only)\b|但是?|不过|しかし|ですが|하지만"
    r"|\b(?:but|however|although|though|while|whereas|because|aber|sondern|obwohl|mais|cependant"
    r"|pero|aunque|sino|mas|porém|ma|però|maar|ale|но|однако|але|ancak|ama|ولكن|لكن|लेकिन)\b",
    re.I,
)


@dataclass(frozen=True)
class SignedAnswer:
    """An answer without its signs, and the starts of the sentences that only decline.

    `declining_by_sign` are those of them for which there is only the model's word.
    """

    text: str
    declining: frozenset[int]
    declining_by_sign: frozenset[int]
    is_declined: bool

    @classmethod
    def read(cls, written: str, question: str) -> "SignedAnswer":
        text = without_sign(written)
        if SIGN in written and not any(map(str.isalnum, text)):
            written = text = NOT_FOUND
        claims = claims_in(text)
        signed = {_signed(claims, written, sign) for sign in _SIGNS.finditer(written)}
        asked = {value for amount in amounts_in(question) for value in amount.readings}
        by_phrase, by_sign, courteous = set(), set(), set()
        for sentence in claims:
            figures = [each for each in amounts_in(sentence.text) if each.text != "one"]
            if is_narration(sentence.text):
                courteous.add(sentence.start)
            if sentence.markers or sentence.cells or any(not f.readings & asked for f in figures):
                continue
            clauses = _clauses(sentence)
            if not clauses:
                courteous.add(sentence.start)
            elif all(map(_DECLINES.search, clauses)):
                by_phrase.add(sentence.start)
            elif (
                sentence.start in signed
                and not clauses[1:]
                and not _ENGLISH_STATEMENT.match(clauses[0])
            ):
                by_sign.add(sentence.start)
        declining = by_phrase | by_sign | courteous if by_phrase or by_sign else set()
        is_declined = bool(declining) and len(declining) == len(claims)
        return cls(text, frozenset(declining), frozenset(by_sign), is_declined)


class SignFilter:
    """Takes the sign out of text that arrives in pieces."""

    def __init__(self) -> None:
        self._held = ""

    def feed(self, piece: str) -> str:
        """Returns what can be shown. An end that may grow into the sign is held back."""
        text = _SIGNS.sub("", self._held + piece)
        shown = len(without_begun_sign(text))
        self._held = text[shown:]
        return text[:shown]

    def flush(self) -> str:
        held, self._held = self._held, ""
        return held


def is_narration(sentence: str) -> bool:
    """Whether English text speaks of the conversation, and gives no figure but a year."""
    has_figure = any(
        not (is_year(each.text) or each.text.isalpha()) for each in amounts_in(sentence)
    )
    return bool(_NARRATION.match(sentence.replace("’", "'"))) and not has_figure


def without_sign(text: str) -> str:
    return _SIGNS.sub("", text).strip() if SIGN in text else text


def without_begun_sign(text: str) -> str:
    """The text without an end that is the start of the sign."""
    start = text.rfind(SIGN[0], -len(SIGN) + 1)
    return text[:start].removesuffix(" ") if start >= 0 and SIGN.startswith(text[start:]) else text


def _signed(claims: list[Sentence], written: str, sign: re.Match[str]) -> int | None:
    """The start of the sentence that a sign follows, or that it opens a line for."""
    before = _SIGNS.sub("", written[: sign.start()]).lstrip()
    rest_of_line = written[sign.end() :].partition("\n")[0]
    opens_line = not before or (before.endswith("\n") and bool(rest_of_line.strip()))
    if opens_line:
        return next((each.start for each in claims if each.end > len(before)), None)
    return next((each.start for each in reversed(claims) if each.start < len(before)), None)


def _clauses(sentence: Sentence) -> list[str]:
    """The sentence's clauses that are more than a courtesy."""
    parts = (part.strip(" ,，.。!") for part in _NEXT_CLAUSE.split(sentence.text.replace("’", "'")))
    return [part for part in parts if part and not _COURTESY.fullmatch(part)]
