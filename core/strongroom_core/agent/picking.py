"""Picks the job from a request's words, with no model call, and tells what else it asks for."""

import re
from dataclasses import replace
from itertools import filterfalse

from strongroom_core.agent.wording import Wording, plain, read_wording
from strongroom_core.records.conversations.transcript import JobName

JOB_TITLES: dict[JobName, str] = {
    "answer": "Answer",
    "research": "Research",
    "summarise": "Summarise",
    "compare": "Compare",
    "table": "Table",
    "tag": "Tag",
    "flow": "Flow",
}

# Where an order's verb stands: at the start of its sentence or of a clause.
_CLAUSE = r"(?:^|[,:;–—] |\s- |\b(?:and|then|please|und|et|y) )"
_DAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun|week|work ?|working |business )day)"
_PERIOD = (
    rf"(?:{_DAY}|mon|tues?|wed|thur?s?|fri|day|morning|evening|night|hour|week|fortnight|month"
    r"|quarter)"
)

_RECURRENCE = (
    rf"(?<!for )(?<!in )(?<!by )(?<!from )(?:every|each) (?:\w+ )?{_PERIOD}s?\b(?!')"
    rf"|(?:on )?{_DAY}s\b"
    rf"|(?:once|twice) (?:a|per) {_PERIOD}|on a (?:daily|weekly|monthly) basis"
    r"|(?:at the (?:start|end)|on the \w+(?: \w+)?) of (?:each|every|the) (?:week|month)"
    r"|(?<!the )(?<!our )(?<!all )(?<!this )(?:hourly|daily|nightly|weekly|monthly)\b"
    r"(?=[,:.]|$| (?:at|on|please)\b)"
    r"|jeden? (?:\w*tag|mittwoch|morgen|abend|woche|monat|stunde)|(?:taglich|wochentlich"
    r"|monatlich)\b"
    r"|\w+tags\b|(?:chaque|tous les|toutes les) (?:\w+dis?|jour|matin|soir|semaine|mois)"
    r"|(?:cada|todos los|todas las) (?:\w+es|dia|manana|noche|semana|mes|sabado|domingo)"
)
_ON_ARRIVAL = (
    r"(?:whenever|every time|each time|any ?time|as soon as|when|if|as) (?:\w+ ){0,7}"
    r"(?:arrives?|comes? in|lands?|appears?|shows? up|turns? up|(?:is|are|gets?) (?:added|dropped"
    r"|saved|filed|uploaded))\b|(?:whenever|(?:every|each|any) ?time) (?:\w+ ){0,4}(?:new|adds?)\b"
    r"|(?:sobald|immer wenn) |(?:des|chaque fois) qu|cada vez que"
)
_REPEATABLE = (
    r"summari[sz]e|send|give|make|build|put|add|extract|pull|check|scan|run|do|update|go|read|write"
    r"|collect|get|take|log|record|tell|let|produce|prepare|compile|keep|set|schedule|create|look"
    r"|review|an?|to|\w+e[rz]?(?= (?:mir|moi|jede|chaque|cada))|(?:erstell|fass|schick|pruf|trag)e?"
    r"|fais|haz|resume|envia\w*"
)
_FLOW = re.compile(
    rf"^(?:[\w']+ ){{1,4}}(?:{_RECURRENCE})(?: [\w:]+){{0,3}}[,:] (?:please )?(?:{_REPEATABLE})\b|"
    rf"^(?:{_RECURRENCE})|^(?:hourly|daily|nightly|weekly|monthly) (?:digest|summary|round-?up)"
    rf"|{_CLAUSE}(?:{_REPEATABLE})\b(?:(?!\b(?:that|which|what|who|is|are)\b).)*"
    rf"\b(?:{_RECURRENCE})|\b(?:new|incoming)\b.*\b(?:{_RECURRENCE})|\b(?:{_ON_ARRIVAL})"
    rf"|{_CLAUSE}(?:set ?up|create|make|build|add|start|schedule|change the|edit the|send me"
    rf"|give me|an?)\b(?: \w+){{0,3}} "
    r"(?:flow|recurring|repeating|scheduled|standing|automatic|automation|watch"
    r"|(?:hourly|daily|nightly|weekly|monthly) (?:\w+ )?(?:job|digest|summary|run|task|check"
    r"|round))"
    rf"|{_CLAUSE}(?:automate|automatically|keep an eye (?:on|out)|keep watching|(?:watch"
    r"|monitor) (?:the|our|my|for|\w+ for)) "
    r"|\b(?:from now on|going forward)\b"
)
_TAG = re.compile(
    rf"{_CLAUSE}(?:(?:un|re)?tag(?:ging)?|label(?:ling)?|flag|mark|categori[sz]e|classify) "
    r"(?:all|every\w*|each|any\w*|the|these|those|them|it|this|both|our|my|whatever|docs|documents"
    r"|files|as|with)\b|^(?:un)?tag (?!number|no\b|out\b|format)"
    r"|\b(?:add|put|apply|stick|attach|assign|give(?! me)|slap|remove|take|drop|clear|delete|rid"
    r"|gets?)\b.{0,80}"
    r"\b(?:tag|label)\b(?! number)|\b(?:tagged|label+ed|flagged) (?:as|with"
    r"|['\"“])(?<!are tagged as)"
    r"|^(?:markiere|kennzeichne|tagge|verschlagworte|etiquet|marque[rz]?|tague|marca)\w*\b"
    r"|\b(?:markieren|kennzeichnen|taggen)\W*$"
)
_TABLE = re.compile(
    r"\b(?:an?|one|new) (?:[\w-]+ ){0,2}(?:table|spreadsheet|excel|grid|matrix|register|tracker"
    r"|chronology|timeline)\b(?! of contents)(?=[,:.]|$| (?:of|with|for|from|showing|listing|that"
    r"|comparing|across|covering|out|giving|containing|please|called|named|in which|where|-|–|—)"
    r"(?:\s|$))|\btabulat|\b(?:in|as) (?:table|tabular) form|^(?:table|spreadsheet|matrix|grid)"
    r"(?::| please| of (?!contents)| with| for)|\b(?:one|a) (?:row|line) (?:per|for each|each)\b"
    r"|^tabl(?:a|eau) (?:con|de|avec|des)\b|^tabelle (?:mit|der|aller)\b|\bin rows\b"
    r"|\bcolumns?(?::| for )|^(?:for|from|across) (?:each|every|all|these|those)\b.*"
    r"\b(?:give|list|extract|pull|get|take|show|record|tell)\b.*(?:,| and )"
    rf"|{_CLAUSE}(?:extract|pull|grab|list|collect|gather|get|give me)\b.*(?:,| and | [+&] ).*"
    r"\b(?:from|for|of|in|across) (?:each|every|all)\b"
    r"|\b(?:eine|einer) (?:\w+ )?tabelle\b|\btabellarisch|\bun tableau\b|\buna tabla\b"
)
_VERSIONS = re.compile(
    r"\b(?:versions?|revisions?|revs?|drafts?|editions?|issues? \w\b|v\d|old\w*|new\w*|previous"
    r"|last"
    r"|latest|earlier|original|revised|amend\w*|updated|signed|fassung\w*"
    r"|(?:two|both|these) (?:\w+ )?(?:doc\w*|files|contracts|agreements|reports|policies|copies)"
    r"|version\w*)\b|\w\.(?:pdf|docx?|md|txt|html?|xlsx?|csv|odt|rtf|pptx?)\b"
)
# Two years may be two versions, but "how did 2021 compare with 2020" asks about their figures.
_TWO_YEARS = re.compile(r"(?!.*\bcompare\b).*\b\d{4}\b.*\b\d{4}\b", re.DOTALL)
_COMPARE = re.compile(
    rf"{_CLAUSE}(?:compar(?:e[rz]?|ing|a)|diff|redline|blackline|contrast|vergleich\w*)\b"
    r"|\b(?:a|the) (?:\w+ )?(?:comparison|diff|redline|blackline)\b|\bside[- ]by[- ]side\b"
    r"|\bvergleichen\W*$"
)
_CHANGES = re.compile(
    r"\b(?:vs|versus)\b(?!.*\?)|(?:\bwhat(?:'s|s| is| has| have| was| got| did| exactly)* "
    r"(?:\w+ )?(?:changed?|different|differs|new|been (?:changed|added|removed)|added|removed)\b"
    r"|\b(?:differences?|changes|edits|delta) (?:\w+ ){0,3}(?:between|from|since)\b"
    r"|\bcompared (?:to|with) (?:\w+ ){1,2}(?:draft|version|revision|original)\b"
    r"|\b(?:anything|much|something) (?:\w+ )?(?:changed?|different|added|removed|dropped)\b"
    r"|\b(?:how|where) (?:do|does|did|is|are|has) (?!i |we |you ).*\b(?:differ|different from"
    r"|compare)\b"
    r"|\bwhich (?:clauses|sections|parts|paragraphs|terms|steps)\b.*\b(?:changed?|differ\w*|added"
    r"|amended"
    r"|removed)\b|\bgeandert|\bunterschied|\ba change\b(?! )|\bqui a change|\bcambiado"
    r"|\bdiferencias)"
)
_RESEARCH = re.compile(
    rf"{_CLAUSE}(?:research(?! and development| budget| spend| cost)|investigate|look into|dig into"
    r"|survey (?:the|all|our|how|what)|recherchier\w*|untersuch\w*|enquete[rz]?|investiga\w*)\b"
    r"|\b(?:do|run|conduct|carry out) (?:\w+ ){0,3}(?:research|investigation|study|review"
    r"|analysis)\b"
    r"|\b(?:full|written|detailed|thorough|proper|cited) report\W*$|^go through (?:all|every"
    r"|the whole)"
    r"|\bdeep[- ]dive (?:on|into|across)\b|\blit(?:erature)? review\b|\bune recherche\b"
    r"|\b(?:write|prepare|produce|compile|draft|put together|build|^an?)\b(?: [\w-]+){0,4} "
    r"(?:report|briefing|dossier|study|analysis|assessment|paper) (?:on|about|into|of|covering"
    r"|across|that|comparing)\b|\b(?:everything|all) (?:we|that we|the library) (?:have|know|hold)"
    r"|\b(?:schreib|erstell)\w* .{0,30}bericht\b|\bredige\w* un rapport|\b\w+ un informe sobre"
)
_SUMMARY_NOUN = (
    r"(?:summary|overview|recap|synopsis|abstract|precis|digest|run-?down|outline|brief(?= on"
    r"| of)|short version)"
)
_MAIN_POINTS = (
    r"\b(?:(?:main|key|big|important) (?:points|takeaways|messages|findings|ideas|themes"
    r"|conclusions)"
    r"|gist|tl;?dr|in a nutshell|takeaways|highlights of)\b"
)
_SUMMARISE = re.compile(
    r"\bsum+[ae]?ri[sz](?:e|ing)\b|\bsum (?:it|this|that|them) up\b|^summar(?:y|ies)\b"
    rf"|{_MAIN_POINTS}"
    rf"|\b(?:an?|me the|quick|short|brief|executive) (?:[\w-]+ ){{0,3}}{_SUMMARY_NOUN}\b"
    rf"|^{_SUMMARY_NOUN} of\b|{_CLAUSE}(?:recap|condense|boil|brief me|catch me up|outline"
    r"|sum up (?!the (?:costs?|hours|amounts?|values?|totals?|numbers|figures)\b))"
    r"|\bfass\w* .*zusammen|\bzusammen(?:zu)?fass|^resum\w+|\bun resumen?\b|\bsynthe[st]"
)
_WHAT_IT_SAYS = re.compile(
    rf"{_MAIN_POINTS}|^what(?:'s| is) (?:this|that|the|it)\b(?: \S+){{0,6}} (?:all )?about(?:,"
    r"|\W*$)"
    r"|^worum geht|^de quoi (?:parle|traite)|^¿?de que (?:se )?trata"
)

