"""Finds secrets that can be told by their own form. Each scan takes linear time."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

# What issuers put in front of their tokens. The length that follows keeps part numbers out.
_TOKEN = re.compile(
    r"""(?<![\w-])(?:
        sk-(?=[\w-]{0,60}[a-z])(?=[\w-]{0,60}[A-Z0-9])[\w-]{20,}+
      | [sr]k_(?:live|test)_\w{16,}+ | whsec_\w{24,}+
      | gh[pousr]_[A-Za-z0-9]{30,}+ | github_pat_\w{30,}+ | gl(?:pat|rt|dt|ptt)-[\w-]{20,}+
      | xox[abeoprs]-[\w-]{10,}+ | xapp-\d-[\w-]{20,}+
      | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{35}\b | ya29\.[\w.-]{20,}+ | GOCSPX-[\w-]{20,}+
      | (?:hf|npm|gsk|r8|glsa|shpat|dop_v1)_(?=\w{0,40}[A-Z0-9])[A-Za-z0-9]{30,}+\w*+
      | (?:pypi|nvapi|xai|pplx)-(?=[\w-]{0,40}[A-Z])[\w-]{40,}+ | dckr_pat_[\w-]{20,}+
      | hv[sb]\.[\w-]{24,}+ | SG\.[\w-]{16,64}+\.[\w-]{16,}+ | dapi[0-9a-f]{32}\b
      | ATATT[\w=-]{40,}+ | AGE-SECRET-KEY-1[A-Z0-9]{50,}+
      | eyJ[\w-]{8,}+(?:\.[\w-]*+){2,4}(?<!\.)
    )""",
    re.VERBOSE | re.ASCII,
)
_WEBHOOK = re.compile(
    r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks|webhook\.office\.com/\w+)/"
    r"([\w/@-]{20,}+)"
)
# The password runs to the last @ before the path, since people paste @ unescaped.
_URL_PASSWORD = re.compile(
    r"""://[^\s:/@"'<>\[]{0,128}+:((?!\d{1,5}[/?#])[^\s"<>]{1,256})@[\w\[]"""
)
_KEY_BEGINS = re.compile(
    r"-{4,5} ?BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)? ?-{4,5}|PuTTY-User-Key-File-\d: "
)
_KEY_ENDS = re.compile(r"-{4,5} ?END [A-Z0-9 ]{0,60}-{4,5}|Private-MAC: \w+")
# Without its last line, a block runs as far as its lines look like a key's.
_KEY_BODY = re.compile(
    r"""(?: (?:\s|\\+[nr]|>)*+
        (?:[A-Za-z0-9+/=]{16,}+ | (?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*+) )++
    (?:\s++[A-Za-z0-9+/]{1,15}+=++)?""",
    re.VERBOSE,
)
_BASE64_LINE = re.compile(r"[A-Za-z0-9+/]{40,}+={0,2}")
_MAX_KEY_CHARS = 20_000
_STAND_IN = re.compile(r"(?i)[<\[{$%*(].*|pass(?:word|wd)?|pwd?|x{3,}|\.{3}")


def shaped_secrets(text: str) -> Iterator[Span]:
    yield from (match.span() for match in _TOKEN.finditer(text))
    yield from (match.span(1) for match in _WEBHOOK.finditer(text))
    yield from _url_passwords(text)
    if "PRIVATE KEY" in text or "PuTTY-User-Key-File" in text:
        yield from _private_keys(text)


def _url_passwords(text: str) -> Iterator[Span]:
    for match in _URL_PASSWORD.finditer(text):
        password = match[1]
        path = password.find("/", password.find("@")) if "@" in password else -1
        if path >= 0:
            password = password[: password.rfind("@", 0, path)]
        if not _STAND_IN.fullmatch(password) or re.search(r"\d", password):
            yield match.start(1), match.start(1) + len(password)


def _private_keys(text: str) -> Iterator[Span]:
    beginnings = list(_KEY_BEGINS.finditer(text))
    limits = [*(begin.start() for begin in beginnings), len(text)]
    for begin, limit in zip(beginnings, limits[1:], strict=True):
        end = _KEY_ENDS.search(text, begin.end(), min(limit, begin.end() + _MAX_KEY_CHARS))
        if end and re.search(r"[A-Za-z0-9+/]{16}", text[begin.end() : end.start()]):
            yield begin.start(), end.end()
        elif body := _KEY_BODY.match(text, begin.end(), limit):
            yield begin.start(), body.end()
    # A passage can begin in the middle of a key.
    end = _KEY_ENDS.search(text, 0, min(limits[0], _MAX_KEY_CHARS))
    if end and "PRIVATE" in end[0] and (first := _BASE64_LINE.search(text, 0, end.start())):
        yield first.start(), end.end()
