"""The user's work: notes, tables and tags, the jobs that fill them, and proposals."""
# ruff: noqa: F401
# mypy: implicit-reexport

from strongroom_core.base import LazyExports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from strongroom_core.work.extraction.extraction import ExtractionJob
    from strongroom_core.work.extraction.fields import field_from_text, row_subject
    from strongroom_core.work.extraction.typed import typed_value
    from strongroom_core.work.flows import schedule
    from strongroom_core.work.flows.definition import (
        Flow,
        FlowDraft,
        flow_from,
        read_flow,
        templates,
    )
    from strongroom_core.work.flows.flows import FlowStatus, TrialResult
    from strongroom_core.work.flows.from_table import flow_for
    from strongroom_core.work.flows.runs import FlowRun, LogLine
    from strongroom_core.work.proposals.actions.extract_table import ExtractTable
    from strongroom_core.work.proposals.actions.save_flow import SaveFlow
    from strongroom_core.work.proposals.actions.save_note import SaveNote
    from strongroom_core.work.proposals.proposal import STATE_SENTENCES, Proposal, ProposalState
    from strongroom_core.work.workspace.cases import Case, CaseItem, ItemKind
    from strongroom_core.work.workspace.exports.html import inert_parser, table_html
    from strongroom_core.work.workspace.exports.report import (
        Report,
        escape,
        inert_cell,
        to_markdown,
    )
    from strongroom_core.work.workspace.exports.results import MAX_EXPORTED_HITS
    from strongroom_core.work.workspace.highlights import Highlight, quotation
    from strongroom_core.work.workspace.names import name_key
    from strongroom_core.work.workspace.notes import Note, citation_number, quoted, text_digest
    from strongroom_core.work.workspace.table import (
        Cell,
        Column,
        Row,
        Table,
        review_tally,
        tally_of,
    )
    from strongroom_core.work.workspace.tags import clean_tag, tag_filter
    from strongroom_core.work.workspace.verdicts import doubts
    from strongroom_core.work.workspace.watches import Watch
else:
    __getattr__ = LazyExports()
