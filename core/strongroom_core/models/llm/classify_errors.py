"""Classifies a server's errors: by the body first, since servers disagree about statuses."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Any, Literal

from strongroom_core.base.network import NetworkError
from strongroom_core.models.llm.errors import (
    BrokenReplyError,
    ContextOverflowError,
    CopiedReplyError,
    LoopingReplyError,
    ModelError,
    ModelUnavailableError,
    QuotaError,
)
from strongroom_core.models.llm.json_access import (
    SurrogateJoiner,
    at,
    count_at,
    parse_json,
    text_at,
)

FailureKind = Literal[
    "busy",  # worth a retry, and then the fallback
    "broken",  # the reply stalled or broke off: worth the fallback only
    "refused",  # nothing listens, which another model would not mend
    "unreachable",
    "setup",  # a certificate, a redirect, or a key that may not be sent
    "quota",
    "overflow",
    "length",  # the reply limit was reached, which OpenAI can report as a refusal
    "bad_call",  # the server could not parse a tool call
    "loop",  # the reply was stopped because it repeated itself
    "copy",  # or because it only copied the prompt
    "key",
    "model",
    "path",
    "rejected",  # the request itself, perhaps for one of its parameters
    "fatal",
]

_QUOTA_CODE = re.compile(r"insufficient_quota|budget_exceeded|billing|quota_?exceeded", re.I)
_QUOTA = re.compile(
    r"\b(quota|billing|credits?|insufficient[_ ](quota|funds|balance)|spending limit)\b"
    r"|budget (has been |was |is )?exceeded|exceeded ?budget",
    re.I,
)
_RATE = re.compile(r"rate.?limit|per min", re.I)
_OVERFLOW = re.compile(
    r"exceed_context_size|context.?(length|window|size).{0,20}exceed|maximum (context|model) len"
    r"|(exceed|than).{0,40}context (length|window|size)|context (the )?overflow|prompt (is )?too lo"
    r"|max_tokens must be at least 1, got -|`inputs`.{0,40}must (be <=|have less than)"
    r"|input (length|token count).{0,30}exceeds the maximum|input is too long",
    re.I,
)
_LIMIT = re.compile(
    r"(?:context (?:length|size|window)|(?:model|allowed) length|tokens allowed)"
    r"(?: is| of)?(?: only)? \(?(\d{3,9})"
    r"|must (?:be <=|have less than) (\d{3,9})|> (\d{3,9}) maximum|n_ctx\W{1,3}(\d{3,9})",
    re.I,
)
_LENGTH = re.compile(r"output limit was reached", re.I)
_BAD_CALL = re.compile(r"(error parsing|failed to parse) (tool.call|input at pos)", re.I)
_NO_MODEL = re.compile(
    r"model\b.{0,200}(not found|does not exist)|model_not_found|deployment_?not_?found"
    r"|(invalid|unknown) model|no models? loaded|model is required",
    re.I,
)
# llama.cpp answers 500 to requests that it will never accept.
_BAD_INPUT = re.compile(r"failed to parse|jinja|template|too large to|single tool.call", re.I)
_UNSUPPORTED = re.compile(r"not support|unsupported|that support|cannot use", re.I)
_BUSY = re.compile(r"overloaded|rate.?limit|loading model|try again|server busy", re.I)
_WAIT_IN_WORDS = re.compile(r"(?:try again in|retry after) (\d{1,9}(?:\.\d+)?) ?s", re.I)
_BUSY_STATUSES = (408, 429, 500, 502, 503, 504, 529)
SLOW_ADVICE = "If it is only slow, raise model.silence_seconds."


@dataclass(eq=False)
class ServerFailure(Exception):
    """One attempt's failure. `server_text` and `parameter` are the server's own words.

    It `is_intermittent` if it depends on what the model happened to write: a retry may work.
    """

    kind: FailureKind
    message: str
    server_text: str = ""
    parameter: str = ""
    wait: float | None = None
    limit: int | None = None
    is_intermittent: bool = False
    status: int | None = None

    def as_error(self) -> ModelError:
        if self.is_intermittent:
            return BrokenReplyError(self.message)
        match self.kind:
            case "busy" | "broken" | "refused" | "unreachable":
                return ModelUnavailableError(self.message)
            case "quota":
                return QuotaError(self.message)
            case "overflow":
                return ContextOverflowError(self.message, self.limit)
            case "loop":
                return LoopingReplyError(self.message)
            case "copy":
                return CopiedReplyError(self.message)
        return ModelError(self.message)


def classify_network_error(error: NetworkError, host: str) -> ServerFailure:
    match error.reason:
        case "status":
            return classify_error_body(error.body, host, error.status, error.headers)
        case "refused" | "unreachable" | "setup":
            return ServerFailure(error.reason, str(error))
        case "dropped":
            return ServerFailure("busy", str(error))
        case "silent":
            return ServerFailure("broken", f"{error} {SLOW_ADVICE}")
    return ServerFailure("fatal", str(error))


def classify_error_body(
    body: str, host: str, status: int | None = None, headers: Mapping[str, str] | None = None
) -> ServerFailure:
    """Returns the failure that an error body describes. Without `status`, it came in a 200."""
    value = parse_json(body)
    detail = at(value, "error") if isinstance(at(value, "error"), dict) else value
    server_text = SurrogateJoiner().join(" ".join(_error_text(detail, body)[:4000].split()))
    labels = " ".join(str(at(detail, name) or "")[:80] for name in ("type", "code", "error_type"))
    code = str(at(detail, "code"))
    kind = _kind(
        status or (int(code) if re.fullmatch("[45][0-9]{2}", code) else 0), labels, server_text
    )
    message = _user_message(kind, host, status, server_text)
    failure = ServerFailure(kind, message, server_text, text_at(detail, "param"), status=status)
    if kind == "busy":
        failure.wait = _retry_after(headers or {}, server_text)
    if kind == "overflow":
        found = _LIMIT.search(server_text)
        failure.limit = count_at(detail, "n_ctx") or (int(max(found.groups(""))) if found else None)
    return failure


def _error_text(detail: Any, body: str) -> str:
    for name in ("message", "error", "detail"):
        if words := text_at(detail, name):
            return words
    # A gateway's error page says no more than its status does.
    return "" if body.lstrip().startswith("<") else body


def _kind(status: int, labels: str, server_text: str) -> FailureKind:
    text = f"{labels} {server_text}"
    # First, because it quotes the model's call, which can hold any word.
    if _BAD_CALL.search(server_text):
        return "bad_call"
    if _LENGTH.search(server_text):
        return "length"
    if status == 402 or _QUOTA_CODE.search(labels):
        return "quota"
    if _OVERFLOW.search(text) or status == 413:
        return "overflow"
    # Messages about a passing rate limit often point to a page on quotas or billing.
    if _QUOTA.search(server_text) and not _RATE.search(server_text):
        return "quota"
    if status in (401, 403):
        return "key"
    if "content_filter" in labels:
        return "fatal"
    if status not in _BUSY_STATUSES and _NO_MODEL.search(text):
        return "model"
    if status in (0, 404, 500, 501) and _UNSUPPORTED.search(server_text):
        return "rejected"
    if status in (404, 405) or "Unexpected endpoint" in server_text:
        return "path"
    if status in (0, 500) and _BAD_INPUT.search(server_text):
        return "rejected"
    if status in _BUSY_STATUSES or (not status and _BUSY.search(text)):
        return "busy"
    return "broken" if status in (0, 424) else "rejected"


def _user_message(kind: FailureKind, host: str, status: int | None, server_text: str) -> str:
    what, advice = {
        "busy": ("is busy or failing", "Try again later."),
        "broken": ("failed while answering", ""),
        "bad_call": ("could not read a tool call of the model", ""),
        "quota": ("says that the quota or credit is spent", "Ask whoever runs it for more."),
        "overflow": ("says that the prompt is too long for the model", ""),
        "key": ("refused access", ""),
        "model": ("does not have that model", ""),
        "path": ("has no chat API at that address", "Check model.endpoint; most end in /v1."),
    }.get(kind, ("refused the request", ""))
    code = f" ({status})" if status else ""
    quoted = f": {server_text[:400].rstrip('.')}" if server_text else ""
    return f"{host} {what}{code}{quoted}. {advice}".strip()


def _retry_after(headers: Mapping[str, str], server_text: str) -> float | None:
    for name, unit in (
        ("retry-after-ms", 0.001),
        ("retry-after", 1),
        ("llm_provider-retry-after", 1),
    ):
        value = headers.get(name, "").strip()
        if re.fullmatch(r"\d{1,12}(\.\d+)?", value):
            return float(value) * unit
        if (date := parsedate_tz(value)) and date[0] <= 9999:
            return max(0.0, mktime_tz(date) - time.time())
    found = _WAIT_IN_WORDS.search(server_text)
    return float(found[1]) if found else None
