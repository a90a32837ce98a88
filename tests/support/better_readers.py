"""Stands for a later Strongroom, in which one reader has a higher version and reads otherwise."""

import os
from dataclasses import replace
from pathlib import Path

from strongroom_core.library.ingest.batches import read_changes
from strongroom_core.library.readers import format as format_module
from strongroom_core.library.readers.document import CUT_OFF, Block

RELEASED = format_module.formats()


def improved_formats():
    """BETTER_READER is a reader's name, a colon, and how it now behaves."""
    name, behaviour = os.environ["BETTER_READER"].split(":")

    def improve(released):
        def read(file):
            document = released.read(file)
            if behaviour == "finds more":
                page = document.pages and 1
                more = [
                    Block("heading", "Footnotes", 1, page),
                    Block("paragraph", "torque", 0, page),
                ]
                end = sum(block.page == page for block in document.blocks)
                document.blocks[end:end] = more
            elif behaviour == "dies":
                os._exit(70)
            elif behaviour == "raises":
                raise ValueError("a new fault")
            elif behaviour == "stops early":
                document.blocks, document.problem = document.blocks[:1], CUT_OFF
            elif behaviour == "finds nothing":
                document.blocks = []
            return document

        return replace(released, read=read, version=released.version + 1)

    return [improve(each) if each.reader.name == name else each for each in RELEASED]


def read_better(path, options, known):
    """For the child."""
    format_module.formats = improved_formats
    with Path(os.environ["READ_LOG"]).open("a", encoding="utf-8") as log:
        log.write(f"{Path(path).name}\n")
    return read_changes(path, options, known)
