"""Refuses a bundle with a GPL or AGPL component, or with one whose licence is not known."""

import re
from collections import deque
from collections.abc import Iterable

from packing.licences.component import Component
from packing.steps import BuildError

# What is accepted is listed, since the GPL has many spellings and a licence can be left unstated.
_ACCEPTED = set(
    """0BSD Apache-2.0 BSD-2-Clause BSD-3-Clause BSD-3-Clause-Open-MPI BSL-1.0 bzip2-1.0.6 CC0-1.0
    HPND ICU ISC MIT MIT-0 MPL-2.0 PSF-2.0 Python-2.0 Unicode-3.0 Unicode-DFS-2016 Unlicense X11
    Zlib blessing LGPL-2.1-only LGPL-2.1-or-later LGPL-3.0-only LGPL-3.0-or-later
    IJG libpng-2.0 libtiff curl
    LicenseRef-MicrosoftVisualCpp2015-2022Runtime""".split()
)
# Each says that a program which includes the component may have any licence.
_EXCEPTIONS = {"GCC-exception-3.1", "Bootloader-exception"}


def check_licences(components: Iterable[Component]) -> None:
    refused = [
        f"{each.title}: {each.licence or 'no licence stated'}"
        for component in components
        for each in (component, *component.parts)
        if not is_accepted(each.licence)
    ]
    if refused:
        raise BuildError(
            "\n  ".join(["These may not ship, being GPL or AGPL or not known:", *refused])
        )


def is_accepted(expression: str) -> bool:
    words = deque(re.findall(r"[()]|[^\s()]+", expression))
    return _any_of(words) and not words


def _any_of(words: deque[str]) -> bool:
    choices = [_all_of(words)]
    while _take(words, "OR"):
        choices.append(_all_of(words))
    return any(choices)


def _all_of(words: deque[str]) -> bool:
    terms = [_one(words)]
    while _take(words, "AND"):
        terms.append(_one(words))
    return all(terms)


def _one(words: deque[str]) -> bool:
    if _take(words, "("):
        inner = _any_of(words)
        return _take(words, ")") and inner
    name = _next(words)
    exception = _next(words) if _take(words, "WITH") else ""
    return name in _ACCEPTED or (name.startswith("GPL-") and exception in _EXCEPTIONS)


def _take(words: deque[str], word: str) -> bool:
    return bool(words and words[0] == word and words.popleft())


def _next(words: deque[str]) -> str:
    return words.popleft() if words else ""
