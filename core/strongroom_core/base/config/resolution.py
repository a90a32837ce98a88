"""Decides which layer gives each setting its value, and which settings are locked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

from strongroom_core.base.config.declarations import Address, declarations
from strongroom_core.base.config.layer import Layer, LayerEntry, ManagedCopy, Origin
from strongroom_core.base.config.settings import Settings
from strongroom_core.base.config.values import as_text, checked, nested, plain, value_at

_SPENDING = ("allowance.*", "pricing", "keys.personal")
# A pin also locks the settings that would otherwise be a way around it.
LOCKED_WITH: dict[str, tuple[str, ...]] = {
    "model.endpoint": ("model.proxy", "model.no_proxy", "embedding.endpoint", "site.url"),
    "embedding.endpoint": ("model.proxy", "model.no_proxy"),
    "model.name": ("model.fallback", "model.gate", "model.for_*", "allowance.model"),
    "model.for_*": ("model.fallback", "model.gate", "allowance.model"),
    "allowance.limit": _SPENDING,
    "allowance.balance": _SPENDING,
    "allowance.top_up": _SPENDING,
    "allowance.daily.*": _SPENDING,
    "model.proxy": ("model.no_proxy",),
    "model.client_cert": ("model.client_key",),
    "banner.text": ("banner.colour",),
    "sessions.retention_days": ("sessions.hold", "tracing.log"),
    "sessions.history": ("tracing.log",),
}


@dataclass(frozen=True)
class ResolvedValue:
    """A setting in force. `place` is the line or registry key that set or locked it."""

    value: Any
    origin: Origin
    locked: bool
    place: str = ""
    locked_by: str = ""

    def as_text(self) -> str:
        return as_text(self.value)

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"value": plain(self.value)}


class Resolution:
    def __init__(self, policy: Sequence[Layer], managed: ManagedCopy | None, user: Layer) -> None:
        self.managed = managed
        self._entries: dict[str, LayerEntry] = {}
        self._locks: dict[str, LayerEntry] = {}
        self.policy_faults = [fault for layer in policy for fault in layer.faults]
        self.user_faults = user.faults
        site = _most_specific_first(entry for layer in policy for entry in layer.entries)
        pulled = _most_specific_first(managed.layer().entries if managed else [])

        pins = [*self._fail_closed(), *(entry for entry in site if entry.pins)]
        presets = [entry for entry in site if not entry.pins]
        # The managed copy is in the user's folder, so the policy's locks bind it as well.
        self._apply(pins)
        self._lock(pins, presets)
        pulled_pins = self._apply(entry for entry in pulled if entry.pins)
        presets = [*(entry for entry in pulled if not entry.pins), *presets]
        self._lock(pulled_pins, presets)
        self._apply([*user.entries, *presets])
        self.settings = Settings.model_validate(
            nested((entry.address, entry.value) for entry in self._entries.values())
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Resolution) and vars(self) == vars(other)

    def value(self, address: Address) -> ResolvedValue:
        entry = next((each for each in self._entries.values() if address.holds(each.address)), None)
        lock = self._locks.get(address.declaration.key)
        source = lock or entry
        return ResolvedValue(
            value_at(self.settings, address),
            entry.origin if entry else "default",
            locked=lock is not None,
            place=source.place if source else "",
            locked_by=lock.address.declaration.key if lock else "",
        )

    def cells(self, table: Address) -> list[Address]:
        return [entry.address for entry in self._entries.values() if table.holds(entry.address)]

    def _fail_closed(self) -> list[LayerEntry]:
        """Pins AI and MCP off if the policy is faulty, so that no document goes to any model."""
        return [
            LayerEntry(address, value, "policy", fault.partition(": ")[0], pins=True)
            for fault in self.policy_faults[:1]
            for key in ("ai.enabled", "mcp.enabled")
            for address, value in checked(key, False).items()
        ]

    def _apply(self, entries: Iterable[LayerEntry]) -> list[LayerEntry]:
        unlocked = [entry for entry in entries if entry.address.declaration.key not in self._locks]
        rows = {_row(each.address): each.address.inside[:1] for each in self._entries.values()}
        for entry in unlocked:
            # Two spellings of one model's name are one row.
            address = entry.address
            row = rows.setdefault(_row(address), address.inside[:1])
            address = replace(address, inside=(*row, *address.inside[1:]))
            self._entries.setdefault(address.key, replace(entry, address=address))
        return unlocked

    def _lock(self, pins: list[LayerEntry], presets: list[LayerEntry]) -> None:
        locks: dict[str, LayerEntry] = {}
        for pin in pins:
            locks.setdefault(pin.address.declaration.key, pin)
        for pinned, pin in list(locks.items()):
            for key in locked_with(pinned):
                locks.setdefault(key, pin)
        self._apply(entry for entry in presets if entry.address.declaration.key in locks)
        if cause := locks.get("keys.personal"):
            # Nothing can tell a personal key from the site's own under another label.
            (personal,) = checked("keys.personal", False)
            self._apply([replace(cause, address=personal, value=False)])
        self._locks = locks | self._locks


def locked_with(pinned: str) -> list[str]:
    patterns = [
        pattern
        for cause, effects in LOCKED_WITH.items()
        if fnmatchcase(pinned, cause)
        for pattern in effects
    ]
    keys = (declaration.key for declaration in declarations())
    return [key for key in keys if any(fnmatchcase(key, pattern) for pattern in patterns)]


def _row(address: Address) -> tuple[str, ...]:
    return (address.declaration.key, *(name.casefold() for name in address.inside[:1]))


def _most_specific_first(entries: Iterable[LayerEntry]) -> list[LayerEntry]:
    return sorted(entries, key=lambda entry: not entry.for_user)
