import pytest

from strongroom_core.search.definitions import definitions_in, symbol_parts

FILLER = "<p>" + "Paths name places in a file system, and may be joined or split. " * 30 + "</p>"


def page(title, *entries):
    return f"<title>{title}</title><h1>{title}</h1>" + FILLER.join(entries)


def entry(signature, description):
    return f"<dl><dt>{signature}</dt><dd><p>{description}</p></dd></dl>"


MANUAL = {
    "pathlib.html": page(
        "pathlib — Filesystem paths",
        entry("class pathlib.Path(*segments)", "A path on this system."),
        entry("Path.mkdir(mode=0o777, parents=False)", "Create a new directory at this path."),
    ),
    "os.html": page("os — System interfaces", entry("os.mkdir(path)", "Make one folder there.")),
    "news.html": page("News", "<p>Path.mkdir is faster. Use Path.mkdir, not os.mkdir.</p>"),
    "index.html": page("Index", "<p>Path.mkdir()</p><p>Path.open()</p><p>Path.stat()</p>"),
    "queue.html": page(
        "queue — Synchronised queues", entry("Queue.put(item)", "Put an item for a thread.")
    ),
    "multiprocessing.html": page(
        "multiprocessing — Parallel work",
        entry("class multiprocessing.Queue(size)", "A queue that processes share."),
        entry("put(obj, block=True)", "Put an object for a process."),
        entry("class multiprocessing.Mailbox()", "A box that holds one object."),
        entry("put(obj)", "Replace what the box holds."),
    ),
}


def test_a_symbol_lands_on_its_definition_and_the_snippet_opens_with_it(runtime, add_documents):
    add_documents(MANUAL)
    for symbol, name, opening in [
        ("Path.mkdir", "pathlib", "Path.mkdir(mode=0o777, parents=False) Create a new"),
        ("pathlib.Path.mkdir()", "pathlib", "Path.mkdir(mode=0o777, parents=False) Create a new"),
        ("os.mkdir", "os", "os.mkdir(path) Make one"),
        ("queue.Queue.put", "queue", "Queue.put(item) Put an item"),
        ("multiprocessing.Queue.put", "multiprocessing", "put(obj, block=True) Put an object"),
        ("Mailbox.put", "multiprocessing", "put(obj) Replace what"),
    ]:
        hit = runtime.search.find(symbol).hits[0]
        assert hit.passage.path.endswith(f"{name}.html"), symbol
        assert hit.snippet.lstrip("…").startswith(opening), symbol


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Path.mkdir()", ["Path", "mkdir"]),
        ("std::vector::push_back", ["std", "vector", "push_back"]),
        ("max_wal_size", ["max_wal_size"]),
        ("getElementById", ["getElementById"]),
        ("valve", []),
        ("4.2.1", []),
        ("relief valve", []),
    ],
)
def test_what_is_a_symbol(text, parts):
    assert symbol_parts(text) == parts


@pytest.mark.parametrize(
    ("text", "described"),
    [
        ("public static int read_all(File f) throws IOException\n\nReads it to the end.", [True]),
        ("read_all\tReads it to the end.", [True]),
        ("read_all()\n\nread_one()\n\nwrite_all()", [False]),
        (">>> read_all(f)\n\nThat reads it to the end.", []),
        ("See the function read_all\n\nIt reads to the end.", []),
        ("read_all is slow on a share.", []),
    ],
)
def test_what_is_a_definition(text, described):
    assert [each.is_described for each in definitions_in(text, "read_all")] == described
