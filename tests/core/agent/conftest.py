import asyncio

import pytest

PUMP = (
    "# Pump manual\n\n## Relief valve\n\nThe relief valve opens at 7.5 bar. Test it monthly.\n\n"
    "## Bearings\n\nGrease the bearings after 2,000 hours of running.\n"
)


@pytest.fixture
def docs(add_documents):
    return add_documents({"pump.md": PUMP, "canteen.md": "# Canteen\n\nSoup is served at noon.\n"})


@pytest.fixture
def ask(runtime, docs):
    def ask(question="When does the relief valve open?", session=None, **options):
        return asyncio.run(runtime.agent.ask(question, session, **options))

    return ask
