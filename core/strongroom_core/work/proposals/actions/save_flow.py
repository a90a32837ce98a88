"""Creates a flow, or changes one."""

import difflib
from typing import Any

from strongroom_core.base.errors import StrongroomError
from strongroom_core.base.text.wording import counted
from strongroom_core.work.flows.definition import Flow, flow_from, outline
from strongroom_core.work.flows.schedule import in_words
from strongroom_core.work.proposals.action import Action, Preview, Stores


class SaveFlow(Action):
    """Saves a flow. `draft` is the unsaved flow in the editor that it grew from, if any."""

    kind = "save-flow"
    tool = "save_flow"

    flow: Flow
    replaces: str = ""
    draft: Flow | None = None

    def preview(self, stores: Stores) -> Preview:
        flow, old = self.flow, stores.flows.find(self.replaces)
        if flow == old:
            raise StrongroomError(f"The flow “{flow.name}” is already like that.")
        stores.flows.check(flow, self.replaces)
        earlier = old or self.draft
        before = outline(earlier).splitlines() if earlier else []
        compared = list(difflib.ndiff(before, outline(flow).splitlines()))
        # A card shows only the first lines unscrolled, so what changes comes first.
        blocks = [
            [line for line in compared if line[0] in "+-"],
            [f"  {fact}" for fact in self._consequences(stores, old)],
            [line for line in compared if line[0] == " "],
        ]
        text = "\n  \n".join("\n".join(lines) for lines in blocks if lines)
        verb = "Change" if old else "Create"
        when = in_words(flow.schedule)
        summary = f"{verb} the flow “{(old or flow).name}”, to run {when[0].lower()}{when[1:]}"
        return Preview(summary, text, is_diff=True)

    def target(self, stores: Stores) -> Any:
        found = (stores.flows.find(name) for name in (self.replaces, self.flow.name))
        return [flow and flow.as_data() for flow in found]

    def apply(self, stores: Stores) -> Any:
        old = stores.flows.find(self.replaces)
        stores.flows.save(self.flow, self.replaces)
        return old and old.as_data()

    def undo(self, stores: Stores, before: Any) -> None:
        if before:
            stores.flows.save(flow_from(before), self.flow.name)
        else:
            stores.flows.delete(self.flow.name)

    def _consequences(self, stores: Stores, old: Flow | None) -> list[str]:
        flow, paths = self.flow, stores.flows.selected(self.flow)
        facts = [f"It selects {counted(len(paths), 'document')} now."]
        if warning := stores.flows.date_warning(flow):
            facts.append(warning)
        if paths and flow.wanted and (old is None or _work(old) != _work(flow)):
            facts.append(stores.estimator().describe(paths, flow.wanted, "flows", flow.row_for))
            if flow.gate:
                facts.append("That is if all of them pass the gate.")
        facts.append(f"It can write to {flow.target} and to nothing else.")
        if old is None or old.target != flow.target:
            if flow.table and stores.workspace.tables.find(flow.table):
                facts.append("That table exists. Its other columns and your edits are kept.")
            if flow.note and stores.workspace.notes.find(flow.note):
                facts.append("That note exists. Findings go above its text.")
        return facts


def _work(flow: Flow) -> object:
    """Returns what decides whether documents are read again. A new name or schedule is free."""
    return flow.select, flow.gate, flow.wanted, flow.row_for, flow.target
