"""Adds a source to the library, or reads one again."""

import asyncio
from pathlib import Path
from typing import Any

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.errors import RefusedError, StrongroomError
from strongroom_core.base.events import Surface
from strongroom_core.base.text.wording import counted
from strongroom_core.library.allowed_folders import AllowedFolders
from strongroom_core.library.sites.addresses import allowed_start, is_address
from strongroom_core.library.status import Source
from strongroom_core.work.proposals.action import Action, Preview, Stores


class AddSource(Action):
    """Adds a source. Only approval touches the model's path, which may name another machine."""

    kind = "add-source"
    tool = "index_source"
    # Removing a source erases its text in many steps, which one transaction cannot hold.
    undoable = "never"

    path: str

    def preview(self, stores: Stores) -> Preview:
        if is_address(self.path):
            start = allowed_start(self.path, stores.config.current.library.allowed_sites)
            text = (
                f"{start} and the pages below it are fetched now and once a day, and can then be "
                "searched and shown to the model. You can remove it again on the Library page."
            )
            return Preview(f"Add the site {start} to the library", text)
        allowed = AllowedFolders(stores.config.current.library.allowed_folders)
        if not allowed.names(self.path):
            raise RefusedError(f"{self.path} cannot be read. {allowed.refusal}")
        text = (
            f"Everything in {self.path} is read, and can then be searched and shown to the model. "
            "Its files are not changed. You can remove it again on the Library page."
        )
        return Preview(f"Add {self.path} to the library", text)

    def target(self, stores: Stores) -> Any:
        return [
            each.name
            for each in stores.library().own_sources()
            if Path(each.path) == Path(self.path)
        ]

    def apply(self, stores: Stores) -> Any:
        return stores.library().add(self.path).name

    async def follow_up(self, stores: Stores, before: Any, surface: Surface, session: str) -> str:
        return await _refreshed(stores, before)


class RefreshSource(Action):
    kind = "refresh-source"
    tool = "index_source"
    undoable = "never"

    name: str

    def preview(self, stores: Stores) -> Preview:
        source = _source(stores, self.name)
        text = f"New, changed, moved and deleted files in {source.path} are picked up."
        return Preview(f"Refresh the source “{source.name}”", text)

    def target(self, stores: Stores) -> Any:
        return [
            source.path for source in stores.library().own_sources() if source.name == self.name
        ]

    def apply(self, stores: Stores) -> Any:
        """Reading is slow, so all of it is the follow-up."""

    async def follow_up(self, stores: Stores, before: Any, surface: Surface, session: str) -> str:
        return await _refreshed(stores, self.name)


def _source(stores: Stores, name: str) -> Source:
    for source in stores.library().own_sources():
        if source.name == name:
            return source
    raise StrongroomError(f"The source “{name}” has been removed.")


async def _refreshed(stores: Stores, name: str) -> str:
    stop = CancelToken()
    try:
        await asyncio.to_thread(lambda: stores.library().refresh(name, stop))
    finally:
        stop.cancel()
    source = await asyncio.to_thread(_source, stores, name)
    if not source.reachable:
        raise StrongroomError(f"The source “{name}” cannot be reached. {source.note}")
    return f"“{name}” has {counted(source.documents, 'document')}, and {source.unread:,} unread."
