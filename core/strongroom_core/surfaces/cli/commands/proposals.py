"""`proposals`: what the agent wants to change, and a person's decision on it."""

from argparse import Namespace
from dataclasses import asdict
from typing import Any

from strongroom_core.base.documents.claims import claim_json
from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.command import Commands, Output, columns
from strongroom_core.surfaces.cli.progress import run_with_progress
from strongroom_core.work.proposals.proposal import STATE_SENTENCES, Proposal


def register(commands: Commands) -> None:
    group = commands.group("proposals", "Review and decide what the agent wants to change")
    group.add("list", list_proposals, "List proposals, newest first")
    for name, handler, summary in (
        ("show", show, "Show exactly what a proposal would change"),
        ("approve", approve, "Apply a proposal, and wait for any work that it starts"),
        ("reject", reject, "Decline a proposal"),
        ("undo", undo, "Put back what an applied proposal changed"),
    ):
        group.add(name, handler, summary).add_argument("id", metavar="ID")


def list_proposals(runtime: Runtime, options: Namespace, output: Output) -> None:
    proposals = runtime.proposals.list()
    output.result(
        [{"id": p.id, "summary": p.summary, "state": p.state} for p in proposals],
        columns((p.id, p.state, p.summary) for p in proposals) or "There are no proposals.",
    )


def show(runtime: Runtime, options: Namespace, output: Output) -> None:
    proposal = runtime.proposals.get(options.id)
    output.result(_json(runtime, proposal), f"{_headline(proposal)}\n\n{proposal.preview}")


def approve(runtime: Runtime, options: Namespace, output: Output) -> None:
    proposal = runtime.proposals.approve(options.id, "cli")
    output.stream(_headline(proposal) + "\n")
    work = runtime.proposals.follow_up(proposal.id, "cli")
    outcome = run_with_progress(runtime.events, output, work)
    output.result(_json(runtime, proposal) | {"outcome": outcome}, outcome)


def reject(runtime: Runtime, options: Namespace, output: Output) -> None:
    proposal = runtime.proposals.reject(options.id, "cli")
    output.result(asdict(proposal), _headline(proposal))


def undo(runtime: Runtime, options: Namespace, output: Output) -> None:
    proposal = runtime.proposals.undo(options.id, "cli")
    output.result(asdict(proposal), _headline(proposal))


def _json(runtime: Runtime, proposal: Proposal) -> dict[str, Any]:
    """The proposal, with the claims of the text that it would save, if it has one."""
    from strongroom_core.work.proposals.actions.save_note import SaveNote

    action = runtime.proposals.action(proposal.id)
    claims = []
    if isinstance(action, SaveNote):
        claims = [claim_json(action.text, each, action.citations) for each in action.note.claims]
    return asdict(proposal) | {"claims": claims}


def _headline(proposal: Proposal) -> str:
    return f"{proposal.summary}. {STATE_SENTENCES[proposal.state]}"
