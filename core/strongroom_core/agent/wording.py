"""Reads what a request asks for from its words, in English, German, French and Spanish.

A word such as "table" or "every Monday" names a job in an order, and is only the subject of a
question. So each sentence is first read as one or the other.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from strongroom_core.base.text.sentences import sentence_spans
from strongroom_core.library.store.analyser import fold

# What is asked for stands at one end of a long request. The rest is pasted material.
_END_CHARS = 600

_LEAD_IN = re.compile(
    r"(?:\W*(?:hi|hello|hey|morning|good (?:morning|afternoon)|ok|okay|so|now|then|also|and|just"
    r"|please|pls|plz|kindly|quickly|quick (?:one|question)|thanks|sorry|bitte|hallo|mal|bonjour"
    r"|hola|por favor|s'il (?:te|vous) plait)\b)*[\s,:;!.–—-]*"
)
_POLITE = re.compile(
    r"(?:^|(?<=[,;:–—-] )|(?<=\bso )|(?<=\band )|(?<=\bbut ))"
    r"(?:(?:can|could|would|will) (?:you|u)(?: mind| be able to)?|(?:can|could|may) (?:i|we) "
    r"(?:please )?(?:get|have|see)|(?:can|could) we|(?:is it|would it be) possible (?:for you )?to"
    r"|any chance (?:you could|of)|do you mind|(?:i|we)(?:'d| would) (?:like|love)(?: you)?(?: to)?"
    r"|(?:i|we) (?:need|want)(?: you)?(?: to)?|i was wondering if you could|help me|let's"
    r"|(?:kannst|konntest|wurdest) du|(?:konnen|konnten|wurden) sie|ich (?:brauche|mochte"
    r"|hatte gern)"
    r"|(?:peux|pourrais)[- ]tu|(?:pouvez|pourriez)[- ]vous|j'aimerais|je (?:voudrais|veux)"
    r"|¿?(?:me )?(?:puedes?|podrias?)|necesito|quiero|quisiera)\b"
)
_QUESTION_WORD = (
    r"(?:what|whats|which|who|whom|whose|when|where|why|how|is|are|was|were|does|did|has|have|had"
    r"|do (?:i|we|you|the|any|all)|can|could|should|must|may|will|would|shall|am"
    r"|welche\w*|wer|wann|wo|wor\w+|warum|wie\w*|ist|sind|gibt|hat|haben|muss|darf"
    r"|quel(?:le)?s?|qu|que|qui|quand|combien|comment|pourquoi|est-ce|y a-t-il"
    r"|cual(?:es)?|quien(?:es)?|cuando|cuant\w+|donde|como|por que)\b"
)
_QUESTION = re.compile(rf"¿|(?:(?:in|on|at|by|for|to|from|under) )?{_QUESTION_WORD}")
# These begin like questions, and ask for nothing to be looked up.
_CONDITION = re.compile(r"(?:when|quand|cuando) (?!(?:is|are|was|were|do\w*|did|must|should)\b)")
_TELL_ME = re.compile(
    r"(?:tell me|explain|remind me|check|find out|(?:need to )?know|show me|sagen?|dire"
    r"|decir\w*),? "
    rf"(?=(?:if|whether)\b|{_QUESTION_WORD})"
)
_ASKING_CLAUSE = re.compile(r"[,:;–—] (?:so |and )?(?=(?:what|which|who|how|why|where)\b)")


@dataclass(frozen=True)
class Wording:
    """A request's sentences, folded to plain lower case and without their courtesies."""

    questions: tuple[str, ...]
    orders: tuple[str, ...]

    @property
    def is_question(self) -> bool:
        return bool(self.questions)

    def orders_match(self, pattern: re.Pattern[str]) -> bool:
        return any(map(pattern.search, self.orders))

    def questions_match(self, pattern: re.Pattern[str]) -> bool:
        return any(map(pattern.search, self.questions))

    def matches(self, pattern: re.Pattern[str]) -> bool:
        return self.orders_match(pattern) or self.questions_match(pattern)


def plain(request: str) -> str:
    """The request's two ends, in lower case and without accents."""
    if len(request) > 2 * _END_CHARS:
        request = f"{request[:_END_CHARS]}\n\n{request[-_END_CHARS:]}"
    return fold(request).replace("’", "'")


@lru_cache(maxsize=16)
def read_wording(request: str) -> Wording:
    text = re.sub(r"(?<=[.!?]) +(?=[a-z¿])", "\n", plain(request))
    questions: list[str] = []
    orders: list[str] = []
    for start, end in sentence_spans(text):
        sentence = _without_lead_in(" ".join(text[start:end].split()))
        has_mark = sentence.endswith(("?", "？", "؟"))
        polite = _POLITE.search(sentence)
        if polite and (not polite.start() or not _is_asking(sentence, has_mark=False)):
            orders += filter(None, [sentence[: polite.start()].strip()])
            sentence, has_mark = _without_lead_in(sentence[polite.end() :]), False
        if told := _TELL_ME.match(sentence):
            questions.append(sentence[told.end() :])
        elif _is_asking(sentence, has_mark=has_mark):
            questions.append(sentence)
        elif clause := _ASKING_CLAUSE.search(sentence) if has_mark else None:
            questions.append(sentence[clause.end() :])
        elif has_mark and not _begins_with_an_order(sentence):
            questions.append(sentence)
        elif sentence:
            orders.append(sentence)
    return Wording(tuple(questions), tuple(orders))


def _without_lead_in(sentence: str) -> str:
    return _LEAD_IN.sub("", sentence, count=1)


def _is_asking(sentence: str, *, has_mark: bool) -> bool:
    is_condition = _CONDITION.match(sentence) and "," in sentence and not has_mark
    return bool(_QUESTION.match(sentence)) and not is_condition


def _begins_with_an_order(sentence: str) -> bool:
    verbs = r"summari[sz]e|compare|tag|label|make|build|give|research|set up|tl;?dr|gist|diff"
    return bool(re.match(rf"(?:{verbs})\b", sentence))
