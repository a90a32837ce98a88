"""Makes documentation sets."""

import lzma
import struct
from itertools import accumulate

import apsw
import zstandard

DOCSET_PAGES = "Pumps.docset/Contents/Resources/Documents/"


def make_zim(pages, packing=5, per_cluster=2):
    """From {path: (media type, bytes)}. `packing` is 1 for none, 4 for xz and 5 for zstd."""
    items = [(b"C", path, *page) for path, page in sorted(pages.items())]
    items.append((b"M", "Date", "text/plain", b"2024-05-06"))
    types = sorted({item[2] for item in items})
    entries = [
        struct.pack("<HxcxxxxII", types.index(kind), space, *divmod(number, per_cluster))
        + f"{path}\0\0".encode()
        for number, (space, path, kind, _) in enumerate(items)
    ]
    entries.append(struct.pack("<HxcxxxxI", 0xFFFF, b"W", 0) + b"mainPage\0\0")
    clusters = []
    for first in range(0, len(items), per_cluster):
        blobs = [item[3] for item in items[first : first + per_cluster]]
        offsets = accumulate(map(len, blobs), initial=4 * len(blobs) + 4)
        data = struct.pack(f"<{len(blobs) + 1}I", *offsets) + b"".join(blobs)
        clusters.append(
            bytes([packing]) + {1: bytes, 4: lzma.compress, 5: zstandard.compress}[packing](data)
        )
    listed = "".join(f"{kind}\0" for kind in types).encode() + b"\0"
    parts, start = entries + clusters, 80 + len(listed)
    *places, end = accumulate(map(len, parts), initial=start + 8 * len(parts))
    header = struct.pack(
        "<4sHH16sIIQQQQIIQ",
        *(b"ZIM\x04", 6, 1, b"0123456789abcdef", len(entries), len(clusters), start, 0),
        *(start + 8 * len(entries), 80, 0, 0, end),
    )
    return header + listed + struct.pack(f"<{len(parts)}Q", *places) + b"".join(parts) + bytes(16)


def docset_files(pages, names):
    """{path: bytes} for {page: HTML} and [(name, target)]."""
    index = apsw.Connection(":memory:")
    index.execute("CREATE TABLE searchIndex(id INTEGER PRIMARY KEY, name, type, path)")
    index.executemany("INSERT INTO searchIndex VALUES(NULL, ?, 'Method', ?)", names)
    return {
        "Pumps.docset/Contents/Info.plist": b"<plist><dict/></plist>",
        "Pumps.docset/Contents/Resources/docSet.dsidx": index.serialize("main"),
        f"{DOCSET_PAGES}site.js": b"var pump = 1;",
        **{DOCSET_PAGES + name: page.encode() for name, page in pages.items()},
    }
