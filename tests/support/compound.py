"""Builds the compound files (OLE) in which Outlook keeps mail and Office keeps objects."""

import struct

_END, _NONE = 0xFFFFFFFE, 0xFFFFFFFF
_SIGNATURE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"


def make_compound(tree):
    """From {name: bytes, or another such dict}. Each stream must be under 4,096 bytes."""
    entries, small, small_chain = [], bytearray(), []

    def add(name, content, kind):
        entry = {"name": name, "kind": kind, "next": _NONE, "child": _NONE, "at": _END, "size": 0}
        entries.append(entry)
        if isinstance(content, dict):
            before, link = entry, "child"
            for inner, value in content.items():
                before[link] = len(entries)
                before, link = add(inner, value, 1 if isinstance(value, dict) else 2), "next"
        elif content:
            entry.update(at=len(small_chain), size=len(content))
            small.extend(_padded(content, 64))
            small_chain.extend([*range(len(small_chain) + 1, len(small) // 64), _END])
        return entry

    add("Root Entry", tree, 5).update(at=1, size=len(small))
    body, chain, starts = b"", [0xFFFFFFFD], []
    for part in (bytes(small), _numbers(small_chain), b"".join(map(_entry, entries))):
        starts.append(len(chain))
        body += _padded(part, 512)
        chain += [*range(len(chain) + 1, len(body) // 512 + 1), _END]
    _, small_table, directory = starts
    header = _SIGNATURE + struct.pack("<16x5H10x", 0x3E, 3, 0xFFFE, 9, 6)
    counts = [1, directory, 0, 4096, small_table, directory - small_table, _END, 0, 0]
    return _numbers(counts, header) + _numbers(chain) + body


def make_message(properties, *attachments, embedded=False):
    """The tree of an Outlook message. A property is text, bytes or an embedded message's tree."""
    sent = struct.pack("<HH4xq", 0x40, 0x39, 134_169_174_000_000_000)
    tree = _properties(properties) | {
        "__properties_version1.0": bytes(24 if embedded else 32) + sent
    }
    for number, each in enumerate(attachments):
        tree[f"__attach_version1.0_#{number:08X}"] = _properties(each)
    return tree


def _properties(values):
    kinds = {str: "001F", bytes: "0102", dict: "000D"}
    return {
        f"__substg1.0_{tag:04X}{kinds[type(value)]}": (
            value.encode("utf-16-le") if isinstance(value, str) else value
        )
        for tag, value in values.items()
    }


def _entry(entry):
    name = f"{entry['name']}\0".encode("utf-16-le")
    links = (_NONE, entry["next"], entry["child"])
    return struct.pack(
        "<64sHBB3I36xIQ", name, len(name), entry["kind"], 1, *links, entry["at"], entry["size"]
    )


def _numbers(values, before=b""):
    return _padded(before + struct.pack(f"<{len(values)}I", *values), 512, b"\xff")


def _padded(data, size, filler=b"\0"):
    return data + filler * (-len(data) % size)
