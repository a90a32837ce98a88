"""API keys, each stored under its endpoint's origin. Any call can wait on the keyring."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

from strongroom_core.base.config.config import Config
from strongroom_core.base.errors import RefusedError, StrongroomError
from strongroom_core.base.secrets.keyring import KeyringAccessError, KeyringFault, SystemKeyring

KeyKind = Literal["site", "personal"]
KeyLocation = Literal["keyring", "memory"]
MAX_KEY_CHARS = 16_000
_RECHECK_SECONDS = 10


@dataclass(frozen=True)
class Key:
    secret: str = field(repr=False)
    kind: KeyKind = "site"
    location: KeyLocation = "keyring"


@dataclass(frozen=True)
class KeyringState:
    state: Literal["ready"] | KeyringFault
    message: str

    @property
    def ok(self) -> bool:
        return self.state == "ready"


class Keys:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._keyring = SystemKeyring()
        self._in_memory: dict[str, str] = {}
        self._seen: frozenset[str] = frozenset()
        self._checked_at: dict[str, float] = {}

    def get(self, url: str, *, may_prompt: bool = True) -> Key | None:
        """The endpoint's key, or None. A keyring fault gives None too, as none may be needed."""
        for kind in self._kinds():
            name = _entry_name(url, kind)
            if secret := self._in_memory.get(name):
                return Key(secret, kind, "memory")
            with suppress(KeyringAccessError):
                if secret := self._keyring.read(name, may_prompt=may_prompt):
                    self._learn(url, secret)
                    return Key(secret, kind)
        return None

    def set(
        self, url: str, secret: str, kind: KeyKind = "site", *, keep: bool = True
    ) -> KeyLocation:
        """Stores a key, and returns where. With `keep`, a keyring fault leaves it in memory."""
        if kind not in self._kinds():
            place = self._config.get("keys.personal").place
            raise RefusedError(f"Personal keys are turned off ({place}).")
        name = _entry_name(url, kind)
        settings = self._config.current
        # A password, unlike a key, can hold any character.
        takes_password = [settings.model.proxy, settings.site.url if ":" in secret else ""]
        is_password = origin(url) in map(origin, filter(None, takes_password))
        secret = _password(secret) if is_password else _cleaned(secret)
        self._learn(url, secret)
        try:
            self._keyring.write(name, secret)
            self._in_memory.pop(name, None)
        except KeyringAccessError:
            if not keep:
                raise
            self._in_memory[name] = secret
        if kind == "site":
            # The key that was entered last is the one that the user expects to be sent.
            self._forget(_entry_name(url, "personal"))
        where: KeyLocation = "memory" if name in self._in_memory else "keyring"
        self._config.announce("key", {"origin": origin(url), "kind": kind, "stored": where})
        return where

    def clear(self, url: str, *, only_personal: bool = False) -> bool:
        """Removes the endpoint's keys. Returns whether there was one."""
        kinds: tuple[KeyKind, ...] = ("personal",) if only_personal else ("personal", "site")
        removed = [kind for kind in kinds if self._forget(_entry_name(url, kind), strictly=True)]
        for kind in removed:
            self._config.announce("key", {"origin": origin(url), "kind": kind, "stored": "nowhere"})
        return bool(removed)

    def secret(self, name: str) -> str | None:
        if secret := self._keyring.read(name):
            self._seen |= {secret}
        return secret

    def set_secret(self, name: str, value: str) -> None:
        self._seen |= {value}
        self._keyring.write(name, value)

    def delete_secret(self, name: str) -> None:
        self._forget(name)

    def check(self) -> KeyringState:
        try:
            self._keyring.check()
        except KeyringAccessError as error:
            return KeyringState(error.fault, str(error))
        return KeyringState("ready", "The keyring is ready.")

    def why_missing(self, url: str) -> str:
        keyring = self.check()
        if keyring.ok:
            return (
                f"No key is stored for {origin(url)}. "
                "Enter it in Settings, or run `strongroom key set`."
            )
        if keyring.state in ("missing", "empty"):
            return f"{keyring.message} Until then, a key entered in Settings lasts until you quit."
        return keyring.message

    def in_use(self) -> frozenset[str]:
        """Each key that this process has handled or is about to, for redaction. Never prompts."""
        settings, now = self._config.current, time.monotonic()
        for url in filter(
            None, (settings.model.endpoint, settings.embedding.endpoint, settings.site.url)
        ):
            if url not in self._checked_at or now - self._checked_at[url] > _RECHECK_SECONDS:
                self._checked_at[url] = now
                with suppress(StrongroomError):
                    self.get(url, may_prompt=False)
        return self._seen

    def _learn(self, url: str, secret: str) -> None:
        """The password of a `name:password` login is a secret by itself too."""
        site = self._config.current.site.url
        password = secret.partition(":")[2] if site and origin(site) == origin(url) else ""
        self._seen |= {secret, password} - {""}

    def _kinds(self) -> tuple[KeyKind, ...]:
        return ("personal", "site") if self._config.current.keys.personal else ("site",)

    def _forget(self, name: str, *, strictly: bool = False) -> bool:
        was_held = self._in_memory.pop(name, None) is not None
        try:
            return self._keyring.delete(name) or was_held
        except KeyringAccessError as error:
            if strictly and not was_held and error.fault != "missing":
                raise
            return was_held


def origin(url: str) -> str:
    """Scheme, host and port, in one spelling."""
    try:
        parts = urlsplit(url.strip())
        host, port = parts.hostname, parts.port
    except ValueError:
        host = None
    if not host or parts.scheme not in ("http", "https"):
        raise StrongroomError("A key is filed under its endpoint, so enter the endpoint first.")
    host = f"[{host}]" if ":" in host else host
    is_usual = port in (None, {"http": 80, "https": 443}[parts.scheme])
    return f"{parts.scheme}://{host}" + ("" if is_usual else f":{port}")


def _entry_name(url: str, kind: KeyKind) -> str:
    return origin(url) if kind == "site" else f"{origin(url)} (personal)"


def _password(typed: str) -> str:
    password = typed.removeprefix("\ufeff").rstrip("\r\n")
    if not 0 < len(password) <= MAX_KEY_CHARS:
        raise StrongroomError("The password is empty or far too long, so nothing was stored.")
    return password


def _cleaned(pasted: str) -> str:
    """Drops what comes along with a copied key. The messages never repeat the key."""
    secret = re.sub(r"(?i)^bearer\s+", "", pasted.strip().strip("\ufeff\u200b\"' "))
    if not secret:
        raise StrongroomError("The key is empty, so nothing was stored.")
    if len(secret) > MAX_KEY_CHARS:
        raise StrongroomError(f"A key can have at most {MAX_KEY_CHARS:,} characters.")
    if not (secret.isascii() and secret.isprintable()):
        raise StrongroomError(
            "A key is one line of plain letters, digits and signs. This has a line break or "
            "another character that cannot be sent. Copy it again."
        )
    return secret
