"""Finds secrets that are told by what stands before them: a name, a header or a phrase.

Manuals are full of the word "password", so each rule asks two things: does the label name a
secret, and does what follows look like a value rather than the rest of a sentence. Every match
looks a bounded way around its label, which keeps the time linear.
"""

import re
from collections.abc import Iterator

from strongroom_core.records.secret_shapes import Span

_PASSWORD = (
    r"pass(?:word|wd|phrase|code|wort)|pass phrase|kennwort|mot de passe|contraseña|wachtwoord"
    r"|пароль|密码|密碼|パスワード|(?<![a-z])(?:pwd|pw|pass|psk|pin)|(?<=db)(?:pass|pwd)|rootpw|bindpw"
    r"|requirepass|masterauth|storepass|keypass"
)
_TOKEN = r"secret|token|key|credentials?|(?<![a-z])(?:auth|sig|signature|sessionid|creds)"
_LABEL = re.compile(rf"(?i)(?P<password>{_PASSWORD})(?![a-z])|(?:{_TOKEN})(?![a-z])")
_CREDENTIAL = re.compile(
    r"(?i)(?:secret|(?:api|access|secret|private|account|auth|subscription|master|encryption"
    r"|signing|shared|license|licence|client|app|admin|storage|preshared)[ _.-]?key"
    r"|(?:api|access|auth|refresh|bearer|session|id|bot|private|security)[ _.-]?token|_token)$"
)
# A key that only names or locates something.
_HARMLESS = re.compile(
    r"(?i)(?:public|pub|primary|foreign|partition|sort|cache|object|registry|host|gpg|pgp|kms|tag"
    r"|next|page|continuation|pagination|client|idempotency)[ _.-]?(?:key|token)$"
)
_QUOTE = r"""\\{0,3}["'`]"""
_SIGN = re.compile(
    rf"(?:_?\d{{1,2}})?(?:{_QUOTE}|\*\*)?\]?[ \t]{{0,40}}+(?P<sign>=>|:=|=(?!=)|:(?!:)|：|\|)"
    r"(?:\*\*(?=\s))?[ \t]{0,40}+"
)
_PHRASE = re.compile(
    r"(?i)(?:[ \t]++(?:for|of|to|on|at|in|i|we|you|they|für|von|de|du)(?:[ \t]++[^\s:=]{1,60}+){1,6}?)?"
    r"(?:[ \t]*+[:=]|[ \t]++(?:is|was|are|to|as|be|ist|lautet|est|es|[-–—])(?=[\s:])|'s|\s?[是为は])"
    r"(?:[ \t]++(?:now|still|just|currently|been|set|reset|changed|to))*+:?\s{0,4}+"
    r"|[ \t]++(?:(?:has|have|will|should|been|be|set|reset|changed)[ \t]++){1,4}+(?:to[ \t]++)?"
)
_SPACE = re.compile(r"[ \t]{1,40}+")
_ELEMENT = re.compile(
    r""">(?P<value>[^<>\n]{1,512}+)</|"\s{1,8}value="(?P<attribute>[^"\n]{1,512}+)"""
)
_QUOTED = re.compile(
    r"""\\"(?P<a>(?:(?!\\")[^\n]){1,4096}+)\\"|"(?P<b>(?:[^"\\\n]|\\.){1,4096}+)"|'(?P<c>[^'\n]{1,4096}+)'"""
    r"""|`(?P<d>[^`\n]{1,4096}+)`|[“„‘«](?P<e>[^”“’»\n]{1,512}+)[”“’»]|\*\*(?P<f>[^*\s]{1,512}+)\*\*"""
)
_BARE = re.compile(
    r"""(?:(?![;&,][A-Za-z_][\w ]{0,30}=|\\[n"]|</|",|"[}\]])[^\s，。、]){1,4096}+"""
)
_OWNED = re.compile(r"(?i)\b(?:my|our|his|her|mein|mon|mi)(?: [\w-]{1,30}){0,2} $")
_LINE_END = re.compile(r"[ \t]{0,8}(?:[\r\n]|\\n|$)")

