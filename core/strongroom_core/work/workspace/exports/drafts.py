"""A checked draft as a Word document with a comment on each claim."""

from collections.abc import Callable
from contextlib import closing
from datetime import date
from pathlib import Path

from strongroom_core.base.concurrency.worker import Worker, WorkerFailed
from strongroom_core.base.config.config import Config
from strongroom_core.base.documents.claims import Claim
from strongroom_core.base.errors import RefusedError, StrongroomError
from strongroom_core.base.storage.database import Database
from strongroom_core.library.ingest.read import limits_from
from strongroom_core.records.redaction.claims import ClaimRedactor
from strongroom_core.records.redaction.redactor import Redactor
from strongroom_core.verification.drafts.checker import DraftCheck
from strongroom_core.verification.drafts.draft import Draft
from strongroom_core.verification.drafts.evidence import EXPORT_STAMP
from strongroom_core.work.workspace.exports.report import Report, printable

LEGEND = (
    "Each claim has a comment with its verdict. A wavy line marks one that a document contradicts. "
    "A dotted line marks one that is unconfirmed: no evidence was found, which does not make it "
    "false."
)


class DraftExports:
    """Exports checked drafts through `write`, which keeps the rules for every export."""

    def __init__(
        self,
        db: Database,
        config: Config,
        redactor: Redactor,
        write: Callable[[Path, bytes, bool], None],
    ) -> None:
        self._db, self._config, self._redactor, self._write = db, config, redactor, write

    def is_export(self, digest: str) -> bool:
        """Whether Strongroom wrote a file with these bytes."""
        return bool(self._db.value("SELECT 1 FROM exports WHERE content = ?", (digest,)))

    def require_target(self, draft: Draft, file: Path) -> None:
        """Refuses a name that can never be used, so that no check is run in vain."""
        if file.suffix.lower() != ".docx":
            raise StrongroomError("Give the file a name that ends in .docx.")
        if draft.path and file.exists() and Path(draft.path).exists() and file.samefile(draft.path):
            raise RefusedError(
                f"{file} is the draft itself, which Strongroom never changes. Choose another name."
            )

    def export(self, check: DraftCheck, file: Path, force: bool = False) -> None:
        """Writes a copy of a DOCX draft, or else a new document, with the comments. Blocks."""
        draft, settings = check.draft, self._config.current
        self.require_target(draft, file)
        redacted = map(ClaimRedactor(self._redactor, "", check.sources).claim, check.claims)
        notes = [
            [printable(self._redactor.text(line)) for line in check.explain(claim)]
            for claim in redacted
        ]
        summary = [f"{EXPORT_STAMP} {date.today()}. {check.summary}", LEGEND, *check.notes]
        arguments = (draft, check.claims, notes, [*map(printable, summary)], settings.banner.text)
        _, seconds, memory = limits_from(settings.library)
        try:
            # In a child, like all that parses a user's file.
            with closing(Worker()) as worker:
                content = worker.call(_to_docx, *arguments, seconds=seconds, memory_bytes=memory)
        except WorkerFailed as failure:
            raise StrongroomError(f"{draft.name} cannot be exported. {failure}") from failure
        self._write(file, content, force)


def _to_docx(
    draft: Draft, claims: list[Claim], notes: list[list[str]], summary: list[str], banner: str
) -> bytes:
    from markdown_it import MarkdownIt

    from strongroom_core.work.workspace.exports.comments import Comment, with_comments
    from strongroom_core.work.workspace.exports.word import to_docx

    parser = MarkdownIt("commonmark", {"html": False})

    def shown(claim: Claim) -> str:
        [line] = parser.parseInline(draft.text[claim.start : claim.end])
        return printable("".join(token.content for token in line.children or ()))

    pairs = zip(claims, notes, strict=True)
    comments = [Comment(shown(claim), claim.verdict, lines) for claim, lines in pairs]
    opening = draft.text.partition("\n")[0]
    title = opening[2:] if opening.startswith("# ") else draft.name
    content = draft.docx or to_docx(Report(title, draft.text, {}), banner)
    return with_comments(content, comments, summary, printable(banner))
