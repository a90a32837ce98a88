"""Whole searches, with snippets, on 100,000 and on 1,000,000 passages."""

import json
import multiprocessing
import os
import random
import re
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.cache import open_home
from benchmarks.labelled import public_set
from benchmarks.multiplied import home_with
from benchmarks.table import print_table

SIZES = (100_000, 1_000_000)


def main():
    questions = [text for text, _ in public_set("aws-docs").queries]
    columns = []
    for size in SIZES:
        home = home_with(size)
        # A fresh process, so that its memory is the search's alone.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
            columns.append(child.submit(measure, home, questions).result())
        first = _first_result(home, questions[0])
        columns[-1]["`search --mode keyword`, from start to exit"] = f"{first:.2f} s"
    print_table(
        ["Hybrid search", *(f"{size:,} passages" for size in SIZES)],
        [[name, *(column[name] for column in columns)] for name in columns[0]],
    )


def measure(home, questions):
    figures = {}
    with open_home(home) as runtime:
        started = time.perf_counter()
        runtime.search.find("first search")
        figures["First search, which loads the vectors"] = f"{time.perf_counter() - started:.2f} s"
        for kind, queries in workload(runtime, questions).items():
            wall, cpu = np.array([_timed(runtime, query, "typed" in kind) for query in queries]).T
            figures[f"{kind}: median / p95 (p95 of CPU time)"] = (
                f"{np.median(wall):.0f} / {np.percentile(wall, 95):.0f} ms "
                f"({np.percentile(cpu, 95):.0f})"
            )
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text(encoding="utf-8"))
    return figures | {"Peak resident memory": f"{int(peak[1]) / 1024:.0f} MB"}


def workload(runtime, questions):
    chance = random.Random(0)
    rows = runtime.corpus_db.rows("SELECT DISTINCT title FROM contents WHERE length(title) > 2")
    titles = chance.sample(sorted(title for (title,) in rows), 100)
    half_typed = [title[: chance.randint(2, len(title))] for title in titles]
    return {"Questions": questions, "Titles": titles, "Half-typed titles": half_typed}


def _timed(runtime, query, typing):
    cpu = time.process_time()
    results = runtime.search.find(query, typing=typing)
    assert results.mode == "hybrid", results.note
    return results.took_ms, (time.process_time() - cpu) * 1000


def _first_result(home, query):
    command = [sys.executable, "-m", "strongroom_desktop", "search", "--mode", "keyword", "--json"]
    environment = os.environ | {"STRONGROOM_HOME": str(home)}
    started = time.perf_counter()
    done = subprocess.run([*command, query], env=environment, capture_output=True, check=True)
    assert json.loads(done.stdout)["hits"]
    return time.perf_counter() - started
