"""Picks the job from a request's words, with no model call."""

import re

from strongroom_core.records.conversations.transcript import JobName

JOB_TITLES: dict[JobName, str] = {
    "answer": "Answer",
    "research": "Research",
    "summarise": "Summarise",
    "compare": "Compare",
    "table": "Table",
}


def pick_job(request: str) -> JobName:
    word = re.match(r"\w*", request.strip().lower())
    return next((job for job in JOB_TITLES if word and word[0] == job), "answer")
