"""Settings for reading and indexing documents."""

from typing import Literal

from pydantic import Field

from strongroom_core.config.declared.section import Section


class LibrarySettings(Section):
    allowed_folders: tuple[str, ...] = Field(
        (),
        title="Folders that may be indexed",
        description="Only these folders, and folders inside them, can be read. Empty allows all.",
    )


class OcrSettings(Section):
    program: str = Field(
        "", title="Tesseract program", description="Its full path. Empty looks for it on PATH."
    )
    languages: str = Field(
        "eng", title="Languages", description="Tesseract's names joined by +, such as eng+deu."
    )


class EmbeddingSettings(Section):
    provider: Literal["builtin", "endpoint", "none"] = Field(
        "builtin",
        title="Search by meaning",
        description="Where vectors come from: the built-in model, a server, or nowhere.",
    )
    endpoint: str = Field(
        "", title="Embeddings endpoint", description="Base URL of the embeddings server."
    )
    name: str = Field("", title="Embedding model", description="Its name on that server.")
