"""Settings for reading and indexing documents."""

from typing import Literal

from pydantic import Field

from strongroom_core.base.config.declared import Section
from strongroom_core.base.config.declared.model import ServerAddress


class LibrarySettings(Section):
    allowed_folders: tuple[str, ...] = Field(
        (),
        title="Folders that may be indexed",
        description="Only these folders, and folders inside them, can be read. Empty allows all.",
    )
    allowed_sites: tuple[str, ...] = Field(
        (),
        title="Sites that may be indexed",
        description="Origins such as https://wiki.site.example. Empty allows none.",
    )
    packs: tuple[str, ...] = Field(
        (),
        title="Site packs",
        description="Full paths of pack files that are imported and kept up to date.",
    )
    rescan_minutes: float = Field(
        15,
        gt=0,
        title="Look for changes every",
        description="Minutes between full scans, which find changes that a share did not announce.",
    )
    fetch_placeholders: bool = Field(
        False,
        title="Fetch files that are stored elsewhere",
        description="Read online-only and archived files too, which downloads or recalls each one.",
    )
    max_file_mb: int = Field(
        1000, ge=1, title="Largest file", description="Megabytes. A larger file is not read."
    )
    max_seconds: float = Field(
        600,
        gt=0,
        le=1_000_000,
        title="Time for one document",
        description="Seconds. A file that takes longer is set aside.",
    )
    max_memory_mb: int = Field(
        6000,
        ge=64,
        title="Memory for one file",
        description="Megabytes. A file that needs more is set aside.",
    )
    max_archive_depth: int = Field(
        8,
        ge=1,
        title="Archives inside archives",
        description="Levels of archives and attachments that are opened.",
    )
    max_unpacked_mb: int = Field(
        8000,
        ge=1,
        title="Largest unpacked archive",
        description="Megabytes that one archive, one mail or a site's copy may unpack to.",
    )


class OcrSettings(Section):
    program: str = Field(
        "",
        title="Tesseract program",
        description="Its full path. Empty takes the built-in one, or one on PATH.",
    )
    languages: str = Field(
        "eng", title="Languages", description="Tesseract's names joined by +, such as eng+deu."
    )


class EmbeddingSettings(Section):
    provider: Literal["builtin", "multilingual", "endpoint", "none"] = Field(
        "builtin",
        title="Search by meaning",
        description="Which model finds passages that say the same in other words. The multilingual "
        "one also finds them in other languages, but is weaker on English.",
    )
    endpoint: ServerAddress = Field(
        "", title="Embeddings endpoint", description="Base URL of the embeddings server."
    )
    name: str = Field("", title="Embedding model", description="Its name on that server.")
    query_prefix: str = Field(
        "",
        title="Prefix for queries",
        description='What the server\'s model expects before a query, such as "query:".',
    )
    passage_prefix: str = Field(
        "",
        title="Prefix for passages",
        description='What the server\'s model expects before a passage, such as "passage:".',
    )