_OTHER = re.compile(
    r"""(?ix)
      \bauthorization\\?["']?[ \t]?[:=][ \t]{0,4}\\?["']?(?:(?:basic|bearer|token|negotiate|ntlm|apikey|bot)[ ])
        (?P<header>[\w.~+/=-]{6,}+)
    | \b(?:bearer|authorization:)[ ](?P<bearer>[\w.~+/=-]{12,}+)
    | \b(?:set-)?cookie:[ ](?P<cookie>[\w.-]{1,64}=[^\r\n"'\\]{8,}+)
    | \bidentified[ ](?:with[ ]\w{1,40}[ ])?by[ ]["']?(?P<sql>[^\s"';]{1,256}+)
    | (?<!\S)(?:-u|--user|--proxy-user)[ =]["']?[\w.@\\-]{1,64}+:(?P<curl>[^\s"']{1,256}+)
    | \b(?:mysql\w{0,8}|mariadb)[ ][^\n]{0,160}?(?<=[ ])(?-i:-p)["']?(?P<mysql>[^\s"']{1,256}+)
    | \b(?:sshpass|docker[ ]login|sqlcmd|redis-cli|ipmitool)[ ][^\n]{0,160}?(?<=[ ])-[pa][ ]["']?
        (?P<option>[^\s"']{1,256}+)
    | \bconvertto-securestring[ ](?:-string[ ])?["'](?P<secure>[^"'\n]{1,256}+)
    | (?:\bsqlplus[ ]|\bjdbc:oracle:\w{1,8}:)\w{1,64}/(?P<oracle>[^\s@]{1,256}+)@
    | \b(?:login|credentials|creds)(?:[ ](?:is|are)|:)[ ][\w.@\\-]{1,64}+[ ]?[/:][ ]?(?P<pair>[^\s/]{4,256}+)
    """
)
_STAND_IN = re.compile(
    r"""(?ix)
      [<\[{(].*[>\]})] | [<\[{(]\W*[a-z_ -]* | \$\{.* | \$\(.* | (?-i:\$[A-Z_]+\d?|\$[a-z_]+|\$\d) | \$env:.*
    | %\w+% | %\(?\w*\)?s | [\W_]+ | x{3,} | (?:your|my|new|old|the)?[_ -]?(?:pass(?:word|wd|phrase)?|pwd|token|key)
    | (?:your|insert|enter|replace)[_ -][a-z_ -]+ | true | false | yes | no | on | off | none | null | nil
    | required | optional | string | str | text | value | redacted | \[redacted.*
    """
)
_CODE = re.compile(
    r"[A-Za-z_][\w.]*+(?:\(|\[['\"\d]|->)|[a-z_]++(?:\.[a-z_]++)++$|[A-Z]++(?:_[A-Z]++)++$"
)
_PLACE = re.compile(r"(?:~|\.{1,2})?/[\w.-]++/|[A-Za-z]:\\|\w{2,8}://|arn:|\\\\\w")
_TECHNICAL = re.compile(
    r"(?i)(?:[a-z]++-)*+(?:sha|md|aes|rsa|utf|base|argon|pbkdf|x\.?|rfc|ipv|wpa|pkcs#?|ssh|tls)-?\d[\d.]*+"
    r"[a-z]{0,2}(?:-[a-z]++)*|\d{1,4}(?:[-–+]\d{0,4})?(?:-[a-z]++)+|\d{1,3}(?:[-–.]\d{1,3})*\+?"
    r"|\d{4}-\d\d-\d\d.*"
)
# What a person says about their password, as opposed to the password.
_DESCRIPTION = re.compile(
    r"(?i)[a-z-]+(?:ed|ing|ble|ly)|wrong|correct|incorrect|invalid|valid|weak|strong|long|short|empty"
    r"|blank|lost|gone|safe|secure|insecure|fine|ok|okay|old|new|right|different|what|not|too|the"
    r"|forgotten|stolen|broken|unknown|known|shown|hidden|set|reset|due|here|there|case-sensitive"
    r"|bad|good|simple|private|unique|sent|kept|out|it|this|that|now|again"
)


def labelled_secrets(text: str) -> Iterator[Span]:
    done = 0
    for label in _LABEL.finditer(text):
        if label.start() >= done and (span := _value_after(text, label)):
            done = span[1]
            yield span
    for match in _OTHER.finditer(text):
        rule = match.lastgroup or ""
        value = match[rule]
        needs_look = rule in ("bearer", "pair") or (
            rule == "sql" and text[match.start(rule) - 1] == " "
        )
        if _is_value(value) and not value.isdigit() and (not needs_look or _looks_chosen(value)):
            yield match.span(rule)


def is_secret_field(name: object, value: object) -> bool:
    """Whether a JSON member is a secret as a whole."""
    if not isinstance(name, str) or isinstance(value, bool) or not isinstance(value, str | int):
        return False
    prefix = f'"{name[-60:]}": "'
    shown = str(value)[:200].replace('"', "'").replace("\\", "/").replace("\n", " ")
    return (len(prefix), len(prefix) + len(shown)) in labelled_secrets(f'{prefix}{shown}"')