# Neither a statement nor an order to explain is a job, whatever it is about.
_EXPLAINS = re.compile(
    r"(?:explain|describe|define|tell me (?:about|the))\b(?!.*\b(?:new|chang|differ|main|key|gist))"
    r"|(?:i|we) (?:have|had|got|use|am using|are using|made|saw) (?:an?|the|this|some)\b"
)

_NOTE = re.compile(
    r"\b(?:save|write|make|put|keep|add|create|append|jot|record|store|turn|start|update|draft"
    r"|change|edit|rewrite|copy)\b.*\bnotes?\b|^(?:note|jot)\b|\b(?:save|write|keep) (?:it|that"
    r"|this)\b"
    r"|\bnotiz|\bune note\b|\buna nota\b"
)
_PROGRAM = re.compile(
    r"\b(?:flows?(?! (?:rate|meter|control|of)\b)|strongroom|ocr|unread\w*|skipped|searchable"
    r"|indexed|disk space|tokens|allowance|digest|(?:not|n't) (?:be )?read|gelesen|lus|leid\w+"
    r"|(?:my|your|last night's|which|what) (?:sources?|folders?|settings?|model|library|runs?"
    r"|jobs?)"
    r"|(?:the|this) (?:library|app|program|last run)|(?:have|did|am) i (?:spen[dt]|us)\w*)\b"
)
_TOTAL = re.compile(
    r"\b(?:totals?|total+ed|sums?|tot up|tally|amount|work (?:it|that|this) out|spen[dt]|costs?"
    r"|paid|pay|lost|used|comes? to"
    r"|add(?:s|ed)? up|altogether|in all"
    r"|overall|combined|averages?|mean"
    r"|median|avg|counts?|how (?:many|much|often)|number of|most|least|highest|lowest|largest"
    r"|smallest|biggest|longest|shortest|max\w*|min\w*|top \d+|breakdown|break down|per (?!cent"
    r"|the)|(?:grouped|split) by"
    r"|summe|\w*gesamt\w*|durchschnitt\w*|wie ?viele?|anzahl|somme|moyenne|combien|suma|promedio"
    r"|cuant\w+)\b"
)
_PROGRAM_ORDER = re.compile(r"\b(?:flows?|settings?|sources?|(?:re-?)?index|refresh|turn o\w+)\b")
_LOOKS_UP = re.compile(
    r"^(?:find|search|look|read|show|tell|explain|describe|define|name|list|quote|cite|count|total"
    r"|add|sum|average|calculate|work out|translate|answer|give me the)\b"
)
_OF_DOCUMENTS = re.compile(
    r"\b(?:each|every\w*|all|any|whole|both|two|docs?|documents?|files?|folder|reports?|drafts?"
    r"|versions?|between|tag|rows|columns|excel|tab[el]+a?|alle|jede\w*|chaque|tous|cada|todos)\b"
)
_NEEDS_TOOLS = re.compile(
    r"\b(?:which|what|how many) (?:\w+ )?(?:documents|files|reports|contracts|e-?mails)\b"
    r"|^(?:find|search|read|open|look (?:for|at))\b|\blist (?:\w+ ){0,2}(?:documents|files)\b"
    r"|\b(?:calculate|ratio|percentage (?:change|increase|decrease)|days between"
    r"|chart|diagram|picture|photo|graph|pages? \d+)\b|\d ?[+*×/÷] ?\d+\W*$"
)
_AND_TELL = re.compile(r"\b(?:and|then|also) (?:tell me|explain|let me know|say) (?!when it)")
_AGREEMENT = re.compile(r"^(?:yes|yep|sure|do it|do so|go ahead|try again|again|retry|ja|oui|si)\b")
# Words without which an order can hardly be asking for that tool's proposal.
_MAY_ASK = {
    "save_note": re.compile(r"\b(?:not[aei]\w*|save|write|keep|record|draft|jot|speicher\w*)\b"),
    "tag_documents": re.compile(r"\b(?:(?:un|re)?tag\w*|label\w*|mark\w*|flag\w*)\b"),
    "extract_table": re.compile(r"\b(?:table|spreadsheet|extract|columns?|fields?|rows?)\b"),
    "save_flow": re.compile(
        rf"\b(?:flows?|schedul\w+|columns?|fields?|gate|instead|{_PERIOD}s?)\b"
    ),
    "run_flow": re.compile(r"\b(?:(?:re-?)?run|start|trigger|resume)\b"),
    "change_setting": re.compile(
        r"\b(?:set\w*|change|turn|enable|disable|switch|raise|lower|increase|reduce|use|allow"
        r"|keep|limit|stop)\b"
    ),
    "index_source": re.compile(r"\b(?:add|(?:re-?)?(?:index|scan|read)|refresh|update|import)\b"),
}
_TOOL_OF: dict[JobName, str] = {
    "table": "extract_table",
    "tag": "tag_documents",
    "flow": "save_flow",
    "research": "save_note",
}


