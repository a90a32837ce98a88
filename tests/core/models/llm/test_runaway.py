import json
import random
import threading
from itertools import count

import pytest

from strongroom_core.base.text.fences import fenced_passage
from strongroom_core.models.llm.classify_errors import ServerFailure
from strongroom_core.models.llm.errors import CopiedReplyError, LoopingReplyError, NoAnswerError
from strongroom_core.models.llm.messages import Message, Request, ToolSpec
from strongroom_core.models.llm.runaway import RunawayGuard
from support.model_server import answer, call, chunk, error, event, raw

dice = random.Random(1)
WORDS = "pump valve seal crew shift report depot north leak test gauge order spare night".split()
SENTENCES = [" ".join(dice.choices(WORDS, k=14)).capitalize() + "." for _ in range(60)]
ROWS = [f"{n},{dice.choice(WORDS)},{dice.randrange(9999)}.50,EUR" for n in range(1, 151)]
CHINESE = "".join(chr(dice.randrange(0x4E00, 0x9000)) + "。" * (n % 20 == 0) for n in range(1500))
PROSE = " ".join(SENTENCES)
TEXTS = ["\n".join(ROWS), PROSE, CHINESE, *SENTENCES[:12]]
PASSAGES = "\n\n".join(fenced_passage(n, "Log", text) for n, text in enumerate(TEXTS, 1))
LOOP = "The pump is blue, as the passage says. " * 200


def prompt(question="What is the total?"):
    return [Message("user", question), Message("tool", PASSAGES, call_id="c")]


def stopped(reply, question="What is the total?", size=3, **options):
    """Why a reply that comes in small pieces is stopped, and after how many characters."""
    guard = RunawayGuard(Request(prompt(question), **options), "main")
    for start in range(0, len(reply), size):
        try:
            guard.check("", reply[start : start + size], "")
        except ServerFailure as failure:
            return failure.kind, start
    return None, len(reply)


def lines(line, numbers=range(1, 400)):
    return "".join(line.format(n) + "\n" for n in numbers)


LOOPS = {
    "a sentence": (LOOP, 800),
    "a word": ("no " * 2000, 800),
    "a letter": ("a" * 5000, 900),
    "a digit": ("It is 1" + "0" * 5000, 900),
    "white space": ('{"a": ' + "".join(dice.choices(" \n\t", k=5000)), 900),
    "Chinese": ("安全阀在压力过高时自动打开" * 400, 400),
    "Russian": ("Клапан открывается при высоком давлении. " * 99, 600),
    "Hindi": ("पंप का रंग नीला है। " * 300, 500),
    "a long paragraph": ((PROSE[::-1][:1500] + "\n\n") * 9, 4800),
    "lines that come in pairs": ("It is so.\nIt is so.\nOr not.\nOr not.\n" * 200, 900),
    "figures in a cycle": ("The sum is 15. The sum is 72. The sum is 40. " * 200, 900),
    "a numbered list": (lines("{}. The pump was checked and found sound."), 1500),
    "citations": ("".join(f"The pump is blue [{n * 7 % 11}]. " for n in range(400)), 1500),
    "only citations": ("Blue " + "".join(f"[{n}]" for n in range(2000)), 1800),
    "a counter": (lines("In step {} the pump is checked again.", range(500, 900)), 2400),
    "table rows": ("| pump | none | none |\n" * 400, 2100),
}


@pytest.mark.parametrize("name", LOOPS)
@pytest.mark.parametrize("size", [1, 7])
def test_a_loop_is_stopped_early(name, size):
    reply, limit = LOOPS[name]
    kind, written = stopped(reply, size=size)
    assert kind == "loop" and written < limit


ANSWERS = {
    "rows of figures": "".join(f"| {n} | {dice.randrange(99)} | yes |\n" for n in range(900)),
    "rows that are alike": lines("| Pump {} | inspected | no fault found |", range(500, 620)),
    "a line for each record": lines("- Order {} was delivered on time.", range(1, 151)),
    "a schedule": lines("Month {}: $500", range(200, 290)),
    "answers from a small set": "".join(f"- {dice.choice(['Yes', 'No'])}\n" for _ in range(900)),
    "the same remark on each": "".join(f"{s[::-1]} It gives no date [1].\n" for s in SENTENCES),
    "code": lines("    total[{0}] = price[{0}] * rate", range(60)),
    "a matrix": json.dumps([[dice.randrange(99), dice.randrange(99)] for _ in range(500)]),
    "a wide table": "|" + ("-" * 60 + "|") * 20,
    "a text and its draft": (PROSE[::-1] + "\n") * 2,
    "cited sentences": " ".join(f"{sentence[:-1]} [2]." for sentence in SENTENCES),
    "chosen sentences": "\n".join(dice.sample(SENTENCES, 60)),
    "one quotation": f"The log says: “{PROSE[:1500]}” [2]",
    "quotations with comments": "".join(
        f"[{n}] Log\n> {text}\n\n{text[::-1]}\n\n" for n, text in enumerate(SENTENCES[:12], 4)
    ),
    "a list of sources": "Blue.\n\n" + "".join(f"[{n}] {SENTENCES[n]}\n" for n in range(30, 1, -1)),
}


