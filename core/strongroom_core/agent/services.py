"""What a job uses of the rest of the program, beside its run's state."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from strongroom_core.base.config.config import Config
    from strongroom_core.base.documents.ids import DocumentIds
    from strongroom_core.base.events import Events
    from strongroom_core.base.storage.database import Database
    from strongroom_core.base.storage.locks import Locks
    from strongroom_core.library.library import Library
    from strongroom_core.records.conversations.sessions import Sessions
    from strongroom_core.records.redaction.redactor import Redactor
    from strongroom_core.search.service import Search
    from strongroom_core.verification.second_opinion import SecondOpinion
    from strongroom_core.verification.verifier import Verifier
    from strongroom_core.work.extraction.estimate import CostEstimator
    from strongroom_core.work.jobs.model_calls import ModelCalls
    from strongroom_core.work.jobs.permissions import Permissions


@dataclass(frozen=True)
class Services:
    """The functions build their part on first use, which reads the disk."""

    config: Config
    db: Database
    documents: DocumentIds
    locks: Locks
    events: Events
    redactor: Redactor
    sessions: Sessions
    permissions: Permissions
    model: ModelCalls
    library: Callable[[], Library]
    search: Callable[[], Search]
    verifier: Callable[[], Verifier]
    second_opinion: Callable[[], SecondOpinion]
    estimator: Callable[[], CostEstimator]
