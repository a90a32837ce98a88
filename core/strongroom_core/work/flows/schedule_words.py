"""Reads a schedule from a person's words, such as "every Monday at half past seven"."""

import re

from strongroom_core.work.flows.schedule import ARRIVAL, EVERY_DAY, WEEKDAYS, Ordinary

_DAYS = (
    r"mon(?:day)?s?|montags?|lundis?|lunes",
    r"tue(?:s|sday)?s?|dienstags?|mardis?|martes",
    r"wed(?:nesday)?s?|mittwochs?|mercredis?|miercoles",
    r"thu(?:r|rs|rsday)?s?|donnerstags?|jeudis?|jueves",
    r"fri(?:day)?s?|freitags?|vendredis?|viernes",
    r"saturdays?|samstags?|samedis?|sabados?",
    r"sundays?|sonntags?|dimanches?|domingos?",
)
_ANY_DAY = "|".join(_DAYS)
_HOURS = "one two three four five six seven eight nine ten eleven twelve".split()
_HOUR = rf"(?P<hour>\d\d?|{'|'.join(_HOURS)})"
_HALF = r"(?P<half>[ap])\.?m\b"
_TIMES = (
    rf"\b(?P<part>half past|quarter past|quarter to) {_HOUR}\b(?: ?{_HALF})?",
    rf"\b{_HOUR}[:.h](?P<minute>[0-5]\d)(?!\d)(?![./]\d)(?: ?{_HALF})?",
    rf"\b{_HOUR}(?: (?P<minute>[0-5]\d))? ?{_HALF}",
    r"\b(?:at|by) (?P<hour>[012]\d)(?P<minute>[0-5]\d)\b",
    rf"\b(?:at|um|a las?) {_HOUR}\b(?! [a-z]*(?:day|week|month|doc))|\b(?P<clock>\d\d?) ?(?:h|uhr"
    r"|o'clock)\b",
)
# What is hard to say, or to tell from words, is left to whoever can write cron.
_UNUSUAL = re.compile(
    rf"\b(?:every|each) (?:other|second|third|few|\d+|{'|'.join(_HOURS)})\b|fortnight|quarterly"
    r"|\b(?:twice|except|but|thirty|fifteen|forty|bi-?\w+ly)\b|\d ?(?:[ap]m)?,? (?:and"
    r"|at) (?:at )?\d"
    rf"|\b(?:first|last|second|third) (?:{_ANY_DAY}|working|business)\b|\blast day\b"
    r"|\bend of (?:the|each|every) month|\bevery (?:quarter|year)\b"
)
_ON_ARRIVAL = re.compile(
    r"\b(?:whenever|(?:every|each|any) ?time|as soon as|sobald|immer wenn|cada vez)\b"
    r"|\b(?:des|chaque fois) qu|\b(?:when|as|if)\b.*\b(?:arriv|comes? in|land|appear|added|new)"
)
_PARTS_OF_DAY = {
    r"\b(?:noon|midday|lunch\w*|mittags?|midi|mediodia)\b": 12,
    r"\bmidnight\b": 0,
    r"\b(?:afternoons?|nachmittags?|apres-midi)\b": 14,
    r"\bend of (?:the )?(?:day|week)\b|\bclose of business\b": 17,
    r"\b(?:evenings?|abends?|soirs?|tardes?)\b": 18,
    r"\b(?:(?:over)?night(?:s|ly)?|nachts?|nuit|noches?)\b": 22,
}
# So that the result is there when the working day begins.
_USUAL_HOUR = 7


_SCHEDULE_WORD = (
    rf"(?:{_ANY_DAY}|{'|'.join(_HOURS)}|\d+(?:[:.h]\d\d)?(?:st|nd|rd|th|am|pm|h)?|[ap]\.?m"
    r"|every|each|once|twice|a|an|on|at|by|in|of|the|and|to|through|but|not|except|other|few|thing"
    r"|first|second|third|last|start|end|half|quarter|past|thirty|fifteen|forty|o'clock|close"
    r"|(?:week|work)?days?|work(?:ing)?|business|weeks?|months?|years?|hours?|mornings?|afternoons?"
    r"|evenings?|(?:over|mid|fort)?nights?|noon|midday|lunch\w*|(?:bi-?)?(?:hour|dai|night|week"
    r"|month|quarter|fortnight)ly|jede[nr]?|um|uhr|bis|tag|woche|stunde|werktags?|morgens?|abends?"
    r"|(?:nach)?mittags?|nachts?|(?:tag|wochent|monat|stund)lich|chaque|tous|les|jours?|matins?"
    r"|soirs?|semaine|midi|au|h|cada|todos|los|las?|dias?|manana|noches?|tardes?|semana|por)"
)
_CLAUSE = re.compile(rf"\b{_SCHEDULE_WORD}\b(?:(?:,? |[-–/]| [-–&] ){_SCHEDULE_WORD}\b)*")
_RECURS = re.compile(
    rf"\b(?:every|each|once|twice|jede[nr]?|chaque|tous|cada|todos) \w|\b(?:{_ANY_DAY}|weekdays)\b"
    r"|\w{4}lich\b|werktag"
)
_ADVERB = re.compile(r"(?:hour|dai|night|week|month|quarter)ly\b")
_AT_A_TIME = re.compile(r"\b(?:at|by) \d\d?(?:[:.]\d\d(?: ?[ap]m)?| ?[ap]m)\b")


