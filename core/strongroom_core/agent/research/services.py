"""What research uses of the rest of the program. A job's parts have all of it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from strongroom_core.base.config.config import Config
    from strongroom_core.base.documents.ids import DocumentIds
    from strongroom_core.base.events import Events
    from strongroom_core.base.storage.database import Database
    from strongroom_core.library.library import Library
    from strongroom_core.records.conversations.sessions import Sessions
    from strongroom_core.records.redaction.redactor import Redactor
    from strongroom_core.search.service import Search
    from strongroom_core.verification.second_opinion import SecondOpinion
    from strongroom_core.verification.verifier import Verifier
    from strongroom_core.work.extraction.estimate import CostEstimator
    from strongroom_core.work.jobs.model_calls import ModelCalls


class Services(Protocol):
    @property
    def config(self) -> Config: ...
    @property
    def db(self) -> Database: ...
    @property
    def documents(self) -> DocumentIds: ...
    @property
    def events(self) -> Events: ...
    @property
    def redactor(self) -> Redactor: ...
    @property
    def sessions(self) -> Sessions: ...
    @property
    def model(self) -> ModelCalls: ...
    @property
    def library(self) -> Callable[[], Library]: ...
    @property
    def search(self) -> Callable[[], Search]: ...
    @property
    def verifier(self) -> Callable[[], Verifier]: ...
    @property
    def second_opinion(self) -> Callable[[], SecondOpinion]: ...
    @property
    def estimator(self) -> Callable[[], CostEstimator]: ...
