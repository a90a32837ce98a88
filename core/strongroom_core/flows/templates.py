"""The flows that ship with the program, as starting points."""

from strongroom_core.errors import NotFoundError
from strongroom_core.flows.definition import Flow, read_flow
from strongroom_resources import FOLDER


def templates() -> list[Flow]:
    return [read_flow(file) for file in sorted((FOLDER / "templates").glob("*.json"))]


def template(name: str) -> Flow:
    """Also by its file's spelling, such as "incident-register"."""
    by_name = {flow.name.casefold(): flow for flow in templates()}
    found = by_name.get(name.strip().casefold().replace("-", " ").replace("_", " "))
    if found is None:
        raise NotFoundError(f'There is no template "{name}". There are: {", ".join(by_name)}.')
    return found
