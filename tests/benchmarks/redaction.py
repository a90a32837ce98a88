"""Measures both kinds of redaction error, and speed. `--show` lists each error.

Run from the checkout: python tests/benchmarks/redaction.py
The manuals are Debian's postgresql-doc-15, python3.11-doc, linux-doc-6.1 and debian-reference-en.
"""

import sys
import tempfile
import time
from pathlib import Path

sys.path[0] = str(Path(__file__).parents[1])

from selectolax.lexbor import LexborHTMLParser

from benchmarks import redaction_unseen
from strongroom_core.paths import Paths
from strongroom_core.records.redaction import MARK
from strongroom_core.runtime import Runtime
from support import redaction_cases

MANUALS = {
    "PostgreSQL 15": ("/usr/share/doc/postgresql-doc-15/html", "*.html"),
    "Python 3.11": ("/usr/share/doc/python3.11/html/_sources", "**/*.txt"),
    "Linux 6.1": ("/usr/share/doc/linux-doc-6.1/html/_sources", "**/*.txt"),
    "Debian Reference": ("/usr/share/debian-reference", "*.en.html"),
}
SEEDS = 20
SHOW = "--show" in sys.argv


def is_leaked(secret, redacted):
    """Any six characters of it in a row count."""
    return any(secret[at : at + 6] in redacted for at in range(len(secret) - 5))


def labelled(name, cases, redact):
    lines = [
        redaction_cases.filled(each, seed) for each in cases.WITH_SECRET for seed in range(SEEDS)
    ]
    missed = [
        line
        for line, secret in lines
        if is_leaked(secret, redact(line)) and not is_leaked(secret, line.replace(secret, ""))
    ]
    harmed = [line for line in cases.WITHOUT_SECRET if redact(line) != line]
    if SHOW:
        print(*(repr(redact(line)) for line in [*missed, *harmed]), sep="\n", file=sys.stderr)
    clean = len(cases.WITHOUT_SECRET)
    print(
        f"| {name} | {len(missed)} of {len(lines):,} ({len(missed) / len(lines):.1%}) "
        f"| {len(harmed)} of {clean} ({len(harmed) / clean:.1%}) |"
    )


def manual(name, folder, pattern, redact):
    words = size = marks = seconds = 0
    for file in sorted(Path(folder).glob(pattern)):
        text = file.read_text("utf-8")
        text = LexborHTMLParser(text).text(separator=" ") if file.suffix == ".html" else text
        started = time.process_time()
        redacted = redact(text)
        seconds += time.process_time() - started
        words, size = words + len(text.split()), size + len(text)
        marks += redacted.count(MARK)
        if SHOW and redacted != text:
            kept = set(text.splitlines())
            changed = (line.strip()[:160] for line in redacted.splitlines() if line not in kept)
            print(*(f"{file.name}: {line}" for line in changed), sep="\n", file=sys.stderr)
    if words:
        print(f"| {name} | {words:,} | {marks} | {size / seconds / 1e6:.1f} |")


def main():
    with tempfile.TemporaryDirectory() as home:
        redact = Runtime(Paths(Path(home), Path(home, "policy.toml"))).redactor.text
        print("| Lines | Secrets missed | Harmless lines changed |\n|---|---|---|")
        labelled("Used to write the rules", redaction_cases, redact)
        labelled("Kept apart", redaction_unseen, redact)
        print("\n| Manual | Words | Redactions | Million characters a second |\n|---|---|---|---|")
        for name, (folder, pattern) in MANUALS.items():
            manual(name, folder, pattern, redact)


if __name__ == "__main__":
    main()
