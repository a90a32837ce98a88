"""Compares the library's embedding rate with bare onnxruntime's, and prints the table.

    apt-get install postgresql-doc-15
    python tests/benchmarks/embedding.py MODEL_FOLDER [--pages 300]

The bare run is given its tokens ready made and its model already loaded, and stores nothing.
"""

import argparse
import multiprocessing
import os
import shutil
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from strongroom_core.embedding.builtin import load_model
from strongroom_core.library.pool import usable_cores
from strongroom_core.library.splitting import embedded_text
from strongroom_core.paths import Paths
from strongroom_core.runtime import Runtime

MANUAL = Path("/usr/share/doc/postgresql-doc-15/html")


def bare(folder, texts, barrier, results):
    import numpy as np

    tokenizer, session = load_model(folder)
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
        while not done.wait(1):
            with suppress(psutil.Error):
                family = [psutil.Process(), *psutil.Process().children()]
                memory.append(sum(member.memory_info().rss for member in family) / 1e6)

    threading.Thread(target=sample, daemon=True).start()
    start, cpu = time.perf_counter(), sum(os.times()[:4])
    library.finish()
    done.set()
    return time.perf_counter() - start, sum(os.times()[:4]) - cpu, memory


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, metavar="MODEL_FOLDER")
    parser.add_argument("--pages", type=int, default=300)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        pages, home = Path(scratch, "pages"), Path(scratch, "home")
        pages.mkdir()
        for page in sorted(MANUAL.glob("*.html"))[: options.pages]:
            shutil.copy(page, pages)
        with Runtime(Paths(home, home / "policy.toml")) as runtime:
            library = runtime.library
            runtime.embedders.install(options.model)
            library.add(pages)
            library.refresh()
            passages = library.passages(range(1, library.coverage().passages + 1)).values()
            texts = [embedded_text(each.title, each.heading, each.text) for each in passages]
            *ours, memory = run_library(library)
            assert library.coverage().embedded == len(texts)
    cores = usable_cores()
    theirs = run_bare(options.model, texts, cores)
    print(f"{len(texts):,} passages, {cores} cores\n")
    print("| | Strongroom | Bare onnxruntime | Ratio |\n|---|---|---|---|")
    for label, a, b in zip(("a second", "a CPU second"), ours, theirs, strict=True):
        print(f"| Passages {label} | {len(texts) / a:.1f} | {len(texts) / b:.1f} | {b / a:.2f} |")
    early, late = (memory[len(memory) * tenths // 10] for tenths in (2, 9))
    print(
        f"| Memory of all processes at 20% and 90% of the job (MB) | {early:.0f}, {late:.0f} | | |"
    )


if __name__ == "__main__":
    main()
