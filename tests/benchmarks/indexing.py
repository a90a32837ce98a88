"""Three Debian manuals and 24 filings, indexed by Strongroom and by Recoll as whole commands."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.cache import MissingInputError, folder_in
from benchmarks.table import print_table

DOCUMENTATION = Path("/usr/share/doc")
MANUALS = ("postgresql-doc-15", "python3.11/html", "linux-doc-6.1")
RUNS = 3
STRONGROOM = [sys.executable, "-m", "strongroom_desktop"]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float


def copy_pages(folder):
    pages = [page for manual in MANUALS for page in (DOCUMENTATION / manual).rglob("*.html")]
    for page in pages:
        target = folder / page.relative_to(DOCUMENTATION)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(page, target)


def megabytes(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def measure(command, environment):
    before, start, peak = os.times(), time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command, env=os.environ | environment, **quiet)
    while process.poll() is None:
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            family = [parent, *parent.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        with suppress(subprocess.TimeoutExpired):
            process.wait(1)
    if process.returncode:
        sys.exit(f"{command} failed")
    seconds, after = time.perf_counter() - start, os.times()
    return Cost(seconds, sum(after[2:4]) - sum(before[2:4]), peak / 1e6)


def run_strongroom(pages, home):
    home.mkdir()
    # Embedding and OCR come after the files are searchable, and Recoll does neither.
    settings = 'embedding.provider = "none"\nocr.program = "/nowhere"\n'
    (home / "settings.toml").write_text(settings, encoding="utf-8")
    # Compiled once, as an installed program is.
    compiled = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(home.parent / "compiled")}
    environment = {"STRONGROOM_HOME": str(home), **compiled}
    one = next(file for file in pages.rglob("*") if file.is_file())
    measure([*STRONGROOM, "add", str(one), "--name", "warm"], environment)
    measure([*STRONGROOM, "remove", "warm"], environment)
    first = measure([*STRONGROOM, "add", str(pages)], environment)
    return *first, megabytes(home), *measure([*STRONGROOM, "refresh"], environment)[:2]


def run_recoll(pages, home):
    home.mkdir()
    # Left alone, Recoll skips the temporary folder, and runs at the lowest priority.
    settings = f"topdirs = {pages}\nskippedPaths =\nidxniceprio = 0\n"
    (home / "recoll.conf").write_text(settings, encoding="utf-8")
    command = ["recollindex", "-c", str(home)]
    first = measure(command, {})
    return *first, megabytes(home / "xapiandb"), *measure(command, {})[:2]


def main():
    if not shutil.which("recollindex") or not all((DOCUMENTATION / m).is_dir() for m in MANUALS):
        raise MissingInputError(
            "it needs Debian's recollcmd, poppler-utils, postgresql-doc-15, python3.11-doc and"
            " linux-doc-6.1"
        )
    with tempfile.TemporaryDirectory() as pages:
        copy_pages(Path(pages))
        compare(Path(pages))
    compare(folder_in("STRONGROOM_TEST_DATA") / "filings" / "pdf")


def compare(pages):
    count, size = sum(file.is_file() for file in pages.rglob("*")), megabytes(pages)
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = [], []
        for run in range(RUNS):
            ours.append(run_strongroom(pages, Path(scratch, f"strongroom-{run}")))
            theirs.append(run_recoll(pages, Path(scratch, f"recoll-{run}")))
    print(f"\n{count:,} files, {size:.0f} MB, {os.cpu_count()} cores, median of {RUNS}\n")
    labels = [
        "Until searchable by keyword (s)",
        "CPU time (s)",
        "Peak memory, all processes (MB)",
        "Index on disk (MB)",
        "Refresh, nothing changed (s)",
        "CPU time of that refresh (s)",
    ]
    medians = [map(statistics.median, zip(*each, strict=True)) for each in (ours, theirs)]
    print_table(
        ("", "Strongroom", "Recoll", "Ratio"),
        [
            (label, f"{a:.3g}", f"{b:.3g}", f"{a / b:.2f}")
            for label, a, b in zip(labels, *medians, strict=True)
        ],
    )