def _value_after(text: str, label: re.Match[str]) -> Span | None:
    before = text[max(0, label.start() - 60) : label.start()]
    name = before + label[0]
    is_password = bool(label["password"])
    is_credential = is_password or bool(_CREDENTIAL.search(name))
    if not is_password and _HARMLESS.search(name):
        return None
    if element := _ELEMENT.match(text, label.end()):
        span, setting = element.span(element.lastgroup or ""), "quoted"
    elif found := _following(text, label, before):
        span, setting = found
    else:
        return None
    value = text[span[0] : span[1]]
    if not _is_value(value):
        return None
    if label[0].lower() in ("pin", "pass") and not re.search(r"[A-Za-z]_$", before):
        # Ordinary words, too: a connector's pin, a test's pass.
        is_pin = label[0] == "PIN" and re.fullmatch(r"\d{4,8}", value)
        is_pass = label[0].lower() == "pass" and setting != "beside" and _looks_chosen(value)
        return span if is_pin or (is_pass and not value[0].isdigit()) else None
    if is_password:
        return span if _is_password(value, setting) else None
    if is_credential and setting in ("quoted", "assigned", "line"):
        return span if " " not in value and (_looks_chosen(value) or len(value) >= 16) else None
    is_named = is_credential or label[0].lower() == "token"
    return (
        span
        if _looks_random(value, 12 if is_named else 20) and (is_named or setting != "beside")
        else None
    )


def _following(text: str, label: re.Match[str], before: str) -> tuple[Span, str] | None:
    """The value after a label, and how firmly the text around it says that it is one."""
    if sign := _SIGN.match(text, label.end()):
        start = sign.end()
        if sign["sign"] == ":" and (below := re.compile(r"\r?\n\s{0,8}").match(text, start)):
            return _word(text, below.end(), "beside")
        if quoted := _quoted(text, start):
            return quoted, "quoted"
        is_tight = sign[0] == "="
        return _word(text, start, "assigned" if is_tight else "line")
    is_owned = bool(_OWNED.search(before))
    if phrase := _PHRASE.match(text, label.end()):
        if quoted := _quoted(text, phrase.end()):
            return quoted, "quoted" if is_owned or text[phrase.end()] not in "`*" else "said"
        if found := _word(text, phrase.end(), "owned" if is_owned else "said"):
            return found
    if space := _SPACE.match(text, label.end()):
        is_option = before.endswith("-") and bool(re.search(r"(?:^|\s)--?[\w-]*$", before))
        if quoted := _quoted(text, space.end()):
            is_statement = label[0].isupper() and text[space.end()] == "'"
            return quoted, "quoted" if is_option or is_statement else "beside"
        return _word(text, space.end(), "said" if is_option else "beside")
    return None


def _quoted(text: str, start: int) -> Span | None:
    match = _QUOTED.match(text, start)
    return match.span(match.lastgroup or "") if match else None


def _word(text: str, start: int, setting: str) -> tuple[Span, str] | None:
    match = _BARE.match(text, start)
    if not match:
        return None
    end = start + len(match[0].rstrip(".,;:)?\"'`|"))
    ends_line = _LINE_END.match(text, match.end())
    if setting == "line" and not (ends_line and end == match.end()):
        setting = "said"
    if setting == "owned" and not (ends_line or end < match.end() or text.startswith(" and ", end)):
        setting = "said"
    return ((start, end), setting) if end > start else None


def _is_value(value: str) -> bool:
    return not (_STAND_IN.fullmatch(value) or _PLACE.match(value) or _CODE.match(value))


def _is_password(value: str, setting: str) -> bool:
    if setting == "quoted":
        return not value.endswith((":", ": ")) and value.strip() == value
    if setting == "assigned":
        return True
    if setting in ("line", "owned"):
        is_word = not (_DESCRIPTION.fullmatch(value.rstrip("!")) or _TECHNICAL.fullmatch(value))
        return len(value) >= 4 and is_word
    has_digit = any(map(str.isdigit, value))
    return _looks_chosen(value) and (setting == "said" or (has_digit and " " not in value))


def _looks_chosen(value: str) -> bool:
    """Unlike a word of a sentence: it has digits, signs or capitals where words have none."""
    if len(value) < 4 or _TECHNICAL.fullmatch(value) or value.startswith(("(", "-", "[")):
        return False
    if value.isdigit():
        return len(value) >= 6
    return bool(
        re.search(r"\d|[!@#$%^&*+=~]\w|\w[@#$%^&+=~]|[a-z][A-Z].*[a-z][A-Z]", value)
        or value.count("-") >= 3
    )


def _looks_random(value: str, least: int) -> bool:
    if len(value) < least or not re.fullmatch(r"[\w+/=.~%:!@#$^&*-]+", value, re.ASCII):
        return False
    changes = len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z](?![a-z]{2})", value))
    return changes >= max(2, min(len(value), 60) // 10)
