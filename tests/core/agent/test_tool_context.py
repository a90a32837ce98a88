"""What a tool is given."""

import ast
import inspect
import typing
from importlib import import_module

import pytest

from strongroom_core.agent.tools.context import LibraryView, ReadOnlyView, ToolContext
from strongroom_core.agent.tools.tool import describe
from strongroom_core.agent.tools.toolbox import discover
from strongroom_core.base.documents.scope import Scope
from strongroom_core.search.local.snapshot import IndexSnapshot
from support.tools import call_tool

WRITERS = {
    *("Runtime", "Database", "Config", "Library", "Workspace", "Notes", "Tables", "Tags"),
    *("Flows", "Extraction", "Proposals", "Sessions", "Audit", "Usage", "ModelClient"),
}


def hints(owner):
    """Resolves annotations, with the names that the module imports only for the type checker."""
    module = import_module(owner.__module__)
    names = dict(vars(module))
    source = inspect.getsource(module)
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("strongroom_core"):
            imported = import_module(node.module)
            names |= {each.name: getattr(imported, each.name, None) for each in node.names}
    return typing.get_type_hints(owner, localns=names)


def reachable(annotation, found):
    """Adds the program's classes that public fields, properties and methods lead to."""
    for inner in annotation if isinstance(annotation, list) else typing.get_args(annotation):
        reachable(inner, found)
    is_ours = isinstance(annotation, type) and annotation.__module__.startswith("strongroom_core")
    if not is_ours or annotation in found:
        return found
    found.add(annotation)
    members = hints(annotation)
    for name, member in vars(annotation).items():
        function = member.fget if isinstance(member, property) else member
        if inspect.isfunction(function) and not name.startswith("_"):
            members[name] = hints(function).get("return")
    for name, member in members.items():
        if not name.startswith("_"):
            reachable(member, found)
    return found


def public(owner):
    return {name for name in vars(owner) if not name.startswith("_")}


def test_no_type_that_a_tool_can_reach_writes():
    found = {each.__name__: each for each in reachable(ToolContext, set())}
    assert {"Search", "Settings", "StoredDocument", "Flow", "Note"} <= found.keys()
    assert not WRITERS & found.keys()
    writes = {"add", "set", "save", "delete", "remove", "rename", "refresh", "write", "approve"}
    assert not [name for name, each in found.items() if writes & public(each)]
    assert public(LibraryView) == {
        *("sources", "own_sources", "status", "coverage", "document", "around"),
        *("own_digest", "digest_if_known"),
    }


def test_the_walk_would_find_a_writer():
    from strongroom_core.work.workspace.notes import Notes

    def leak(self) -> list[Notes]: ...

    leaky = type("Leaky", (), {"notes": leak, "__module__": ReadOnlyView.__module__})
    assert Notes in reachable(leaky, set())


def test_a_question_builds_no_part_for_work_that_it_does_not_do(runtime, server, ask):
    for name in ("flows", "extraction", "proposals", "workspace"):
        vars(runtime).pop(name, None)
    server.script("It opens at 7.5 bar [1].")
    assert ask().ending.stop == "answered"
    assert not {"flows", "extraction", "proposals", "workspace"} & vars(runtime).keys()


@pytest.mark.parametrize("name", ["pump.md", "PUMP.MD", "{docs}/pump.md", "-Übersicht (2).md"])
def test_a_document_is_found_by_name_without_listing_the_rest(
    runtime, docs, add_documents, monkeypatch, name
):
    add_documents({"-Übersicht (2).md": "The relief valve opens at 7.5 bar."})
    listed, documents = [], IndexSnapshot.documents

    def counting(*arguments):
        rows = documents(*arguments)
        listed.extend(rows)
        return rows

    monkeypatch.setattr(IndexSnapshot, "documents", counting)
    scope = Scope(sources=tuple(source.name for source in runtime.library.sources()))
    result = call_tool(runtime, "read_document", {"document": name.format(docs=docs)}, scope=scope)
    assert "7.5 bar" in result.text and len(listed) == 1


@pytest.mark.parametrize("toolset", ["analyst", "operator"])
def test_no_schema_has_what_some_servers_refuse(toolset):
    schemas = str([describe(tool).parameters for tool in discover(toolset).values()])
    assert "properties" in schemas and "$ref" not in schemas and "anyOf" not in schemas
