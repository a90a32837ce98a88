"""What has been read, what has not, and whether search by meaning works."""

from dataclasses import dataclass, replace

from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.wording import counted
from strongroom_core.library.ingest.embed import Unembedded
from strongroom_core.library.ingest.scan import why_away
from strongroom_core.library.ingest.sync import count_outdated
from strongroom_core.library.readers.document import UnreadReason
from strongroom_core.library.sources import SourceKind, Sources
from strongroom_core.library.store.corpus import Corpus
from strongroom_core.models.embedding.embedders import Embedders

ADVICE: dict[UnreadReason, str] = {
    "needs-password": "Enter its password on the Library page, or save a copy without one.",
    "needs-ocr": "Scans are read last, by Tesseract. If it is missing, have it installed.",
    "damaged": "Open it in its own program and save it again, or fetch a new copy.",
    "too-large": "Split it, or raise the limit under Library in Settings.",
    "timed-out": "Try it again, or raise library.max_seconds in Settings.",
    "crashed": "Try it again. If it fails again, save it in another format.",
    "unreadable": "Close any program that holds it, or check your access. It is tried again.",
    "unsupported": "Save it as PDF, an Office file or text, or exclude it from the source.",
}
# A scan on which OCR has failed has a second problem, and waits no longer.
_IS_SCAN = "min(reason = 'needs-ocr') AS is_scan"


@dataclass(frozen=True)
class Source:
    """A source and its counts. `note` says why it is not reachable.

    `waiting` files are found but not read yet. `scans` wait for OCR, and are not `unread`.
    `outdated` files have a better reader now. The user may no longer read `withheld` documents.
    """

    name: str
    path: str
    kind: SourceKind
    reachable: bool
    documents: int
    unread: int
    excludes: tuple[str, ...]
    note: str = ""
    waiting: int = 0
    listed: bool = False
    scans: int = 0
    outdated: int = 0
    withheld: int = 0


@dataclass(frozen=True)
class ListedProblem:
    path: str
    reason: UnreadReason
    detail: str
    source: str = ""

    @property
    def advice(self) -> str:
        return ADVICE[self.reason]


@dataclass(frozen=True)
class Coverage:
    """The counts of `Source` for the whole library. `unread` includes partly read documents."""

    documents: int
    passages: int
    embedded: int
    unread: int
    waiting: int
    unreachable: tuple[str, ...]
    unscanned: tuple[str, ...]
    scans: int = 0
    outdated: int = 0
    withheld: int = 0
    reindexing: bool = False
    holder: str = "library"
    # Why the site library cannot be searched, wholly or in part.
    problem: str = ""

    @property
    def sentence(self) -> str:
        if self.problem and not self.documents:
            return self.problem
        parts = [f"The {self.holder} holds {counted(self.documents, 'document')}."]
        if self.unread:
            parts.append(f"{counted(self.unread, 'file')} could not be read, wholly or in part.")
        parts += pending_sentences(self)
        if self.reindexing:
            parts.append("The keyword index is being made again, and may miss words until then.")
        if self.unscanned:
            parts.append(f"Not read yet: {', '.join(self.unscanned)}.")
        if self.unreachable:
            parts.append(f"Out of reach, so perhaps out of date: {', '.join(self.unreachable)}.")
        return " ".join([*parts, self.problem]).strip()


def pending_sentences(counts: Source | Coverage) -> list[str]:
    """Says what is neither fully searchable nor a failure."""
    kinds = (
        (counts.scans, "scan", "waiting for OCR."),
        (counts.withheld, "document", "withheld, because access was refused."),
        (counts.waiting, "file", "still to be read."),
        (counts.outdated, "file", "being read again by a better reader, and searchable meanwhile."),
    )
    return [f"{counted(number, noun)} {state}" for number, noun, state in kinds if number]


@dataclass(frozen=True)
class Status:
    documents: int
    passages: int
    embedded: int
    semantic: bool
    semantic_note: str
    sources: list[Source]
    problems: list[ListedProblem]


