import asyncio

import pytest

from support.flows import careful_reader
from support.tables import values_of


@pytest.fixture
def model(server):
    server.respond = careful_reader
    return server


@pytest.fixture
def run(runtime):
    """Saves the flow if one is given, and runs it."""

    def run(flow=None, name="incidents"):
        if flow:
            runtime.flows.save(flow, flow.name if runtime.flows.find(flow.name) else "")
        return asyncio.run(runtime.flows.run(flow.name if flow else name))

    return run


@pytest.fixture
def register(runtime):
    """The table, as {file name: values}."""
    return lambda name="register": {
        row[0]: row[1:] for row in values_of(runtime.workspace.tables, name)[1:]
    }
