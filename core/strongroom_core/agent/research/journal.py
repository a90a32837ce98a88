"""Keeps each piece of research: its plan, and every call that it has paid for."""

from dataclasses import dataclass

from strongroom_core.agent.jobs.parts import JobParts


@dataclass(frozen=True)
class ResearchJournal:
    _parts: JobParts
