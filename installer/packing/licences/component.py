"""One piece of other people's work in a bundle."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Component:
    """`licence` is an SPDX expression. `parts` are compiled into it. `texts` are its notices."""

    name: str
    version: str
    licence: str
    purl: str = ""
    texts: tuple[str, ...] = ()
    parts: tuple["Component", ...] = ()
    kind: str = "library"

    @property
    def title(self) -> str:
        return f"{self.name} {self.version}".strip()