def pick_job(request: str) -> JobName:
    """The job that the request's words name. Several at once are left to the model, as "answer"."""
    wording = read_wording(request)
    wording = replace(wording, orders=tuple(filterfalse(_EXPLAINS.match, wording.orders)))
    if wording.orders_match(_FLOW):
        return "flow"
    is_tag, is_table = wording.orders_match(_TAG), wording.orders_match(_TABLE)
    if is_tag or is_table:
        return "answer" if is_tag and is_table else "tag" if is_tag else "table"
    if wording.orders_match(_RESEARCH):
        return "research"
    # Which versions are meant may be said in another sentence.
    names_versions = _VERSIONS.search(plain(request)) or _TWO_YEARS.match(plain(request))
    is_of_changes = wording.matches(_CHANGES) and names_versions
    if wording.orders_match(_COMPARE) or is_of_changes:
        return "compare"
    if wording.orders_match(_SUMMARISE) or wording.questions_match(_WHAT_IT_SAYS):
        return "summarise"
    return "answer"


def is_open(request: str) -> bool:
    """Whether it may be a job in words that no rule knows, so that the model should be asked."""
    wording = read_wording(request)
    is_known = (
        asks_for_note(request) or wording.matches(_LOOKS_UP) or wording.matches(_PROGRAM_ORDER)
    )
    return (
        not (wording.is_question or is_known)
        and pick_job(request) == "answer"
        and wording.orders_match(_OF_DOCUMENTS)
    )


