"""The site library on a real OpenSearch: ranking, a million passages, and the loss of a node."""

import multiprocessing
import re
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks.cache import folder_in, home_of, open_home
from benchmarks.labelled import public_set
from benchmarks.multiplied import home_with
from benchmarks.queries import workload
from benchmarks.ranking import SMALL_SETS, searcher
from benchmarks.table import print_table
from support.opensearch import Node

PASSAGES = 1_000_000


def main():
    prefix = folder_in("STRONGROOM_TEST_OPENSEARCH")
    with Node(prefix, heap="2g") as node:
        ranking(node)
        at_scale(node)
    with Node(prefix, heap="512m") as first, Node(prefix, heap="512m", joins=first) as second:
        losing_a_node(first, second)


@contextmanager
def desk_at(url):
    with tempfile.TemporaryDirectory() as home, open_home(Path(home)) as desk:
        desk.embedders.install(folder_in("STRONGROOM_TEST_EMBEDDER"))
        desk.config.set("site.url", url)
        yield desk


def publish(home, name, node):
    with open_home(home) as server:
        server.config.set("site.url", node.url)
        try:
            return server.publisher.publish(server.library.outgoing(name))
        finally:
            server.config.set("site.url", "")


def ranking(node, names=SMALL_SETS):
    rows = []
    for collection in map(public_set, names):
        node.ask("DELETE", "/strongroom_*")
        home = home_of(collection.name, collection.files, embedded=True)
        publish(home, collection.name, node)
        with open_home(home) as local, desk_at(node.url) as desk:
            runs = (
                searcher(each, mode) for mode in ("keyword", "hybrid") for each in (local, desk)
            )
            rows.append([collection.name, *(f"{collection.ndcg(run):.3f}" for run in runs)])
    print_table(
        ["nDCG@10", "Keyword, local", "Keyword, site", "Hybrid, local", "Hybrid, site"], rows
    )


def at_scale(node):
    node.ask("DELETE", "/strongroom_*")
    home, rows = home_with(PASSAGES), []
    for run in ("Publishing", "Publishing again, with no change"):
        began, cpu = time.monotonic(), time.process_time()
        publish(home, "copies", node)
        rows.append(
            [
                run,
                f"{time.monotonic() - began:.0f} s ({time.process_time() - cpu:.0f} s of CPU)",
            ]
        )
    stored = node.ask("GET", "/_stats/store")["_all"]["primaries"]["store"]["size_in_bytes"]
    rows.append(["Stored, for each passage", f"{stored / PASSAGES:,.0f} bytes"])
    # The first pass meets a cold Java compiler and cold caches.
    rows += [[f"First pass. {name}", figure] for name, figure in searching(node, home)[:1]]
    print_table([f"{PASSAGES:,} passages", ""], rows + searching(node, home))


def searching(node, home):
    with open_home(home) as runtime:
        queries = workload(runtime, [text for text, _ in public_set("aws-docs").queries])
    queries["Questions with a filter and an exclusion"] = [
        f"type:md -glacier {each}" for each in queries["Questions"]
    ]
    rows = []
    for url in (node.url, ""):
        # A fresh process, so that its memory is the desk's alone.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
            times, peak = child.submit(_at_desk, url, queries).result()
        rows += [[f"{kind}: median / p95", each] for kind, each in times.items() if url]
        rows.append([f"The desk's peak memory{'' if url else ', with no site'}", f"{peak:.0f} MB"])
    return rows


def _at_desk(url, queries):
    times = {}
    with desk_at(url) as desk:
        desk.search.warm()
        for kind, texts in queries.items():
            found = [desk.search.find(text, typing="typed" in kind) for text in texts]
            assert not any(results.gaps for results in found)
            took = [results.took_ms for results in found]
            times[kind] = f"{np.median(took):.0f} / {np.percentile(took, 95):.0f} ms"
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text(encoding="utf-8"))
    return times, int(peak[1]) / 1024


def losing_a_node(first, second):
    collection = public_set("cranfield")
    home = home_of(collection.name, collection.files, embedded=True)
    questions = [text for text, _ in collection.queries[:40]]

    def start_over(replicas):
        first.ask("DELETE", "/strongroom_*")
        settings = {"number_of_shards": 4, "number_of_replicas": replicas}
        template = {"index_patterns": ["strongroom_*"], "template": {"settings": settings}}
        first.ask("PUT", "/_index_template/strongroom", template)
        first.ask("GET", "/_cluster/health?wait_for_nodes=2&timeout=2m")

    def results_of(desk, question):
        found = desk.search.find(question, mode="keyword")
        return [hit.passage for hit in found.hits], bool(found.gaps)

    rows = []
    with desk_at(first.url) as desk:
        for replicas in (1, 0):
            start_over(replicas)
            publish(home, collection.name, first)
            first.ask("GET", "/_cluster/health?wait_for_status=green")
            records = first.count()
            right = {question: results_of(desk, question)[0] for question in questions}
            threading.Timer(3, second.kill).start()
            outcomes = Counter()
            for question in questions * 5:
                found, is_stated = results_of(desk, question)
                outcomes[
                    "stated" if is_stated else "right" if found == right[question] else "WRONG"
                ] += 1
            rows.append([f"Searches, {replicas} replica", str(dict(outcomes))])
            second.start()
        start_over(1)

        def kill_halfway():
            while _written(first) < records / 3:
                time.sleep(0.05)
            second.kill()

        threading.Thread(target=kill_halfway).start()
        publish(home, collection.name, first)
        same = sum(results_of(desk, question) == (right[question], False) for question in questions)
        outcome = (
            f"{first.count():,} of {records:,} records; {same} of {len(questions)} searches right"
        )
        rows.append(["A publish, 1 replica", outcome])
    print_table(["One of two nodes killed during", "Outcome"], rows)


def _written(node):
    totals = node.ask("GET", "/_stats/indexing")["_all"]["primaries"]
    return totals.get("indexing", {}).get("index_total", 0)
