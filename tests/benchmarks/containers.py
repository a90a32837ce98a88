"""Memory and time for a mailbox and a ZIM, at one size and at ten times it."""

import random
import tempfile
from pathlib import Path

from benchmarks.indexing import STRONGROOM, measure
from benchmarks.table import print_table
from support.documentation import make_zim
from support.files import make_eml

COUNTS = (4000, 40_000)
_ENVELOPE = b"From a@site.example Mon Jan  1 00:00:00 2024\n"
_chance = random.Random(0)
_WORDS = ["".join(_chance.choices("aeioubcdlmnprst", k=7)) for _ in range(20_000)]


def prose():
    return " ".join(_chance.choices(_WORDS, k=200))


def add_mail(file, count):
    """Every tenth has a video of 200 KB, since attachments are most of a mailbox."""
    with file.open("ab") as box:
        for number in range(count):
            files = (
                [] if number % 10 else [("a.mp4", b"\0\0\0\x18ftyp" + _chance.randbytes(200_000))]
            )
            box.write(_ENVELOPE + make_eml(prose()[:30], prose(), files) + b"\n")


def write_zim(file, count):
    pages = {f"Page_{n}": ("text/html", f"<html><p>{prose()}</p>".encode()) for n in range(count)}
    file.write_bytes(make_zim(pages, per_cluster=500))


def row(kind, write, count):
    with tempfile.TemporaryDirectory() as scratch:
        home, file = Path(scratch, "home"), Path(scratch, f"large.{kind}")
        home.mkdir()
        (home / "settings.toml").write_text('embedding.provider = "none"\n', encoding="utf-8")
        environment = {"STRONGROOM_HOME": str(home)}
        write(file, count)
        first, again = measure([*STRONGROOM, "add", str(file)], environment), ""
        if kind == "mbox":
            add_mail(file, 1)
            again = f"{measure([*STRONGROOM, 'refresh'], environment).seconds:.1f}"
        size = f"{file.stat().st_size / 1e6:,.0f}"
        return [
            f"{kind}, {count:,} entries",
            size,
            f"{first.seconds:.0f}",
            f"{first.peak_mb:.0f}",
            again,
        ]


def main():
    kinds = {"mbox": add_mail, "zim": write_zim}
    print_table(
        ["File", "MB", "Seconds", "Peak memory (MB)", "Seconds for one new mail"],
        [row(kind, write, count) for kind, write in kinds.items() for count in COUNTS],
    )