def schedule_in(request: str) -> str:
    """The schedule that lower-case text without accents asks for, or "" if it is not plain.

    Only the words round "every" or a day count: the rest says what to do, and may have a "night
    shift" or a "clause 4.12".
    """
    request = re.sub(rf"\b(?:since|previous|until) (?:last )?(?:{_ANY_DAY})\b", "", request)
    clauses = _CLAUSE.findall(request)
    text = next(filter(_RECURS.search, clauses), "")
    if not text and _ON_ARRIVAL.search(request):
        return ARRIVAL
    text = text or next(filter(_ADVERB.search, clauses), "")
    text = " ".join([text, *(each for each in _AT_A_TIME.findall(request) if each not in text)])
    if _UNUSUAL.search(text):
        return ""
    (hour, minute), days = _time(text), _days(text)
    if re.search(r"\bhourly\b|\b(?:every|each|once an) hour\b|stundlich|jede stunde", text):
        return "" if days else Ordinary(0, None).cron
    if (
        re.search(r"\b(?:every|each|once a|of the) month\b|\bmonthly\b|monatlich", text)
        and not days
    ):
        day = re.search(r"\b(\d\d?)(?:st|nd|rd|th)\b|\b(?:the|day) (\d\d?)\b", text)
        number = int(day[1] or day[2]) if day else 1
        return Ordinary(minute, hour, day_of_month=number).cron if 0 < number <= 28 else ""
    if days:
        return Ordinary(minute, hour, days).cron
    return ARRIVAL if _ON_ARRIVAL.search(request) else ""


def _days(text: str) -> frozenset[int]:
    if span := re.search(rf"\b({_ANY_DAY}) ?(?:-|–|to|through|bis|au|a) ?({_ANY_DAY})\b", text):
        first, last = (min(_named_days(day)) for day in span.groups())
        return frozenset(day % 7 + 1 for day in range(first - 1, first + (last - first) % 7))
    if re.search(r"\b(?:week|work|working |business |work )days?\b|werktag", text):
        return WEEKDAYS | _named_days(text)
    if named := _named_days(text):
        return named
    daily = (
        r"\b(?:every|each|once a) (?:day|morning|afternoon|evening|night)\b|\b(?:daily|nightly)\b"
        r"|taglich|jeden (?:tag|morgen|abend)|chaque (?:jour|matin|soir)|tous les (?:jours|matins)"
        r"|cada (?:dia|manana|noche)|todos los dias"
    )
    weekly = r"\b(?:every|each|once a) week\b|\bweekly\b|wochentlich|chaque semaine|cada semana"
    if re.search(daily, text):
        return EVERY_DAY
    if re.search(weekly, text):
        return frozenset({5 if "end of" in text else 1})
    return frozenset()


def _named_days(text: str) -> frozenset[int]:
    # "Mon" is also French for "my".
    text = re.sub(r"\bmon (?=[a-z]{4})(?!morning|evening)", "", text)
    return frozenset(n for n, day in enumerate(_DAYS, 1) if re.search(rf"\b(?:{day})\b", text))


def _time(text: str) -> tuple[int, int]:
    usual = next((h for words, h in _PARTS_OF_DAY.items() if re.search(words, text)), _USUAL_HOUR)
    for found in filter(None, (re.search(pattern, text) for pattern in _TIMES)):
        parts = found.groupdict()
        written = parts.get("hour") or parts["clock"]
        hour = int(written) if written.isdecimal() else _HOURS.index(written) + 1
        if hour > 23:
            continue
        if parts.get("half"):
            hour = hour % 12 + 12 * (parts["half"] == "p")
        elif not written.startswith("0") and (hour < 6 or 12 <= usual < hour + 18):
            # Nobody asks for "five" and means the night, unless they say so.
            is_early = "morning" in text or (usual == 22 and hour < 6)
            hour += 12 * (hour < 12 and not is_early)
        offset = {"half past": 30, "quarter past": 15, "quarter to": -15}.get(
            parts.get("part") or "", 0
        )
        hour, minute = divmod(hour * 60 + int(parts.get("minute") or 0) + offset, 60)
        return hour % 24, minute
    return usual, 0
