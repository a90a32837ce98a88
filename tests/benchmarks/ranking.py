"""How well search ranks the labelled collections, beside Recoll."""

from statistics import mean

from benchmarks import dense, recoll_peer
from benchmarks.cache import home_of, open_home
from benchmarks.labelled import bare_names, public_set
from benchmarks.table import print_table

SMALL_SETS = ("aws-docs-small", "emanual-tv", "cranfield")


def main():
    small = [_row(public_set(name)) for name in SMALL_SETS]
    means = [mean(column) for column in zip(*(row[2:] for row in small), strict=True)]
    rows = [
        *small,
        ["**Mean of these three** (target 0.73)", "", *means],
        _row(public_set("aws-docs"), embedded=False),
        _row(bare_names(), all_words=True),
    ]
    print_table(
        ["nDCG@10", "Queries", "Recoll", "Keyword", "Hybrid"],
        [[f"{cell:.3f}" if isinstance(cell, float) else cell for cell in row] for row in rows],
    )
    dense.main()


def _row(collection, *, embedded=True, all_words=False):
    recoll = collection.ndcg(recoll_peer.searcher(collection, all_words=all_words))
    with open_home(home_of(collection.name, collection.files, embedded=embedded)) as runtime:
        keyword = collection.ndcg(searcher(runtime, "keyword"))
        hybrid = collection.ndcg(searcher(runtime, "hybrid")) if embedded else "not run"
    return [collection.name, len(collection.queries), recoll, keyword, hybrid]


def searcher(runtime, mode):
    def search(query):
        results = runtime.search.find(query, mode=mode)
        assert results.mode == mode, results.note
        return [hit.passage.path for hit in results.hits]

    return search
