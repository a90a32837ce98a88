"""What all archives have in common: which of their members are documents."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from strongroom_core.library.readers.docsets import DocsetIndex, index_beside, page_in
from strongroom_core.library.readers.format import Member
from strongroom_core.library.readers.web_assets import web_assets

# What file managers and Office leave behind.
_LITTER = re.compile(r"(?:^|/)(?:__MACOSX/|\.[^./]|~\$|Thumbs\.db$|desktop\.ini$)")
_LARGEST_INDEX = 500_000_000


def documents_among(members: Iterable[Member]) -> Iterator[Member]:
    """The members that are neither litter nor a site's assets.

    If the listing fails midway, what it had comes first.
    """
    listed: list[Member] = []
    failure = None
    try:
        for member in members:
            if not _LITTER.search(member.name):
                listed.append(member)
    except Exception as error:
        failure = error
    names = {member.name: member for member in listed}
    assets = web_assets(names)
    wanted = filter(None, {index_beside(name) for name in names})
    indexes = {
        name: DocsetIndex.of_bytes(names[name].open().read())
        for name in wanted
        if name in names and names[name].size <= _LARGEST_INDEX
    }
    for member in listed:
        if member.name not in assets:
            index = indexes.get(index_beside(member.name))
            yield replace(member, symbols=index.of(page_in(member.name))) if index else member
    if failure:
        raise failure
