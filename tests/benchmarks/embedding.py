"""The library's embedding rate beside bare onnxruntime's.

The bare run is given its tokens ready made and its model already loaded, and stores nothing.
"""

import multiprocessing
import os
import shutil
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.cache import MissingInputError, folder_in, open_home
from benchmarks.table import print_table
from strongroom_core.base.concurrency.pool import usable_cores
from strongroom_core.library.ingest.chunk import embedded_text
from strongroom_core.models.local.onnx import OnnxModel
from strongroom_core.models.local.specs import BUILTIN_EMBEDDER

MANUAL = Path("/usr/share/doc/postgresql-doc-15/html")
PAGES = 400


def bare(folder, texts, barrier, results):
    import numpy as np

    model = OnnxModel(BUILTIN_EMBEDDER, folder)
    tokenizer, session = model.tokenizer, model.graph.session
    tokens = [np.array([tokenizer.encode(text, padding=None).ids], np.int64) for text in texts]
    barrier.wait()
    start, cpu = time.perf_counter(), time.process_time()
    for ids in tokens:
        masks = {"attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        session.run(None, {"input_ids": ids, **masks})
    results.put((time.perf_counter() - start, time.process_time() - cpu))


def run_bare(folder, texts, cores):
    context = multiprocessing.get_context("spawn")
    barrier, results = context.Barrier(cores), context.Queue()
    processes = [
        context.Process(target=bare, args=(folder, texts[core::cores], barrier, results))
        for core in range(cores)
    ]
    for process in processes:
        process.start()
    seconds, cpu = zip(*(results.get() for _ in processes), strict=True)
    for process in processes:
        process.join()
    return max(seconds), sum(cpu)


def run_library(library):
    memory, done = [], threading.Event()

    def sample():
        while not done.wait(2):
            with suppress(psutil.Error):
                family = [psutil.Process(), *psutil.Process().children()]
                memory.append(sum(member.memory_info().rss for member in family) / 1e6)

    threading.Thread(target=sample, daemon=True).start()
    start, cpu = time.perf_counter(), sum(os.times()[:4])
    library.embed_and_ocr()
    done.set()
    return time.perf_counter() - start, sum(os.times()[:4]) - cpu, memory


def main():
    model = folder_in("STRONGROOM_TEST_EMBEDDER")
    if not MANUAL.is_dir():
        raise MissingInputError("Debian's postgresql-doc-15 is not installed")
    with tempfile.TemporaryDirectory() as scratch:
        pages, home = Path(scratch, "pages"), Path(scratch, "home")
        pages.mkdir()
        for page in sorted(MANUAL.glob("*.html"))[:PAGES]:
            shutil.copy(page, pages)
        with open_home(home) as runtime:
            library = runtime.library
            runtime.embedders.install(model)
            library.add(pages)
            library.refresh()
            passages = library.passages(range(1, library.coverage().passages + 1)).values()
            texts = [embedded_text(each.title, each.heading, each.text) for each in passages]
            *ours, memory = run_library(library)
            assert library.coverage().embedded == len(texts)
    cores = usable_cores()
    theirs = run_bare(model, texts, cores)
    print(f"{len(texts):,} passages, {cores} cores\n")
    rows = [
        (f"Passages {label}", f"{len(texts) / a:.1f}", f"{len(texts) / b:.1f}", f"{b / a:.2f}")
        for label, a, b in zip(("a second", "a CPU second"), ours, theirs, strict=True)
    ]
    early, late = (memory[len(memory) * tenths // 10] for tenths in (2, 9))
    rows.append(("Memory at 20% and at 90% of the job (MB)", f"{early:.0f}, {late:.0f}", "", ""))
    print_table(("", "Strongroom", "Bare onnxruntime", "Ratio"), rows)
