"""A whole flow in plain words, one fact to a line, so that two can be compared."""

from strongroom_core.flows.definition import Flow
from strongroom_core.flows.schedule import in_words


def outline(flow: Flow) -> str:
    days = flow.select.look_back_days
    facts = [
        ("Name", flow.name),
        ("About", flow.description),
        ("Source", flow.select.source or "every source"),
        ("Query", flow.select.query),
        ("First run looks back", "" if days is None else f"{days} days"),
        ("Gate", flow.gate),
        *(("Field", str(field.column)) for field in flow.fields),
        ("Summary", flow.summary),
        ("Table", flow.table),
        ("Note", flow.note),
        ("Runs", in_words(flow.schedule)),
        ("Caps for a run", f"{flow.max_documents:,} documents, {flow.max_tokens:,} tokens"),
    ]
    return "\n".join(f"{name}: {' '.join(value.split())}" for name, value in facts if value)
