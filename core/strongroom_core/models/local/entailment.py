"""Scores whether a premise supports or contradicts a hypothesis, with the local checker."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from strongroom_core.base.concurrency.worker import Worker
from strongroom_core.base.errors import StrongroomError
from strongroom_core.models.local import install
from strongroom_core.models.local.onnx import OnnxGraph, loading
from strongroom_core.models.local.specs import CHECKER, CHECKPOINTS, ModelFile

if TYPE_CHECKING:
    from strongroom_core.base.network import Network
    from strongroom_core.base.paths import Paths

Pair = tuple[str, str]  # A premise and a hypothesis.

RETIRE_BYTES = 500 * 10**6
IDLE_SECONDS = 300
_MAX_MEMORY_BYTES = 2000 * 10**6
_TIMEOUT_SECONDS = 120
# "However" and "Yes" mostly open a sentence, so their capitals prove nothing.
_COMMON_WORDS = 5000
_CLS, _SEP = 1, 2


class Entailment:
    """Runs the checker in a child of its own, so that no search waits for it.

    Scores are probabilities, and each depends on its own pair alone. A pair that is too long loses
    the end of its premise. It scores 0 if either text is empty, or if the hypothesis leaves no
    room for a premise. Scoring blocks, and raises StrongroomError if it fails.
    """

    languages = CHECKER.languages

    def __init__(self, paths: Paths, network: Callable[[], Network]) -> None:
        self._paths = paths
        self._network = network
        self._worker = Worker(retire_bytes=RETIRE_BYTES, idle_seconds=IDLE_SECONDS)

    @property
    def is_installed(self) -> bool:
        return install.installed_folder(CHECKER, self._paths) is not None

    def why_not(self) -> str:
        """A sentence for the user, or "" when the checker is installed."""
        if self.is_installed:
            return ""
        state = install.why_missing(CHECKER, self._paths)
        return f"The model that checks claims is {state}. Run `strongroom checker install`."

    def entails(self, pairs: Sequence[Pair]) -> list[float]:
        return self._score(CHECKER.support, pairs)

    def contradicts(self, pairs: Sequence[Pair]) -> list[float]:
        return self._score(CHECKER.contradiction, pairs)

    def is_proper_noun(self, word: str) -> bool:
        """Whether English text has the word with its capital more often than without."""
        return self._worker.call(
            _is_proper_noun_in_child,
            *(self._folder(), word),
            seconds=_TIMEOUT_SECONDS,
            memory_bytes=_MAX_MEMORY_BYTES,
        )

    def install(self, folder: Path | None = None) -> None:
        """Installs the converted files or the checkpoints in a folder, or else downloads those."""
        _, target = install.model_folders(CHECKER, self._paths)
        if folder is not None:
            _install_from(folder, target)
        elif not self.is_installed:
            install.require_download(CHECKER, "checker")
            with install.downloaded(CHECKPOINTS, self._network(), target) as downloads:
                _install_from(downloads, target)

    def close(self) -> None:
        self._worker.close()

    def _folder(self) -> Path:
        folder = install.installed_folder(CHECKER, self._paths)
        if folder is None:
            raise StrongroomError(self.why_not())
        return folder

    def _score(self, classifier: ModelFile, pairs: Sequence[Pair]) -> list[float]:
        if not pairs:
            return []
        folder = self._folder()
        # A call for each pair gives other threads their turn during a long list.
        call = partial(self._worker.call, seconds=_TIMEOUT_SECONDS, memory_bytes=_MAX_MEMORY_BYTES)
        return [call(_score_in_child, folder, classifier, pair) for pair in pairs]


def _install_from(origin: Path, target: Path) -> None:
    """Copies the converted files from `origin`, or converts the checkpoints that it holds."""
    if any((origin / file.name).exists() for file in (CHECKER.support, CHECKER.embeddings)):
        install.copy_model(CHECKER, origin, target)
    else:
        from strongroom_core.models.local.conversion import convert_checker

        convert_checker(origin, target)


class _LoadedChecker:
    """The checker as the child holds it."""

    def __init__(self, folder: Path) -> None:
        with loading("entailment"):
            import tokenizers

            from strongroom_core.models.local.word_embeddings import WordEmbeddings

            # The graphs go first: the rest fits in the 80 MB that their loading leaves free.
            self._classifiers = {
                file: OnnxGraph(folder / file.name, is_lean=True)
                for file in (CHECKER.support, CHECKER.contradiction)
            }
            tokenizer = tokenizers.Tokenizer.from_file(str(folder / CHECKER.tokenizer.name))
            self._tokenizer = tokenizer.compile()
            self._embeddings = WordEmbeddings(folder / CHECKER.embeddings.name)

    def score(self, classifier: ModelFile, pair: Pair) -> float:
        """Returns the probability of the classifier's first label."""
        from strongroom_core.models.local.deberta import MAX_TOKENS
        from strongroom_core.models.local.layers import INPUT

        premise, hypothesis = (
            self._tokenizer.encode(text.encode(errors="replace").decode()).ids for text in pair
        )
        room = MAX_TOKENS - len([_CLS, _SEP, *hypothesis, _SEP])
        if room <= 0 or not premise or not hypothesis:
            return 0.0
        tokens = [_CLS, *premise[:room], _SEP, *hypothesis, _SEP]
        inputs = {INPUT: self._embeddings.look_up(tokens)}
        return float(self._classifiers[classifier].run(inputs)[0])

    def is_proper_noun(self, word: str) -> bool:
        """Asks the vocabulary, which is in order of frequency and splits rare words."""
        capital, lower = (self._tokenizer.encode(each).ids for each in (word, word.lower()))
        return len(lower) > 1 or (len(capital) == 1 and max(capital[0], _COMMON_WORDS) < lower[0])


_load = lru_cache(maxsize=1)(_LoadedChecker)


def _score_in_child(folder: Path, classifier: ModelFile, pair: Pair) -> float:
    return _load(folder).score(classifier, pair)


def _is_proper_noun_in_child(folder: Path, word: str) -> bool:
    return _load(folder).is_proper_noun(word)
