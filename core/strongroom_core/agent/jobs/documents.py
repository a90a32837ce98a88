"""Works out which documents a request is about."""

from asyncio import to_thread

from strongroom_core.agent.run_state import RunState
from strongroom_core.base.errors import StrongroomError
from strongroom_core.library.store.documents import StoredDocument


class UnclearRequestError(StrongroomError):
    """The user has to say more. The message asks for it, and becomes the turn's answer."""


async def documents_meant(state: RunState, *, least: int, most: int) -> list[StoredDocument]:
    """Returns the documents in scope that the request is about, in the order that it has them.

    The list is empty if the request is about a subject and names no document.
    """

    def find() -> list[StoredDocument]:
        context, asked = state.context, state.turn.question.text.casefold()
        rows = context.view.search().documents("", context.scope)
        names = {r.path: r.path.replace("\\", "/").rpartition("/")[2].casefold() for r in rows}
        named = sorted((asked.find(n), path) for path, n in names.items() if n in asked)
        paths = [path for _, path in named] or list(context.scope.paths)
        if paths and not least <= len(paths) <= most:
            raise UnclearRequestError("Which documents do you mean? Give their file names.")
        return [context.view.library().document(path) for path in paths]

    return await to_thread(find)