@dataclass
class StatusQueries:
    """Counts what the library holds and lacks, leaving out the manual."""

    _corpus: Corpus
    _sources: Sources
    _embedders: Embedders
    _coverage: tuple[int, Coverage] | None = None

    def status(self) -> Status:
        with self._corpus.db.read():
            coverage = self._count()
            counts = (coverage.documents, coverage.passages, coverage.embedded)
            return Status(*counts, *self._semantic(coverage), self.sources(), self._problems())

    def probed(self, status: Status) -> Status:
        """The status after trying each source and the embeddings endpoint now."""
        away = {row.name: row.note or why_away(row) for row in self._sources.all("folder", "file")}
        sources = [
            replace(source, reachable=False, note=note)
            if (note := away.get(source.name))
            else source
            for source in status.sources
        ]
        status = replace(status, sources=sources)
        embedder = self._embedders.current()
        if status.semantic and embedder and not embedder.is_local:
            try:
                embedder.embed_query("status")
            except StrongroomError as error:
                return replace(
                    status, semantic=False, semantic_note=f"The embedder failed. {error}"
                )
        return status

    def coverage(self) -> Coverage:
        with self._corpus.db.read():
            generation = self._corpus.generation()
            known = self._coverage
            if known is None or known[0] != generation:
                known = self._coverage = (generation, self._count())
            return known[1]

    def semantic_note(self) -> str:
        return self._semantic(self.coverage())[1]

    def sources(self) -> list[Source]:
        db = self._corpus.db
        with db.read():
            documents = dict(db.rows("SELECT source_id, count(*) FROM documents GROUP BY 1"))
            unread = db.rows(
                f"""SELECT source_id, sum(NOT is_scan), sum(is_scan) FROM (
                    SELECT source_id, {_IS_SCAN} FROM problems GROUP BY source_id, path)
                GROUP BY 1"""
            )
            withheld = dict(
                db.rows("SELECT source_id, count(*) FROM withheld_documents GROUP BY 1")
            )
            outdated = count_outdated(self._corpus.db)
            rows = self._sources.all()
        failed = {source_id: count for source_id, count, _ in unread}
        scans = {source_id: count for source_id, _, count in unread}
        return [
            Source(
                name=row.name,
                path=row.path,
                kind=row.kind,
                reachable=not row.note,
                documents=documents.get(row.id, 0),
                unread=failed.get(row.id, 0),
                excludes=row.excludes,
                note=row.note,
                waiting=row.waiting or 0,
                listed=bool(row.listed),
                scans=scans.get(row.id, 0),
                outdated=0 if row.note else outdated[row.id],
                withheld=withheld.get(row.id, 0),
            )
            for row in rows
        ]

    def _problems(self) -> list[ListedProblem]:
        rows = self._corpus.db.rows(
            """SELECT problems.path, reason, detail, coalesce(name, '')
            FROM problems LEFT JOIN sources ON sources.id = source_id
            ORDER BY problems.path, reason != 'needs-ocr'"""
        )
        return list({row[0]: ListedProblem(*row) for row in rows}.values())

    def _count(self) -> Coverage:
        sources = self._sources.all()
        db = self._corpus.db
        own = "+source_id NOT IN (SELECT id FROM sources WHERE kind = 'help')"
        [(passages, embedded)] = self._corpus.db.rows(
            f"""SELECT coalesce(sum(passage_count), 0), coalesce(sum(embedded), 0) FROM contents
            WHERE EXISTS(SELECT 1 FROM documents WHERE content_id = contents.id AND {own})"""
        )
        [(problems, scans)] = self._corpus.db.rows(
            f"""SELECT count(*), coalesce(sum(is_scan), 0)
            FROM (SELECT {_IS_SCAN} FROM problems GROUP BY path)"""
        )
        outdated = count_outdated(self._corpus.db)
        return Coverage(
            documents=db.value(f"SELECT count(DISTINCT path) FROM documents WHERE {own}"),
            passages=passages,
            embedded=embedded + Unembedded(self._corpus).totals(self._corpus.vectors.identity())[1],
            unread=problems - scans,
            waiting=sum(source.waiting or 0 for source in sources),
            unreachable=tuple(source.name for source in sources if source.note),
            unscanned=tuple(source.name for source in sources if source.waiting is None),
            scans=scans,
            outdated=sum(outdated[source.id] for source in sources if not source.note),
            withheld=db.value("SELECT count(DISTINCT path) FROM withheld_documents"),
            reindexing=bool(passages) and not self._corpus.keywords.is_current(),
        )

    def _semantic(self, coverage: Coverage) -> tuple[bool, str]:
        """Whether search by meaning works now, and what keeps it from covering everything."""
        embedder = self._embedders.current()
        failure = self._corpus.get_state("embedder failure") or ""
        has_failed = embedder is not None and f"({embedder.identity})" in failure
        trouble = failure if has_failed else self._embedders.why_not()
        in_use = self._embedders.first_of(self._corpus.vectors.searchable())
        if in_use and in_use.identity != self._embedders.wanted_identity():
            is_begun = self._corpus.vectors.identity() != in_use.identity
            share = is_begun * coverage.embedded * 100 // max(coverage.passages, 1)
            return True, (
                "Search by meaning uses the former model, which knows no newer documents, until "
                f"the chosen one has all its vectors. {trouble or f'It has {share}% of them.'}"
            )
        if embedder is None or trouble:
            return False, trouble
        foreign = [
            f'The pack "{pack.name}" was built with another embedder ({pack.embedder}), '
            "so it is searched by keyword only."
            for pack in self._sources.all("pack")
            if pack.embedder not in (None, embedder.identity)
        ]
        identity = self._corpus.vectors.identity()
        if coverage.embedded and identity != embedder.identity:
            return False, " ".join(foreign) or (
                f"The index was made with {identity}, not with {embedder.identity}. "
                "The window, or `strongroom refresh`, makes it again."
            )
        works = bool(coverage.embedded or not coverage.passages)
        if coverage.embedded == coverage.passages:
            return works, ""
        unembedded = Unembedded(self._corpus)
        notes = [*foreign, unembedded.sentence(embedder.identity)]
        refused, _ = unembedded.totals(embedder.identity)
        if not foreign and coverage.embedded + refused < coverage.passages:
            share = coverage.embedded * 100 // coverage.passages
            notes.append(
                f"Search by meaning covers {share}% of the library so far. "
                "The window, or `strongroom refresh`, does the rest."
            )
        return works, " ".join(filter(None, notes))
