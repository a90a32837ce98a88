"""A scripted model for research, which finds whatever sentence has the question's last word."""

import json
import re

FIRMS = {
    "NORVIK_2022.txt": "Norvik employed 1,200 people in 2022.\n\nNorvik had sales of $40 million.",
    "NORVIK_2018.txt": "Norvik employed 900 people in 2018.\n\nNorvik had sales of $25 million.",
    "TALBOTMILLS_2022.txt": "Talbot Mills employed 300 people in 2022.",
    "canteen.txt": "Soup is served at noon.",
}
QUESTION = "How large were Norvik and Talbot Mills in 2022?"
STAFF, SALES = "How many were employed?", "What were the sales?"


def role_of(body):
    system = body["messages"][0]["content"]
    roles = {"You plan research": "plan", "numbered passages": "read", "numbered findings": "write"}
    return next((role for words, role in roles.items() if words in system), "other")


def task_of(body):
    return body["messages"][-1]["content"]


def shown_in(body):
    """Each quoted line, with the number that it stands under."""
    number = 0
    for line in task_of(body).splitlines():
        if found := re.match(r"\[(\d+)\] ", line):
            number = int(found[1])
        elif line.startswith("> "):
            yield number, line[2:]


def findings(*texts, **more):
    return json.dumps({"findings": [{"source": 1, "text": text} for text in texts], **more})


def researcher(*questions, **overrides):
    """A `respond`. An override, named by its role, gives a reply or None for the usual one."""

    def respond(body):
        role = role_of(body)
        if role in overrides and (reply := overrides[role](body)) is not None:
            return reply
        if role == "plan":
            parts = [{"question": each, "search": ""} for each in questions or (STAFF, SALES)]
            return json.dumps({"parts": parts})
        if role == "other":
            return "OK"
        word = re.search(r"Question: .*?(\w+)\W*\n", task_of(body))[1] if role == "read" else ""
        found = [{"source": n, "text": line} for n, line in shown_in(body) if word in line]
        return json.dumps({"findings": found} if role == "read" else {"sentences": found[:2]})

    return respond


def calls_of(server, role):
    return [body for body in server.requests if role_of(body) == role]
