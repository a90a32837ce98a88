"""Tells the language of a text by its stop words, its letters and its endings.

A language is named by its ISO 639-1 code. The keyword index depends on all that is here: a change
needs a higher VERSION in its analyser.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from strongroom_core.base.text.stems import STOP_WORDS

ENGLISH = "en"
LATIN = "a-z\xdf-\u024f\u1e00-\u1eff"
_CYRILLIC, _ARABIC = "\u0400-\u04ff", "\u0621-\u06d3"


class Language(NamedTuple):
    """`letters` and `endings` are those that few other languages of its script have."""

    stop_words: str
    letters: str = ""
    endings: str = ""
    script: str = LATIN


# Of two that fit a text equally well, the one listed first is taken first.
LANGUAGES = {
    "de": Language(
        """aber alle als am an auch auf aus bei beim bis bitte das dass dem den denen der deren des
        die diese diesem diesen dieser dieses doch durch ein eine einem einen einer eines er es für
        fuer gegen gibt haben hat hatte ich ihr ihre im in ist kann kein keine können man mit muss
        nach nicht noch nur oder ohne sein seine seit sich sie sind so um und uns unter vom von vor
        wann war waren warum was welche welchem welchen welcher welches wem wen wenn wer werden wie
        wir wird wo wurde wurden zu zum zur über""",
        "äöüß",
        "ung ungen heit heiten keit keiten schaft schaften lich liche lichen isch ische ischen",
    ),
    "fr": Language(
        """a au aux avec ce ces cet cette combien comme comment d dans de des du elle elles en est
        et il ils je l la le les leur leurs mais n ne nous on ont ou où par pas pour pourquoi qu
        quand que quel quelle quelles quels qui quoi s sa sans se ses son sont sous sur un une vous
        y à était été être""",
        "àâçèéêëîïôùûœ",
        "aux eux ée ées és euse euses aire aires",
    ),
    "es": Language(
        """a al como con cual cuando cuál cuáles cuándo cuánta cuántas cuánto cuántos cómo de del
        desde donde dónde el ella en entre era es esta estas este estos está están fue fueron ha han
        hay la las le lo los más no o para pero por que quien quién qué se ser sin sobre son su sus
        un una unas unos y""",
        "áéíñóú",
        "ción cion ciones dad dades miento mientos ados adas",
    ),
    "it": Language(
        """a agli ai al alla alle anche che chi ci come con cosa da dal dalla degli dei del dell
        della delle dello di dove e ed era gli ha hanno i il in l la le lo ma nei nel nell nella non
        o per perché più quale quali quando questa questo se si sono stata stati stato su sul sulla
        tra un una uno è""",
        "àèéìòù",
        "zione zioni ità aggio etti atti",
    ),
    "pt": Language(
        """a ao aos as com como da das de do dos e ela ele em entre essa esse esta este está estão
        foi foram mais mas na nas no nos não o onde os ou para pela pelo por qual quais quando que
        quem se sem ser seu sua são tem um uma à é""",
        "áâãçéêíóôõú",
        "ção ções dade dades agem",
    ),
    "nl": Language(
        """aan alle als bij dan dat de deze die dit door een en er had hebben heeft het hij hoe ik
        in is kan maar met naar niet nog of om onder ook op over te tot uit van voor waar waarom
        wanneer was wat welke werd werden wie wij worden wordt ze zijn""",
        "",
        "heid heden lijk lijke ingen",
    ),
    "pl": Language(
        """a aby ale by być był była było były co czy dla do gdzie i ich jak jaka jaki jakie jako
        jego jej jest już kiedy kto która które który lub ma na nie o od oraz po pod przez przy się
        są ta tak te tego ten to tym w we z za ze został została zostały że""",
        "ąćęłńóśźż",
        "ych ego owy owa owe cja cji",
    ),
    "cs": Language(
        """a aby ale byl byla bylo byly být co do jak jako je jeho jsou k kde kdo kdy která které
        který na nebo není o od po pro při s se si tak ten to u v ve z za ze že""",
        "áčďéěíňřšťúůýž",
    ),
    "sv": Language(
        """alla att av de den det efter eller en ett från för han har hon hur i inte jag kan med men
        när och om på ska som till under vad var varför vem vi vid vilka vilken är""",
        "åäö",
        "arna erna orna",
    ),
    "da": Language(
        """af alle at blev de den der det efter eller en er et for fra han har hun hvad hvem hvilke
        hvor hvordan i ikke jeg kan med men og om på skal som til var ved vi""",
        "åæø",
        "erne",
    ),
    "no": Language(
        """alle at av ble de den det eller en er et etter for fra han har hun hva hvem hvilke hvor
        hvordan i ikke jeg kan med men og om på skal som til var ved vi å""",
        "åæø",
    ),
    "fi": Language(
        """ei että he hän ja joka jos jotka kanssa kuin kuka kun me mikä milloin missä miten mitä
        mutta myös ne oli olla on ovat se sekä sen tai tämä""",
        "äö",
        "ssä stä llä ksi inen iset",
    ),
    "hu": Language(
        "a az azt csak de egy el ez ezt hogy hol is ki meg mi mikor mint már nem vagy van volt és",
        "áéíóöőúüű",
    ),
    "ro": Language(
        """a acest această al ale au care ce cel cine cu cum când câte de din după este fost la lui
        mai nu o pe pentru prin sau se sunt să un unde unei unui în şi și""",
        "ăâîșțşţ",
        "ului ilor elor",
    ),
    "tr": Language(
        """ama bir bu da daha de en gibi hangi hangisi her ile ise için kadar kaç ki kim kimdir mi
        mu mü mı nasıl ne neden nedir nerede olan olarak sonra tarafından ve veya çok şu""",
        "çğıöşü",
        "ları leri ların lerin",
    ),
    "ca": Language(
        "a al als amb com d de del dels el els en és i l la les més no per però que què un una va",
        "àçèéíïòóú",
    ),
    "sr": Language(
        "ali bio da do i ili iz je kako kao koja koje koji na nije od po s sa se su to u za što",
        "čćđšž",
    ),
    "id": Language(
        """adalah akan apa atau bagaimana dalam dan dari dengan di ini itu juga ke oleh pada siapa
        sudah telah tidak untuk yang"""
    ),
    "et": Language("aga ei et ja ka kes kui kus mis ning oli oma on see selle või", "äõöü"),
    "lt": Language("ar bet buvo dėl iki ir iš kad kaip kas kur nuo su tai yra į", "ąčėęįšūųž"),
    "eu": Language("baina bat da dira du dute edo ere eta ez hau izan zen zer ziren"),
    "ga": Language("ag agus an ar atá bhí chun de do go is le leis mar na ní sa sé tá", "áéíóú"),
    "vi": Language(
        """ai bao bị cho các có của gì khi không là một nhiêu những nào này trong từ và về với đâu
        đã được để ở""",
        "ăđơưạảấầậắặếềệỉịọỏốồộớờởợụủứừửữự",
    ),
    "ru": Language(
        """а без бы был была были было быть в во вы где да для до его ее если есть её же за и из или
        их к как какая какие каким каких какое какой каком какую когда кто ли мы на не нет но о об
        он она они от по под почему при с сколько со так то у чем что чтобы это этот я""",
        script=_CYRILLIC,
    ),
    "el": Language(
        """ένα ήταν από για δεν είναι η θα και με μια να ο οι ποια ποιο ποιος που πού πότε πώς σε
        στα στη στην στο στον τα τη την της τι το τον του τους των ότι""",
        script="\u0370-\u03ff\u1f00-\u1fff",
    ),
    "ar": Language(
        """أن أو أي أين إلى إن التي الذي الذين بين تم ذلك على عن في قد كان كانت كم كيف لا لم لماذا
        ما ماذا متى مع من هذا هذه هل هو هي و""",
        "ةيك",
        script=_ARABIC,
    ),
    "fa": Language("آن از است این با برای به بود تا در را شد و چه که یک", "پچژگکی", script=_ARABIC),
    "he": Language(
        "או איך איפה אל אם את גם הוא היא היה הם זה זו כי כל לא למה מה מי מתי על עם של",
        script="\u05d0-\u05ea",
    ),
    "hi": Language(
        """इस एक और कब कहाँ का कि कितनी कितने किस किसने की के कैसे को कौन क्या क्यों गया था थी थे ने
        पर में यह लिए वह से है हैं""",
        script="\u0900-\u0963",
    ),
    "hy": Language("այդ այս է են որ ու և", script="\u0531-\u0587"),
    "ta": Language("இந்த என்ன என்று ஒரு மற்றும்", script="\u0b80-\u0bd7"),
}

# These say nothing of the language, since English prose, names or code have them too.
_ALSO_ENGLISH = STOP_WORDS | set(
    """
    ago ai al ale apa ar az bat bin bio bis co com come con da dan del den der die dir dit do door
    dos du e ed el em en er era es et eta ex fi fin fra go ha han hat hay hun id il im io ja je k ki
    l li lo ma mais man mar mas men met mi mis mit mu n na nas ne no non nos o od om op os over par
    pe pen per plus po pod pro ro sa sans se see sein sen ser si sin son su sur ta tar te tem ten
    tot tra u um under us va van var ve vi vid volt w war was wen y z ze zen
    """.split()
)
_STOP_WORDS = {code: frozenset(each.stop_words.split()) for code, each in LANGUAGES.items()}
_SCRIPTS = {code: re.compile(f"[{each.script}]") for code, each in LANGUAGES.items()}
_ENDINGS = {code: tuple(each.endings.split()) for code, each in LANGUAGES.items()}
_ANY_ENDING = tuple(ending for endings in _ENDINGS.values() for ending in endings)
_ANY_STOP_WORD = STOP_WORDS.union(*_STOP_WORDS.values())
_TELLING = _ANY_STOP_WORD - _ALSO_ENGLISH
_WORD = re.compile(r"[^\W\d_][^\0-@\[-`{-\xbf\u060c\u061f\u0964\u2000-\u303f]*")
# What stands between spaces is a word of prose only if it has no sign within it.
_AROUND = "\"'’“”„«»()[].,:;!?¿¡*،؟।"
_ELIDED = re.compile("['’]")
_SHORTEST_WITH_ENDING, _LONGEST_WORD = 5, 64
# A text is in a language if one word in so many speaks for it.
_WORDS_PER_CLUE = 12
_ENOUGH_CLUES = 4
_MOST_TIED = 3


def languages_of(text: str) -> tuple[str, ...]:
    """The languages that a text shows signs of, the likeliest first.

    A short text may fit several equally well. A list of names or numbers fits none.
    """
    chunks = text.split()
    short = (chunk for chunk in set(chunks) if len(chunk) <= _LONGEST_WORD)
    clues = list(filter(None, map(_clues, short)))
    scores = Counter(code for each, _ in clues for code in each)
    telling = Counter(code for each, is_telling in clues if is_telling for code in each)
    needed = min(_ENOUGH_CLUES, 1 + len(chunks) // _WORDS_PER_CLUE)
    found: list[str] = []
    for script in sorted({LANGUAGES[code].script for code in telling}):
        codes = [code for code, each in LANGUAGES.items() if each.script == script]
        if script == LATIN:
            # A passage may say the same in English and in another language.
            codes = [c for c in codes if telling[c] >= needed and 2 * scores[c] > scores[ENGLISH]]
        best = max((scores[code] for code in codes), default=0)
        found += [code for code in codes if scores[code] == best][:_MOST_TIED]
    if scores[ENGLISH] >= needed:
        found.append(ENGLISH)
    return tuple(sorted(found, key=lambda code: -scores[code]))


def stop_words_of_query(typed: Sequence[str]) -> frozenset[str]:
    """The stop words of the language that a query's words, as they were typed, are in.

    It takes more than a text does, for a word that is dropped wrongly is a hit lost. The first
    and last word may be anything, as in "Los Angeles", unless there is a second clue.
    """
    lowered = [lower(word) for word in typed if not (word.isupper() and len(word) > 1)]
    best, most = STOP_WORDS, sum(word in STOP_WORDS for word in lowered)
    inner = set(typed[1:-1])
    foreign: set[str] = set()
    for code, stop_words in _STOP_WORDS.items() if set(lowered) & _TELLING else ():
        held = [word for word in lowered if word in stop_words]
        telling = set(held) & _TELLING
        if LANGUAGES[code].script != LATIN:
            foreign.update(telling)
        elif telling and (len(held) > 1 or held[0] in inner):
            if len(held) > most:
                best, most = stop_words, len(held)
            elif len(held) == most:
                best |= stop_words
    return best | foreign


def is_stop_word(word: str, language: str) -> bool:
    return word in _STOP_WORDS[language]


def is_any_stop_word(word: str) -> bool:
    return word in _ANY_STOP_WORD


def written_in(word: str, languages: Iterable[str]) -> list[str]:
    """Those of the languages that use the script of a lower-case word."""
    return [code for code in languages if code in _SCRIPTS and _SCRIPTS[code].match(word)]


def lower(word: str) -> str:
    """In lower case and with its accents, as stop words and stemmers want it."""
    return unicodedata.normalize("NFC", word).replace("İ", "i").lower()


@lru_cache(maxsize=100_000)
def _clues(chunk: str) -> tuple[frozenset[str], bool] | None:
    """The languages that something between two spaces speaks for, and whether English lacks it."""
    word = _ELIDED.split(chunk.strip(_AROUND))[0].partition("-")[0]
    if not _WORD.fullmatch(word) or (word.isascii() and word.isupper() and len(word) < 4):
        return None
    codes, is_telling = _clues_of(lower(word))
    return (codes, is_telling) if codes else None


def _clues_of(word: str) -> tuple[frozenset[str], bool]:
    if word in _ANY_STOP_WORD:
        codes = {code for code, stop_words in _STOP_WORDS.items() if word in stop_words}
        is_telling = word in _TELLING and (len(word) > 1 or word < "\u0370")
        return frozenset(codes | {ENGLISH} if word in STOP_WORDS else codes), is_telling
    if len(word) >= _SHORTEST_WITH_ENDING and word.endswith(_ANY_ENDING):
        return frozenset(code for code in LANGUAGES if word.endswith(_ENDINGS[code])), True
    if word.isascii() or len(word) < 3:
        return frozenset(), False
    letters = {letter for letter in word if not letter.isascii()}
    fitting = written_in(word, LANGUAGES)
    by_letters = [code for code in fitting if letters <= set(LANGUAGES[code].letters)]
    if fitting and LANGUAGES[fitting[0]].script != LATIN:
        by_letters = [c for c in fitting if letters & set(LANGUAGES[c].letters)] or fitting
    return frozenset(by_letters), True
