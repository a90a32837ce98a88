"""How much research plans, reads and writes, from the size of the model's context."""

from dataclasses import dataclass

from strongroom_core.models.llm.tokens import is_large

_TOKENS_PER_FINDING = 80


@dataclass(frozen=True)
class Sizes:
    context_tokens: int

    @property
    def is_large(self) -> bool:
        """Whether it can be trusted with a follow-up search, and with opening a section."""
        return is_large(self.context_tokens)

    @property
    def parts(self) -> int:
        """The most that the model may propose."""
        return 6 if self.is_large else 4

    def documents(self, parts: int) -> int:
        """How many code chooses for each part of a plan that has so many."""
        return max(min(self.context_tokens // 300, 120) // parts, 6)

    @property
    def reading_tokens(self) -> int:
        """Of the passages that a specialist is given at once."""
        return min(max(self.context_tokens // 6, 600), 8000)

    @property
    def findings(self) -> int:
        """The most that are asked of one specialist."""
        return 6 if self.is_large else 3

    @property
    def writing_tokens(self) -> int:
        """Of the findings that the writer is given at once."""
        return min(self.context_tokens // 3, 24_000)

    @property
    def sentences(self) -> int:
        """The most that are asked of the writer."""
        return 8 if self.is_large else 5


def reply_tokens(statements: int) -> int:
    return (statements + 1) * _TOKENS_PER_FINDING