@pytest.mark.parametrize("name", ANSWERS)
def test_a_real_answer_is_left_alone(name):
    assert stopped(ANSWERS[name])[0] is None


COPIES = {
    "rows": "To find the total, I add the rows:\n" + "\n".join(ROWS),
    "rows as a table": "\n".join(f"| {row.replace(',', ' | ')} |" for row in ROWS),
    "prose": PROSE,
    "Chinese": CHINESE,
    "passages": PASSAGES[PASSAGES.index("[4] Log") :],
    "new passages": "Blue [1].\n\n"
    + "".join(f"[{n}] Log\n> {WORDS[n - 16]}\n" for n in (16, 17, 18)),
}


@pytest.mark.parametrize("name", COPIES)
def test_a_copy_is_stopped_early(name):
    kind, written = stopped(COPIES[name])
    assert kind == "copy" and written < 2200


@pytest.mark.parametrize(
    "question",
    [
        "Quote the log.",
        "What does the log say?",
        "Show me section 2",
        "Zitiere das Protokoll",
        "Show me the restart procedure",
        "Proofread the log",
        "Give me the whole indemnity",
        "Draft a note with the relevant excerpts",
        "Pull out the passages on leaks",
    ],
)
def test_a_quotation_that_was_asked_for_may_be_long(question):
    assert stopped(PROSE, question)[0] is None


@pytest.mark.parametrize(
    "question", ["Give me the total of all rows", "Sum it up. Do not copy.", "Why?\n> Quote me."]
)
def test_these_ask_for_no_quotation(question):
    assert stopped(PROSE, question)[0] == "copy"


@pytest.mark.parametrize("options", [{"may_copy": True}, {"json_schema": {"type": "object"}}])
def test_a_request_that_may_copy_may_not_loop(options):
    assert stopped(json.dumps({"quote": PROSE}), **options)[0] is None
    assert stopped('{"quote": ' + "\n" * 9000, **options)[0] == "loop"


def test_json_may_have_an_entry_for_each_passage_that_is_much_the_same():
    entries = [{"id": n, "quote": "", "verdict": "absent"} for n in range(1, 151)]
    assert stopped(json.dumps(entries, indent=2), json_schema={"type": "array"})[0] is None


def test_the_users_own_text_and_a_note_may_come_back(chat):
    assert chat(PROSE, messages=[Message("user", f"Mend my spelling: {PROSE}")]).reply.text == PROSE
    assert chat(call("list_sources", note=PROSE), tools=True, messages=prompt()).reply.calls


@pytest.mark.parametrize("field", ["content", "reasoning_content"])
def test_an_endless_reply_is_hung_up_on_metered_and_asked_for_another_way(server, chat, field):
    hung_up = threading.Event()

    def endless():
        try:
            for n in count(1):
                yield event(chunk(**{field: f"{n}. The pump is blue [{n}].\n"}))
        finally:
            hung_up.set()

    heard = chat(raw(endless()), "Blue.")
    assert (heard.reply.text, heard.shown, heard.folded) == ("Blue.", "Blue.", "")
    assert "main kept repeating itself" in heard.notices
    assert heard.reply.output_tokens > 300 and hung_up.wait(10)
    first, second = server.requests
    assert second["messages"][0]["content"].startswith(first["messages"][0]["content"] + "\n\nSay")
    assert second["temperature"] > first["temperature"] and second["presence_penalty"]


@pytest.mark.parametrize(
    ("reply", "kind", "cause"),
    [(LOOP, LoopingReplyError, "repeating itself"), (PROSE, CopiedReplyError, "only copied")],
    ids=["loop", "copy"],
)
def test_a_second_runaway_is_an_error_that_names_the_cause(
    runtime, server, chat, reply, kind, cause
):
    heard = chat(reply, reply, messages=prompt())
    assert type(heard.error) is kind and isinstance(heard.error, NoAnswerError)
    assert cause in str(heard.error) and heard.error.tokens > 0
    assert (heard.shown, len(server.requests), runtime.model.status.state) == ("", 2, "connected")


def test_arguments_that_loop_are_stopped(chat):
    assert chat(call("search_documents", query=LOOP), "Blue.", tools=True).reply.text == "Blue."


def test_sampling_that_the_server_refuses_is_dropped(server, chat):
    assert chat(LOOP, error(400, "Unsupported: 'presence_penalty'"), "Blue.").reply.text == "Blue."
    assert "presence_penalty" not in server.requests[2]


def test_there_is_no_second_try_without_tokens_for_it(server, chat):
    assert "no tokens left" in str(chat(answer(LOOP), token_budget=50).error)
    assert len(server.requests) == 1


@pytest.mark.parametrize("spell", [str, json.dumps])
def test_reciting_the_list_of_tools_is_copying(spell):
    tools = [ToolSpec("search_documents", "Search the library.", {})]
    recited = spell({"name": "search_documents", "description": "Search the library."})
    called = spell({"name": "search_documents", "arguments": {"description": "pump"}})
    documented = spell({"name": "get_weather", "description": "An example from a manual."})
    kinds = [stopped(f"Tools: {text}", tools=tools)[0] for text in (recited, called, documented)]
    assert kinds == ["copy", None, None]
