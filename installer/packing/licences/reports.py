"""The inventory for programs, as CycloneDX, and for people, as notices."""

import json
import uuid
from datetime import UTC, datetime
from typing import Any

from packing.licences.component import Component
from strongroom_core import __version__


def sbom(components: list[Component]) -> str:
    product = {"type": "application", "bom-ref": "strongroom", "name": "Strongroom"}
    document = {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "serialNumber": uuid.uuid4().urn,
        "version": 1,
        "metadata": {
            "timestamp": datetime.now(UTC).isoformat(timespec="seconds"),
            "component": product | {"version": __version__},
        },
        "components": [_entry(each) | {"bom-ref": each.title} for each in components],
        "dependencies": [{"ref": "strongroom", "dependsOn": [each.title for each in components]}],
    }
    return json.dumps(document, indent=1) + "\n"


def _entry(component: Component) -> dict[str, Any]:
    fields = {
        "type": component.kind,
        "name": component.name,
        "version": component.version,
        "purl": component.purl,
        "licenses": [{"expression": component.licence}],
        "components": [_entry(part) for part in component.parts],
    }
    return {name: value for name, value in fields.items() if value}


def notices(components: list[Component]) -> str:
    """A list, and then each text once."""
    lines = [f"Strongroom {__version__} includes this work by others.", ""]
    lines += [f"{each.title}: {each.licence}" for each in components]
    first_given: dict[str, str] = {}
    for component in components:
        lines += ["", "=" * 60, f"{component.title} ({component.licence})", "=" * 60]
        for text in dict.fromkeys(component.texts):
            earlier = first_given.setdefault(" ".join(text.split()), component.title)
            beginning = text.partition("\n")[0]
            lines += ["", text if earlier == component.title else f"{beginning} (as for {earlier})"]
        if component.parts:
            lines += ["", "Built with:"]
            lines += [f"  {part.title}: {part.licence}" for part in component.parts]
    return "\n".join([*lines, ""])
