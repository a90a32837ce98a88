"""What everything stands on: settings, storage, the network, text rules and concurrency."""
# ruff: noqa: F401
# mypy: implicit-reexport

import sys


class LazyExports:
    """The calling package's `__getattr__`, which imports each public name when it is asked for.

    The public names are those that the package imports under `TYPE_CHECKING`. They are read from
    its bytecode, as PyInstaller reads them, since the frozen program has no source.
    """

    def __init__(self) -> None:
        caller = sys._getframe(1)
        self._package, self._code = caller.f_globals["__name__"], caller.f_code

    def __call__(self, name: str) -> object:
        import dis

        for instruction in dis.get_instructions(self._code):
            if instruction.opname == "IMPORT_NAME":
                module = instruction.argval
            elif instruction.opname == "IMPORT_FROM" and instruction.argval == name:
                return getattr(__import__(module, fromlist=[name]), name)
        raise AttributeError(f"module {self._package!r} has no attribute {name!r}")


TYPE_CHECKING = False  # Importing it from `typing` would load some 25 modules.
if TYPE_CHECKING:
    from strongroom_core.base.concurrency.cancel import CancelToken
    from strongroom_core.base.config.declarations import Declaration, declarations, section_titles
    from strongroom_core.base.config.resolution import ResolvedValue
    from strongroom_core.base.config.values import as_text
    from strongroom_core.base.documents.anchors import locate
    from strongroom_core.base.documents.claims import (
        NOT_CHECKED,
        VERDICT_WORDS,
        Claim,
        Evidence,
        Verdict,
        tally,
        with_verdicts,
    )
    from strongroom_core.base.documents.passage import Passage, Span, page_name
    from strongroom_core.base.documents.properties import Properties
    from strongroom_core.base.documents.scope import Scope
    from strongroom_core.base.errors import (
        BusyError,
        NotFoundError,
        RefusedError,
        SiteError,
        StrongroomError,
        write_failed,
    )
    from strongroom_core.base.events import Changed, Event, Notice, Progress, Surface, Topic
    from strongroom_core.base.network.routes import host_of, is_exposed, lacks_consent
    from strongroom_core.base.paths import Paths
    from strongroom_core.base.secrets.api_keys import KeyKind, origin
    from strongroom_core.base.storage.database import DamagedDatabaseError
    from strongroom_core.base.storage.files import replacing
    from strongroom_core.base.storage.locks import Locks
    from strongroom_core.base.text.citation_markers import (
        CODE,
        MARKER,
        are_years,
        cited_numbers,
        numbers_in,
        resolve,
    )
    from strongroom_core.base.text.dates import first_day_of, last_day_of
    from strongroom_core.base.text.markdown_sentences import sentences
    from strongroom_core.base.text.offset_map import OffsetMap
    from strongroom_core.base.text.quotations import find_exact
    from strongroom_core.base.text.sentences import sentence_spans
    from strongroom_core.base.text.table_rows import is_number, is_number_column
    from strongroom_core.base.text.wording import counted
else:
    __getattr__ = LazyExports()
