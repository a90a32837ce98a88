"""The declared settings as a flat list, and their lookup by dotted key."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from strongroom_core.base.config.declared import Section
from strongroom_core.base.config.settings import Settings

SettingKind = Literal["switch", "integer", "number", "text", "choice", "list", "table"]
_KINDS: dict[Any, SettingKind] = {
    bool: "switch",
    int: "integer",
    float: "number",
    Decimal: "number",
    str: "text",
    Literal: "choice",
    tuple: "list",
    dict: "table",
}


@dataclass(frozen=True)
class Declaration:
    """One setting. A table has rows that the site names, each with one text or `columns`."""

    key: str
    title: str
    description: str
    type: SettingKind
    default: Any
    choices: tuple[str, ...] = ()
    columns: tuple["Declaration", ...] = ()

    @property
    def section(self) -> str:
        return self.key.partition(".")[0]

    @property
    def policy_only(self) -> bool:
        return self.section == "managed" or self.key == "library.allowed_sites"


@dataclass(frozen=True)
class Address:
    """A setting, or a row or cell of a table. A row's name may itself hold dots."""

    declaration: Declaration
    inside: tuple[str, ...] = ()

    @property
    def path(self) -> tuple[str, ...]:
        return (*self.declaration.key.split("."), *self.inside)

    @property
    def key(self) -> str:
        return ".".join(self.path)

    @property
    def is_table(self) -> bool:
        depth = 2 if self.declaration.columns else 1
        return self.declaration.type == "table" and len(self.inside) < depth

    def holds(self, other: "Address") -> bool:
        folded = [[part.casefold() for part in address.path] for address in (self, other)]
        return folded[1][: len(folded[0])] == folded[0]

    def __hash__(self) -> int:
        return hash(self.path)


def section_titles() -> dict[str, str]:
    return {name: field.title or name for name, field in Settings.model_fields.items()}


@cache
def _by_key() -> dict[str, Declaration]:
    return {declaration.key: declaration for declaration in _declared_in(Settings, "")}


def declarations() -> list[Declaration]:
    return list(_by_key().values())


def find(key: str) -> Address | None:
    """The address of a key, or None. Letter case is ignored, as in the Windows registry."""
    if declaration := _by_key().get(key.lower()):
        return Address(declaration)
    for table in _by_key().values():
        if table.type == "table" and key.lower().startswith(f"{table.key}."):
            rest = key[len(table.key) + 1 :]
            row, _, column = rest.rpartition(".")
            is_cell = row and column.lower() in (each.key for each in table.columns)
            return Address(table, (row, column.lower()) if is_cell else (rest,)) if rest else None
    return None


def is_section(key: str) -> bool:
    return any(known.startswith(f"{key.lower()}.") for known in _by_key())


def nearest(key: str) -> Declaration | None:
    """The setting that a misspelt key, or one in the wrong section, most likely means."""
    key = key.lower()
    by_name = {known.rpartition(".")[2]: known for known in reversed(_by_key())}
    found = difflib.get_close_matches(key, _by_key(), 1, 0.8) or [
        by_name[name] for name in difflib.get_close_matches(key.rpartition(".")[2], by_name, 1, 0.8)
    ]
    return _by_key()[found[0]] if found else None


def unknown(key: str) -> str:
    """The error message for a key that is not a setting."""
    if (address := find(key)) and address.declaration.columns:
        names = ", ".join(column.key for column in address.declaration.columns)
        return f"{key} is not a setting. After the model's name comes one of: {names}."
    if is_section(key):
        return f"{key} is not a setting, but a group of them."
    guess = nearest(key)
    return f"{key} is not a setting." + (f" Did you mean {guess.key}?" if guess else "")


def _declared_in(section: type[Section], prefix: str) -> Iterator[Declaration]:
    for name, field in section.model_fields.items():
        if _is_section_type(field.annotation):
            yield from _declared_in(_bare(field.annotation), f"{prefix}{name}.")
        else:
            yield _declaration(prefix + name, field)


def _declaration(key: str, field: FieldInfo) -> Declaration:
    annotation = _bare(field.annotation)
    kind = _KINDS[get_origin(annotation) or annotation]
    row = get_args(annotation)[1] if kind == "table" else None
    return Declaration(
        key,
        field.title or "",
        field.description or "",
        kind,
        field.get_default(call_default_factory=True),
        choices=get_args(annotation) if kind == "choice" else (),
        columns=tuple(_declared_in(_bare(row), "")) if _is_section_type(row) else (),
    )


def _is_section_type(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Section)


def _bare(annotation: Any) -> Any:
    """The type without `| None` and without its constraints."""
    if get_origin(annotation) in (Annotated, Union, UnionType):
        return _bare(next(each for each in get_args(annotation) if each is not NoneType))
    return annotation
