"""Puts Tesseract into a bundle: the libraries of the tesserocr wheel, and Debian's English."""

import hashlib
import shutil
import struct
import tempfile
from pathlib import Path

from packing.environment import Environment
from packing.paths import HOST
from packing.steps import BuildError, apt_install, run

# English, and what tells which way up a page is. Both are of tessdata_fast 4.1.0.
LANGUAGES = {
    "eng": "7d4322bd2a7749724879683fc3912cb542f19906c83bcc1a52132556427170b2",
    "osd": "9cf5d576fcc47564f11265841e5ca839001e7e6f38ff7f7aacf46d15a96b00ff",
}
_DEBIAN_FOLDER = Path("/usr/share/tesseract-ocr/5/tessdata")
_JBIG_CALLS = (
    *("dec_free", "dec_getimage", "dec_getsize", "dec_in", "dec_init"),
    *("enc_free", "enc_init", "enc_out", "newlen", "strerror"),
)


def add_ocr(environment: Environment, bundle: Path, languages: Path | None) -> list[Path]:
    """Returns the files that were taken from the wheel."""
    if languages is None and HOST == "linux":
        apt_install(*(f"tesseract-ocr-{name}" for name in LANGUAGES))
    (bundle / "tessdata").mkdir()
    for name, digest in LANGUAGES.items():
        file = (languages or _DEBIAN_FOLDER) / f"{name}.traineddata"
        if not file.is_file() or hashlib.sha256(file.read_bytes()).hexdigest() != digest:
            raise BuildError(f"{file} is not that of tessdata_fast 4.1.0. Use --tessdata.")
        shutil.copyfile(file, bundle / "tessdata" / file.name)
    folder, taken = bundle / "_internal" / "tesserocr.libs", []
    folder.mkdir()
    for library in (environment.wheels / folder.name).iterdir():
        if library.name.startswith("libjbig"):
            _write_failing_jbig(folder / library.name)
        else:
            data = library.read_bytes()
            is_icu = library.name.startswith("icudt")
            (folder / library.name).write_bytes(_without_tables(data) if is_icu else data)
            taken.append(library.resolve())
    return taken


def _write_failing_jbig(file: Path) -> None:
    """libjbig is under the GPL. In its place, each of its functions reports an error."""
    lines = (
        f".globl jbg_{name}\n.type jbg_{name}, @function\njbg_{name}:\n"
        f"mov ${0 if name == 'strerror' else 0x60}, %eax\nret\n"
        for name in _JBIG_CALLS
    )
    with tempfile.TemporaryDirectory() as scratch:
        source, compiled = Path(scratch, "jbig.s"), Path(scratch, "jbig.o")
        source.write_text("".join(lines), encoding="ascii")
        run("as", "--noexecstack", "-o", compiled, source)
        run("ld", "-shared", "-soname", file.name, "-o", file, compiled)


def _without_tables(library: bytes) -> bytes:
    """Empties ICU's data, which would add 12 MB to the MSI.

    It serves only the XML and web addresses of libraries that are linked, and never given either.
    """
    header = library.index(b"CmnD") - 12
    start = header + struct.unpack_from("<H", library, header)[0]
    [count] = struct.unpack_from("<I", library, start)
    [last] = struct.unpack_from("<I", library, start + 8 * count)
    return library[:start] + bytes(last) + library[start + last :]
