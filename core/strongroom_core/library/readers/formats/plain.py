"""Plain text, logs and source code: whatever is text and nothing more particular."""

from strongroom_core.library.readers import blocks
from strongroom_core.library.readers.document import Block, Document
from strongroom_core.library.readers.format import File, Format
from strongroom_core.library.readers.rendered import Rendition

CODE_EXTENSIONS = (
    *("asm", "bas", "bat", "c", "cc", "cfg", "cmd", "conf", "cpp", "cs", "css", "f", "f90", "go"),
    *("h", "hpp", "ini", "java", "js", "jsx", "kt", "log", "lua", "m", "php", "pl", "ps1", "py"),
    *("r", "rb", "rs", "scala", "sh", "sql", "swift", "tex", "toml", "ts", "tsx", "vb", "vbs"),
    *("yaml", "yml"),
)


def _read(file: File) -> Document:
    lines = file.lines()
    if file.extension not in CODE_EXTENSIONS:
        return Document("txt", blocks=blocks.paragraphs_in(lines))
    found = [Block("code", run) for run in blocks.between_blanks(lines)]
    return Document(file.extension, blocks=found)


def _render(file: File) -> Rendition:
    from strongroom_core.library.readers.rendition.builder import Builder
    from strongroom_core.library.readers.rendition.code import add_code

    builder = Builder()
    add_code(builder, file.text(), file_name=file.name)
    return builder.rendition()


FORMAT = Format(
    _read,
    ("txt",),
    lambda file: file.is_text and not file.parts,
    is_text=True,
    is_general=True,
    version=2,
    render=_render,
)
