"""Matches what follows `name:`, `from:`, `to:` or `author:` with the names of files and people."""

import re
from fnmatch import translate

from strongroom_core.library.paths import file_name
from strongroom_core.library.store.analyser import fold
from strongroom_core.search.names import word_parts

# One person of a list. A comma after a lone word is that of "Lee, Ann".
_PERSON = re.compile(r'(?:\s*+[^\s,@"]++,)?(?:"[^"]*+"|[^,])++')
_WILDCARD = re.compile(r"[*?]")


def persons(people: str) -> list[str]:
    return _PERSON.findall(people)


class NamePattern:
    """Any part of a name, whatever its case and accents, or the starts of several of its words.

    So "Ann Lee" fits "Lee, Ann B." and ann.lee@example.org. A name that fits has all of `parts`.
    """

    def __init__(self, typed: str) -> None:
        self.text = fold(typed).strip()
        self.starts = word_parts(typed) if " " in self.text else []
        self.pieces = _WILDCARD.split(self.text)
        self._glob = re.compile(translate(self.text.replace("[", "[[]")))
        self.parts = self.starts or self.pieces

    def is_file(self, path: str) -> bool:
        """With `*` or `?`, the whole name must fit, as in a file manager."""
        name = file_name(path)
        return bool(self._glob.match(fold(name))) if len(self.pieces) > 1 else self._is_in(name)

    def is_among(self, people: str) -> bool:
        return self._has_parts(fold(people)) and any(map(self._is_in, persons(people)))

    def _has_parts(self, folded: str) -> bool:
        return all(map(folded.__contains__, self.parts))

    def _is_in(self, name: str) -> bool:
        folded = fold(name)
        if not self._has_parts(folded):
            return False
        if not self.starts or self.text in folded:
            return True
        words = [*word_parts(name), *word_parts(folded)]
        return all(any(word.startswith(start) for word in words) for start in self.starts)
