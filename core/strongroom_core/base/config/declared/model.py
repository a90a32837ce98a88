"""Settings for reaching the site's model."""

import ipaddress
import re
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from strongroom_core.base.config.declared import Section

_KEY_IN_QUERY = re.compile(r"(?:^|&)(?:[\w-]*key|[\w-]*token|code|sig)=", re.IGNORECASE)


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _unquoted(typed: str) -> str:
    """Windows' "Copy as path" and many manuals put quotes around what is then pasted."""
    return typed.strip().strip("\"'")


def _web_address(url: str) -> str:
    parts = urlsplit(url)
    is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    if not is_web or " " in url or not url.isprintable():
        raise ValueError("not an address such as https://llm.site.example/v1")
    return url


def _server_address(typed: str) -> str:
    url = _unquoted(typed)
    if not url:
        return ""
    if "://" not in url:
        url = ("http://" if is_loopback(f"//{url}") else "https://") + url
    parts = urlsplit(_web_address(url))
    if "@" in parts.netloc or _KEY_IN_QUERY.search(parts.query):
        raise ValueError("leave the key out of the address, and store it with `strongroom key set`")
    return url


def _proxy_address(typed: str) -> str:
    url = _unquoted(typed)
    url = url and _web_address(url if "://" in url else f"http://{url}")
    if urlsplit(url).password:
        raise ValueError(
            "leave the password out of the address, and store it with `strongroom key set --proxy`"
        )
    return url


ServerAddress = Annotated[str, AfterValidator(_server_address)]
Pasted = Annotated[str, AfterValidator(_unquoted)]
Effort = Literal["auto", "off", "low", "medium", "high"]


class ModelSettings(Section):
    endpoint: ServerAddress = Field(
        "",
        title="Endpoint",
        description="Base URL of an OpenAI-compatible server, such as https://llm.site.example/v1.",
    )
    name: Pasted = Field(
        "", title="Model", description="The main model's name. Empty uses the server's only one."
    )
    fallback: Pasted = Field(
        "", title="Fallback model", description="Answers when the main model is unavailable."
    )
    gate: Pasted = Field(
        "", title="Gate model", description="A cheap model for the yes-or-no questions of flows."
    )
    for_window: Pasted = Field(
        "", title="Model for the window", description="Empty uses the main model."
    )
    for_cli: Pasted = Field(
        "", title="Model for the command line", description="Empty uses the main model."
    )
    for_flows: Pasted = Field("", title="Model for flows", description="Empty uses the main model.")
    for_mcp: Pasted = Field(
        "", title="Model for external clients", description="Empty uses the main model."
    )
    context_tokens: int = Field(
        0, ge=0, title="Context window", description="In tokens. 0 asks the server."
    )
    temperature: float = Field(
        0.2, ge=0, le=2, title="Temperature", description="Low values keep close to the documents."
    )
    reasoning_effort: Effort = Field(
        "auto",
        title="Reasoning effort",
        description="How long a reasoning model thinks before it answers. auto leaves it to the "
        "server.",
    )
    images: Literal["auto", "on", "off"] = Field(
        "auto",
        title="Show it pictures",
        description="Whether the model may be shown a page. auto asks the server.",
    )
    retries: int = Field(
        2, ge=0, le=10, title="Retries", description="Further tries when the server is busy."
    )
    retry_seconds: float = Field(
        1,
        ge=0,
        le=60,
        title="First wait",
        description="Seconds before the first retry, doubled for each later one.",
    )
    silence_seconds: float = Field(
        300,
        gt=0,
        le=86_400,
        title="Longest silence",
        description="Seconds that a server may send nothing before it counts as dead.",
    )
    key_header: str = Field(
        "",
        pattern="^[A-Za-z0-9_-]*$",
        title="Key header",
        description="The header that carries the key. Empty is Authorization, or api-key on Azure.",
    )
    plain_http_origins: tuple[ServerAddress, ...] = Field(
        (),
        title="Send the key unencrypted to",
        description="Origins, such as http://llm.site.example:8080, that get their key over HTTP.",
    )
    ca_file: Pasted = Field(
        "",
        title="Site CA file",
        description="Certificates (PEM or DER) to trust beside those of the operating system.",
    )
    client_cert: Pasted = Field(
        "", title="Client certificate", description="A PEM file, for servers that ask for one."
    )
    client_key: Pasted = Field(
        "",
        title="Client certificate's key",
        description="A PEM file. Empty if the key is in the certificate's file.",
    )
    proxy: Annotated[str, AfterValidator(_proxy_address)] = Field(
        "",
        title="Proxy",
        description="Such as http://proxy.site.example:3128, with NAME@ before the host if it "
        "wants a login. No other proxy is ever used.",
    )
    no_proxy: tuple[str, ...] = Field(
        (),
        title="Reached without the proxy",
        description="Hosts or domains, such as localhost or site.example.",
    )