def asks_for_more(request: str) -> bool:
    """Whether a question comes with the job."""
    wording = read_wording(request)
    return wording.is_question or wording.orders_match(_AND_TELL)


def asks_for_note(request: str) -> bool:
    return read_wording(request).orders_match(_NOTE)


def asks_for_total(request: str) -> bool:
    return read_wording(request).matches(_TOTAL)


def needs_tools(request: str) -> bool:
    """Whether a question asks for documents, a search, a calculation or a picture."""
    return read_wording(request).matches(_NEEDS_TOOLS)


def is_plain_question(request: str) -> bool:
    """Whether it only asks about the documents, so that the tools which read them will do."""
    wording = read_wording(request)
    return not (wording.matches(_PROGRAM) or _may_order(wording))


def asks_for(tool: str, request: str, job: JobName, request_before: str = "") -> bool:
    """Whether the user's words call for this tool's proposal. An order can refine the last one."""
    wording = read_wording(request)
    if _TOOL_OF.get(job) == tool or wording.orders_match(_AGREEMENT):
        return True
    if tool in _MAY_ASK and wording.orders_match(_MAY_ASK[tool]):
        return True
    if tool == _TOOL_OF.get(pick_job(request)):
        return True
    is_refinement = bool(request_before) and not wording.is_question
    return is_refinement and asks_for(tool, request_before, "answer")


def _may_order(wording: Wording) -> bool:
    # Beside a question, the rest is mostly its background.
    cues = (
        [_NOTE, _MAY_ASK["tag_documents"]]
        if wording.is_question
        else [*_MAY_ASK.values(), _AGREEMENT]
    )
    return any(map(wording.orders_match, cues))
