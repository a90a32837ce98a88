"""Builds each part once, on first use, and closes them. The only place that wires parts together.

Imports are inside the builders so that a command, or the window's first paint, pays only for
the parts that it uses.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from strongroom_core.base.errors import StorageError
from strongroom_core.base.events import Events, Surface
from strongroom_core.base.paths import Paths

if TYPE_CHECKING:
    from strongroom_core.agent.agent import Agent
    from strongroom_core.agent.research.journal import ResearchJournal
    from strongroom_core.agent.services import Services
    from strongroom_core.agent.tools.toolbox import Toolbox
    from strongroom_core.base.backup.copies import Copies
    from strongroom_core.base.config.config import Config
    from strongroom_core.base.documents.ids import DocumentIds
    from strongroom_core.base.managed_settings import ManagedSettingsClient
    from strongroom_core.base.network import Network
    from strongroom_core.base.secrets.api_keys import Keys
    from strongroom_core.base.storage.database import Database
    from strongroom_core.base.storage.lease import Lease
    from strongroom_core.base.storage.locks import Locks
    from strongroom_core.cluster.backend import SiteBackend
    from strongroom_core.cluster.published import SiteLibrary
    from strongroom_core.cluster.publisher import Publisher
    from strongroom_core.library.display import Display
    from strongroom_core.library.library import Library
    from strongroom_core.library.readers.previews import Previews
    from strongroom_core.library.store.keywords import KeywordIndex
    from strongroom_core.library.store.vectors import VectorIndex
    from strongroom_core.models.embedding.embedders import Embedders
    from strongroom_core.models.llm.client import ModelClient
    from strongroom_core.models.llm.connection_test import Check
    from strongroom_core.models.local.entailment import Entailment
    from strongroom_core.models.local.onnx import ModelHost
    from strongroom_core.records.audit import Audit
    from strongroom_core.records.conversations.sessions import Sessions
    from strongroom_core.records.redaction.redactor import Redactor
    from strongroom_core.records.usage.allowance import Allowance
    from strongroom_core.records.usage.ledger import Usage
    from strongroom_core.search.local.backend import LocalBackend
    from strongroom_core.search.service import Search
    from strongroom_core.verification.drafts.checker import DraftChecker
    from strongroom_core.verification.second_opinion import SecondOpinion
    from strongroom_core.verification.verifier import Verifier
    from strongroom_core.work.extraction.estimate import CostEstimator
    from strongroom_core.work.extraction.extraction import Extraction
    from strongroom_core.work.extraction.extractor import FieldExtractor
    from strongroom_core.work.flows.flows import Flows
    from strongroom_core.work.jobs.permissions import Permissions
    from strongroom_core.work.proposals.apply import Proposals
    from strongroom_core.work.workspace.cases import Case
    from strongroom_core.work.workspace.exports.drafts import DraftExports
    from strongroom_core.work.workspace.watches import Watches
    from strongroom_core.work.workspace.workspace import Workspace

T = TypeVar("T")


class part(Generic[T]):
    """A cached property that gives every thread the same object."""

    def __init__(self, build: Callable[[Runtime], T]) -> None:
        self._build = build
        self._lock = threading.RLock()

    def __get__(self, runtime: Runtime, owner: type | None = None) -> T:
        name = self._build.__name__
        parts = vars(runtime)
        if name not in parts:
            with self._lock:
                if name not in parts:
                    parts[name] = self._build(runtime)
        built: T = parts[name]
        return built


class Runtime:
    def __init__(self, paths: Paths) -> None:
        self.paths = paths
        self.events = Events()
        self._closers = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closers.close()
        if lease := vars(self).get("lease"):
            lease.release()

    def report_bug(self, error: BaseException) -> str:
        """Logs an unexpected error, and returns what to tell the user."""
        from strongroom_core.records.logs import log_error

        return log_error(self.paths, error, lambda text: self.redactor.text(text))

    def export_case(self, case: Case, folder: Path) -> None:
        from strongroom_core.agent.report import conversation_report
        from strongroom_core.work.case_export import CaseExport

        conversation = partial(conversation_report, self.sessions)
        with closing(self.library.new_display()) as display:
            parts = self.workspace, self.library, display, self.redactor, conversation
            CaseExport(*parts, self.config.current.banner.text).write(case, folder)

    def guard_home(self) -> None:
        """Raises if this home is on a network drive, and another computer is using it."""
        if self.lease:
            self.lease.require()

    def _erase_deleted_work(self) -> None:
        self.app_db.erase_deleted()
        self.copies.erase_deleted_work(self.app_db)

    @part
    def lease(self) -> Lease | None:
        """None for a home on this computer's own disk, which needs none."""
        from strongroom_core.base.storage.lease import Lease, is_on_network

        return Lease(self.paths.home) if is_on_network(self.paths.home) else None

    @part
    def app_db(self) -> Database:
        from strongroom_core.base.storage.database import Database
        from strongroom_core.base.storage.migrations.app import STEPS

        keep = self.copies.keep_before_upgrade
        database = Database(self.paths.app_db, STEPS, keep, self.guard_home)
        self._closers.callback(database.close)
        return database

    @part
    def corpus_db(self) -> Database:
        from strongroom_core.base.storage.database import Database
        from strongroom_core.base.storage.migrations.corpus import STEPS

        database = Database(self.paths.corpus_db, STEPS, guard=self.guard_home)
        self._closers.callback(database.close)
        return database

    @part
    def copies(self) -> Copies:
        from strongroom_core.base.backup.copies import Copies

        return Copies(self.paths)

    @part
    def documents(self) -> DocumentIds:
        from strongroom_core.base.documents.ids import DocumentIds

        return DocumentIds(self.app_db)

    @part
    def locks(self) -> Locks:
        from strongroom_core.base.storage.locks import Locks

        return Locks(self.paths.locks)

    @part
    def config(self) -> Config:
        from strongroom_core.base.config.config import Config

        return Config(
            self.paths,
            self.events,
            on_change=lambda key, detail: self.audit.record("setting", key, detail),
            holds_key=lambda text: self.redactor.holds_key(text),
        )

    @part
    def keys(self) -> Keys:
        from strongroom_core.base.secrets.api_keys import Keys

        return Keys(self.config)

    @part
    def network(self) -> Network:
        from strongroom_core.base.network import Network

        network = Network(self.config, self.keys)
        self._closers.callback(network.close)
        return network

    @part
    def managed(self) -> ManagedSettingsClient:
        from strongroom_core.base.managed_settings import ManagedSettingsClient

        return ManagedSettingsClient(self.config, self.network)

    @part
    def redactor(self) -> Redactor:
        from strongroom_core.records.redaction.redactor import Redactor

        return Redactor(self.config, self.keys)

    @part
    def audit(self) -> Audit:
        from strongroom_core.records.audit import Audit

        return Audit(self.app_db, self.redactor, self.events)

    @part
    def usage(self) -> Usage:
        from strongroom_core.records.usage.ledger import Usage

        return Usage(self.app_db, self.config, self.events)

    @part
    def allowance(self) -> Allowance:
        from strongroom_core.records.usage.allowance import Allowance

        return Allowance(self.usage, self.config, self.keys)

    @part
    def sessions(self) -> Sessions:
        from strongroom_core.records.conversations.sessions import Sessions

        return Sessions(
            self.app_db,
            self.documents,
            self.copies,
            self.config,
            self.redactor,
            self.audit,
            self.events,
        )

    @part
    def model(self) -> ModelClient:
        from strongroom_core.models.llm.client import ModelClient

        async def examine(surface: Surface) -> list[Check]:
            return await self.second_opinion.test(surface)

        return ModelClient(self.config, self.network, self.usage, self.allowance, examine)

    @part
    def model_host(self) -> ModelHost:
        from strongroom_core.models.local.onnx import ModelHost

        host = ModelHost()
        self._closers.callback(host.close)
        return host

    @part
    def embedders(self) -> Embedders:
        from strongroom_core.models.embedding.embedders import Embedders

        def meter(url: str, body: dict[str, Any], reply: object) -> None:
            from strongroom_core.models.embedding.endpoint import meter_embedding

            # Search goes on where app.db cannot be written.
            with suppress(StorageError):
                meter_embedding(self.usage, self.keys, url, body, reply)

        return Embedders(self.paths, self.config, lambda: self.network, meter, self.model_host)

    @part
    def entailment(self) -> Entailment:
        from strongroom_core.models.local.entailment import Entailment

        entailment = Entailment(self.paths, lambda: self.network)
        self._closers.callback(entailment.close)
        return entailment

    @part
    def previews(self) -> Previews:
        from strongroom_core.library.readers.previews import Previews

        previews = Previews(lambda path: self.library.original(path))
        self._closers.callback(previews.close)
        return previews

    @part
    def display(self) -> Display:
        display = self.library.new_display()
        self._closers.callback(display.close)
        return display

    @part
    def keywords(self) -> KeywordIndex:
        from strongroom_core.library.store.keywords import KeywordIndex

        return KeywordIndex(self.corpus_db)

    @part
    def vectors(self) -> VectorIndex:
        from strongroom_core.library.store.vectors import VectorIndex

        return VectorIndex(self.corpus_db)

    @part
    def library(self) -> Library:
        from strongroom_core.library.library import Library

        library = Library(
            self.corpus_db,
            self.app_db,
            self.keywords,
            self.vectors,
            self.embedders,
            self.config,
            self.locks,
            self.events,
            self.documents,
            self.network,
            site=lambda: self.site if self.config.current.site.url else None,
        )
        self._closers.callback(library.close)
        library.apply_policy()
        return library

    @part
    def workspace(self) -> Workspace:
        from strongroom_core.work.workspace.workspace import Workspace

        return Workspace(
            self.app_db,
            self.documents,
            self.config,
            self.events,
            library=lambda: self.library,
            erase=self._erase_deleted_work,
            redactor=lambda: self.redactor,
            verifier=lambda: self.verifier,
        )

    @part
    def watches(self) -> Watches:
        from strongroom_core.work.workspace.watches import Watches

        return Watches(
            self.app_db,
            self.documents,
            self.events,
            self._erase_deleted_work,
            search=lambda: self.search,
            redactor=lambda: self.redactor,
        )

    @part
    def search(self) -> Search:
        from strongroom_core.search.notes import NoteSearch
        from strongroom_core.search.service import Search

        def site() -> SiteBackend | None:
            return self.site_backend if self.config.current.site.url else None

        return Search([self.local_backend], NoteSearch(lambda: self.app_db), site)

    @part
    def site(self) -> SiteLibrary:
        from strongroom_core.cluster.client import Cluster
        from strongroom_core.cluster.published import SiteLibrary

        return SiteLibrary(Cluster(self.config, self.network))

    @part
    def site_backend(self) -> SiteBackend:
        from strongroom_core.cluster.backend import SiteBackend

        return SiteBackend(
            self.site, self.library, self.embedders, lambda tag: self.workspace.tags.paths(tag)
        )

    @part
    def publisher(self) -> Publisher:
        from strongroom_core.cluster.publisher import Publisher

        return Publisher(self.site.cluster, self.locks, self.events, self.paths.home)

    @part
    def local_backend(self) -> LocalBackend:
        from strongroom_core.search.local.backend import LocalBackend

        return LocalBackend(
            self.corpus_db,
            self.library,
            self.keywords,
            self.vectors,
            self.embedders,
            tagged=lambda tag: self.workspace.tags.paths(tag),
        )

    @part
    def verifier(self) -> Verifier:
        from strongroom_core.verification.verifier import Verifier

        return Verifier(self.entailment, lambda passage: self.library.text_before(passage))

    @part
    def drafts(self) -> DraftChecker:
        from strongroom_core.verification.drafts.checker import DraftChecker

        return DraftChecker(
            self.config,
            self.library,
            self.search,
            self.verifier,
            lambda: self.second_opinion,
            self.draft_exports.is_export,
        )

    @part
    def draft_exports(self) -> DraftExports:
        from strongroom_core.work.workspace.exports.drafts import DraftExports

        return DraftExports(self.app_db, self.config, self.redactor, self.workspace.write_export)

    @part
    def second_opinion(self) -> SecondOpinion:
        from strongroom_core.verification.second_opinion import SecondOpinion
        from strongroom_core.verification.second_opinion_exam import ExamResults

        results = ExamResults(self.paths.home / "exams")
        return SecondOpinion(self.config, self.model, lambda: self.verifier, results)

    @part
    def permissions(self) -> Permissions:
        from strongroom_core.work.jobs.permissions import Permissions

        return Permissions(self.config, self.allowance)

    @part
    def extractor(self) -> FieldExtractor:
        from strongroom_core.work.extraction.extractor import FieldExtractor
        from strongroom_core.work.jobs.model_calls import ModelCalls

        model = ModelCalls(self.model, self.config)
        return FieldExtractor(
            self.app_db,
            self.library,
            self.search,
            model,
            self.redactor,
            self.verifier,
            self.entailment,
        )

    @part
    def estimator(self) -> CostEstimator:
        from strongroom_core.work.extraction.estimate import CostEstimator

        return CostEstimator(self.config, self.library, self.model, self.usage)

    @part
    def extraction(self) -> Extraction:
        from strongroom_core.work.extraction.extraction import Extraction

        return Extraction(
            self.app_db,
            self.locks,
            self.events,
            self.config,
            self.permissions,
            self.redactor,
            self.sessions,
            self.workspace.tables,
            build_extractor=lambda: self.extractor,
        )

    @part
    def flows(self) -> Flows:
        from strongroom_core.work.flows.flows import Flows
        from strongroom_core.work.flows.selection import Selector
        from strongroom_core.work.flows.steps import FlowSteps

        def build_steps() -> FlowSteps:
            model, extractor = self.extractor.model, self.extractor
            return FlowSteps(
                self.library, self.search, model, extractor, self.redactor, self.permissions
            )

        return Flows(
            self.app_db,
            self.locks,
            self.events,
            self.audit,
            self.redactor,
            self.workspace,
            Selector(lambda: self.library, lambda: self.search),
            build_steps,
            self.report_bug,
        )

    @part
    def proposals(self) -> Proposals:
        from strongroom_core.work.proposals.action import Stores
        from strongroom_core.work.proposals.apply import Proposals

        def stores() -> Stores:
            return Stores(
                self.config,
                self.sessions,
                self.workspace,
                self.extraction,
                self.flows,
                library=lambda: self.library,
                estimator=lambda: self.estimator,
            )

        return Proposals(
            self.app_db,
            self.events,
            self.config,
            self.permissions,
            self.redactor,
            self.audit,
            self.sessions,
            stores,
        )

    @part
    def toolbox(self) -> Toolbox:
        from strongroom_core.agent.tools.context import ReadOnlyView
        from strongroom_core.agent.tools.toolbox import Toolbox

        view = ReadOnlyView(
            self.paths,
            settings=lambda: self.config.current,
            search=lambda: self.search,
            library=lambda: self.library,
            flows=lambda: self.flows,
            note=lambda name: self.workspace.notes.find(name),
            table=lambda name: self.workspace.checked_table(name),
            usage_since=self.usage.calls,
            allowance=self.allowance.statement,
            previews=lambda: self.previews,
        )
        return Toolbox(
            view,
            lambda *arguments, **options: self.proposals.propose(*arguments, **options),
            self.allowance,
            self.audit,
            self.redactor,
            self.report_bug,
        )

    @part
    def agent_services(self) -> Services:
        from strongroom_core.agent.services import Services
        from strongroom_core.work.jobs.model_calls import ModelCalls

        return Services(
            self.config,
            self.app_db,
            self.documents,
            self.locks,
            self.events,
            self.redactor,
            self.sessions,
            self.permissions,
            ModelCalls(self.model, self.config),
            library=lambda: self.library,
            search=lambda: self.search,
            verifier=lambda: self.verifier,
            second_opinion=lambda: self.second_opinion,
            estimator=lambda: self.estimator,
        )

    @part
    def research(self) -> ResearchJournal:
        from strongroom_core.agent.research.journal import ResearchJournal

        return ResearchJournal(self.agent_services)

    @part
    def agent(self) -> Agent:
        from strongroom_core.agent.agent import Agent
        from strongroom_core.agent.checking import AnswerChecker

        return Agent(
            self.config,
            self.sessions,
            self.locks,
            self.audit,
            self.redactor,
            self.paths.logs,
            self.model,
            self.toolbox,
            AnswerChecker(lambda: self.verifier, lambda: self.second_opinion, self.report_bug),
            self.agent_services,
        )
