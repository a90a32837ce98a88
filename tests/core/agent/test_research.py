import asyncio
import json
import os
import re
import subprocess
import sys
import threading

import pytest

from strongroom_core.agent.research.plan import Part
from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.errors import NotFoundError
from support.files import Scan, make_pdf
from support.killing import kill_tree
from support.model_server import answer, error, stall
from support.research import (
    FIRMS,
    QUESTION,
    SALES,
    STAFF,
    calls_of,
    findings,
    researcher,
    task_of,
)

KEY = "sk-proj-Zx81LmQp0aB3cD4eF5gH6iJ7kL8mN9oP"


@pytest.fixture
def firms(add_documents, server):
    server.context_tokens = 8192
    server.respond = researcher()
    return add_documents(FIRMS)


def section(report, heading):
    return report["answer"].partition(f"## {heading}\n")[2].partition("\n## ")[0]


def planned(cli, question=QUESTION):
    return cli("research", question, "--plan-only", "--json").json


def on_reading(name, reply):
    return researcher(read=lambda body: reply if name in task_of(body) else None)


def test_the_report_has_its_sections_and_every_claim_is_cited(cli, runtime, firms, server):
    done = cli("research", QUESTION, "--json")
    report = done.json
    assert (done.status, report["job"], report["stop"]) == (0, "research", "answered")
    assert re.match(rf"(?s).*Research {report['research']}\. Budget: up to 5 model calls", done.err)
    assert re.findall(r"^## (.*)", report["answer"], re.M) == [
        *("Summary", STAFF, SALES),
        *("Where sources disagree", "What was not found", "What was and was not read"),
    ]
    assert report["coverage"] == {"searched": 4, "read": 2, "unread": 2, "unreadable": 0}
    assert "Nothing was found in TALBOTMILLS_2022.txt" in section(report, "What was not found")
    assert "NORVIK_2018.txt, canteen.txt" in section(report, "What was and was not read")
    sources = {each["number"]: each["text"] for each in report["citations"]}
    assert len(report["claims"]) == 5
    for claim in report["claims"]:
        words, number = re.fullmatch(r"(?:- )?(.*) \[(\d+)\]\.", claim["text"]).groups()
        assert claim["verdict"] == "supported"
        assert words in sources[int(number)]
    runtime.proposals.approve(report["proposals"][0], "cli")
    note = runtime.workspace.notes.get(f"Research: {QUESTION}")
    assert note.text == report["answer"]
    assert [claim.verdict for claim in note.claims] == ["supported"] * 5


def test_each_specialist_sees_one_document_and_the_writer_only_findings(cli, firms, server):
    cli("research", QUESTION)
    seen = [set(re.findall(r"\w+\.txt", task_of(body))) for body in calls_of(server, "read")]
    assert [len(each) for each in seen] == [1] * 4
    [writing] = calls_of(server, "write")
    assert "Talbot Mills employed 300 people in 2022." in task_of(writing)


def test_specialists_work_side_by_side(cli, runtime, firms, server):
    runtime.config.set("work.parallel_documents", 2)
    meeting = threading.Barrier(2, timeout=30)
    server.respond = researcher(read=lambda body: [meeting.wait(), None][1])
    assert cli("research", QUESTION, "--json").json["coverage"]["read"] == 2
    assert not meeting.broken


def test_a_server_that_takes_one_call_at_a_time_still_gives_the_whole_report(
    cli, runtime, firms, server
):
    runtime.config.set("model.retries", 0)
    refusals = [error(503, "Busy"), error(503, "Busy")]
    server.respond = researcher(read=lambda body: refusals.pop() if refusals else None)
    report = cli("research", QUESTION, "--json").json
    assert len(report["claims"]) == 5
    assert "failed" not in report["answer"]


def test_a_contradicted_finding_is_left_out_and_an_invented_one_is_set_apart(cli, firms, server):
    wrong, invented = "Talbot Mills employed 450 people in 2022.", "Quarry Ltd owns 14 ships."
    server.respond = researcher(
        STAFF,
        read=lambda body: findings(wrong, invented) if "TALBOT" in task_of(body) else None,
        write=lambda body: findings("Norvik employed 7,000 people in 2022."),
    )
    report = cli("research", QUESTION, "--json").json
    assert "450" not in report["answer"]
    assert "7,000" not in report["answer"]
    assert "14 ships" not in task_of(calls_of(server, "write")[0])
    assert re.search(r"could not confirm these.*\n\n- Quarry Ltd", section(report, STAFF))
    assert [text[:8] for text in report["unsupported"]] == ["- Quarry"]
    assert "Norvik employed 1,200 people" in section(report, "Summary")
    assert "1 finding that the source contradicts" in report["answer"]
    assert "Nothing passed the checks for TALBOTMILLS_2022.txt" in report["answer"]


def test_a_summary_sentence_with_no_subject_names_its_document(cli, firms, server):
    server.respond = researcher(STAFF, write=lambda body: findings("It employed 1,200 people."))
    report = cli("research", QUESTION, "--json").json
    assert "NORVIK_2022.txt: It employed 1,200 people [" in section(report, "Summary")


def test_a_part_that_the_writer_passed_over_is_added_to_the_summary(cli, add_documents, server):
    add_documents({"staff.txt": "Norvik employed 12 people.", "till.txt": "Its sales were $40."})
    server.context_tokens = 8192
    server.respond = researcher(write=lambda body: findings("Norvik employed 12 people."))
    summary = section(cli("research", "How large is it?", "--json").json, "Summary")
    assert summary.count("12 people") == summary.count("$40") == 1
    assert "It has gaps" in summary


def test_a_copied_table_or_a_sentence_with_no_antecedent_is_no_finding(cli, firms, server):
    said = [
        "These people were employed in 2022.",
        "Staff 2022 2021 300 280",
        "The passages do not mention wages.",
        "Talbot Mills employed 300 people in 2022.",
    ]
    server.respond = on_reading("TALBOT", findings(*said))
    answer = cli("research", QUESTION, "--json").json["answer"]
    assert [words[:-1] in answer for words in said] == [False, False, False, True]


@pytest.mark.parametrize(
    "reply", ["Okay, let me think.", "", '{"findings": [{"sou', error(400, "No"), error(500, "No")]
)
def test_a_bad_reply_costs_only_its_reading_and_is_tried_again_later(cli, firms, server, reply):
    server.respond = on_reading("TALBOT", reply)
    report = cli("research", QUESTION, "--json").json
    assert "Norvik employed 1,200 people" in section(report, STAFF)
    assert "A reading of TALBOTMILLS_2022.txt failed" in section(report, "What was not found")
    assert report["coverage"]["read"] == 1
    server.respond, server.requests[:] = researcher(), []
    again = cli("research", "--resume", report["research"], "--json").json
    assert "Talbot Mills employed 300" in section(again, STAFF)
    assert ["TALBOT" in task_of(body) for body in calls_of(server, "read")] == [True, True]


def test_a_model_that_reads_nothing_gives_an_error_and_no_report(cli, firms, server):
    server.respond = researcher(read=lambda body: "Hmm.")
    done = cli("research", QUESTION, "--json")
    assert (done.status, done.json["answer"], done.json["proposals"]) == (1, "", [])
    assert "could not be understood" in done.json["error"]


@pytest.mark.parametrize("reply", ["I would love to help!", '{"parts": []}', '{"parts": [7]}'])
def test_with_no_usable_plan_the_question_is_the_only_part(cli, firms, server, reply):
    server.respond = researcher(plan=lambda body: reply)
    [part] = planned(cli)["parts"]
    assert part["question"] == QUESTION
    assert len(part["documents"]) == 2


def test_a_small_model_plans_and_reads_for_one_name_at_a_time(cli, firms, server):
    server.respond = researcher("How many has Norvik employed?")
    report = cli("research", QUESTION, "--json").json
    assert "Talbot" not in task_of(server.requests[0])
    assert "employed 300" in section(report, "How many has Norvik and Talbot Mills employed?")
    asked = {re.search("Question: (.*)", task_of(body))[1] for body in calls_of(server, "read")}
    assert asked == {"How many has Norvik employed?", "How many has Talbot Mills employed?"}


def test_a_topic_that_the_plan_forgot_gets_a_part(cli, firms, server):
    server.respond = researcher(SALES)
    plan = planned(cli, "What was the revenue of Norvik, and why did its boiler burst?")
    assert [part["question"] for part in plan["parts"]] == [SALES, "Why did its boiler burst?"]


def test_a_subject_that_the_plan_forgot_gets_a_part(cli, firms, server):
    server.context_tokens = 64_000
    server.respond = researcher("How many did Norvik employ?")
    first, added = planned(cli)["parts"]
    assert first["documents"] == [str(firms / "NORVIK_2022.txt")]
    assert added["documents"] == [str(firms / "TALBOTMILLS_2022.txt")]


def test_a_name_that_no_document_has_is_reported(cli, firms):
    report = cli("research", "How large were Norvik and Zenith in 2022?", "--json").json
    assert "mentions Zenith" in section(report, "What was not found")


def test_an_outage_pauses_and_resuming_repeats_no_finished_call(cli, runtime, firms, server):
    runtime.config.set("work.parallel_documents", 1)
    usual = researcher()
    server.respond = lambda body: usual(body) if len(server.requests) <= 3 else error(503, "Down")
    paused = cli("research", QUESTION, "--json")
    assert (paused.status, paused.json["stop"]) == (1, "failed")
    [listed] = cli("research", "--list", "--json").json
    assert f"--resume {listed['research']}" in paused.err
    server.respond, server.requests[:] = usual, []
    resumed = cli("research", "--resume", listed["research"], "--json")
    assert "up to 3 model calls" in resumed.err
    assert (len(server.requests), len(resumed.json["claims"])) == (3, 5)
    assert cli("research", "--list", "--json").json == []
    assert cli("research", "--resume", listed["research"], "--json").json["claims"]
    assert len(server.requests) == 3


def test_a_killed_run_repeats_no_finished_call(cli, runtime, paths, firms, server):
    runtime.config.set("work.parallel_documents", 1)
    third = stall()
    server.respond = researcher(read=lambda body: third if len(server.requests) == 4 else None)
    command = "import sys; from strongroom_core.surfaces.cli.main import run; run(sys.argv[1:])"
    with subprocess.Popen(
        [sys.executable, "-c", command, "research", QUESTION],
        env=os.environ | {"STRONGROOM_HOME": str(paths.home)},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            assert third.reached.wait(120)
        finally:
            kill_tree(process.pid)
        plan = re.search(r"Research (\w+)\. Budget", process.stderr.read())[1]
    finished = [task_of(body) for body in server.requests[:3]]
    report = cli("research", "--resume", plan, "--json").json
    assert len(report["claims"]) == 5
    later = [task_of(body) for body in server.requests[4:]]
    assert len(later) == 3
    assert not set(later) & set(finished)


def test_stop_keeps_what_was_read(cli, runtime, firms, server):
    runtime.config.set("work.parallel_documents", 1)
    plan, stop = planned(cli), CancelToken()

    def stop_at_the_second(body):
        if len(calls_of(server, "read")) == 2:
            stop.cancel()
            return stall()
        return None

    server.respond = researcher(read=stop_at_the_second)
    asking = runtime.agent.ask(
        QUESTION, plan["session"], job="research", plan=plan["research"], stop=stop
    )
    assert asyncio.run(asking).ending.stop == "cancelled"
    assert "up to 4 model calls" in runtime.research.budget(runtime.research.unfinished()[0], "cli")


def test_the_limit_on_calls_pauses_it(cli, runtime, firms, server):
    runtime.config.set("long_jobs.max_rounds", 3)
    paused = cli("research", QUESTION, "--json")
    assert (paused.status, paused.json["stop"]) == (1, "limit")
    assert "may pause" in paused.err
    assert cli("research", "--resume", paused.json["research"]).status == 0
    assert len(calls_of(server, "read")) == 4


def test_a_moved_document_is_not_read_again_and_a_changed_one_is(cli, runtime, firms, server):
    plan = cli("research", QUESTION, "--json").json["research"]
    (firms / "NORVIK_2022.txt").rename(firms / "annual.txt")
    (firms / "TALBOTMILLS_2022.txt").write_text("Talbot Mills employed 3,100 people in 2022.")
    runtime.library.refresh()
    server.requests.clear()
    report = cli("research", "--resume", plan, "--json").json
    assert ["TALBOT" in task_of(body) for body in calls_of(server, "read")] == [True, True]
    assert "### annual.txt" in report["answer"]
    assert "3,100" in report["answer"]
    assert len(report["proposals"]) == 1


def test_a_removed_or_broken_document_is_named(cli, runtime, firms, add_documents):
    plan = planned(cli)["research"]
    (firms / "TALBOTMILLS_2022.txt").unlink()
    add_documents({"broken.pdf": b"%PDF-1.4 nothing"})
    report = cli("research", "--resume", plan, "--json").json
    assert "TALBOTMILLS_2022.txt failed. It is no longer" in report["answer"]
    assert "1 file could not be opened, nor searched: broken.pdf" in report["answer"]
    assert report["coverage"] == {"searched": 3, "read": 1, "unread": 3, "unreadable": 1}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_printed_plan_can_be_edited_and_given_back(cli, firms, server, tmp_path, encoding):
    printed = cli("research", QUESTION, "--plan-only")
    assert not calls_of(server, "read")
    plan, file = re.search(r"Research (\w+)", printed.err)[1], tmp_path / "plan.txt"
    edited = printed.out.partition(SALES)[0] + "What is served?\n  canteen\n"
    file.write_text(edited, encoding)
    report = cli("research", "--resume", plan, "--plan", file, "--json").json
    assert "Soup is served at noon" in section(report, "What is served?")
    assert "employed 300" in section(report, STAFF)
    assert SALES not in report["answer"]


def test_a_plan_of_ones_own_needs_no_planning_call(cli, firms, server, tmp_path):
    (file := tmp_path / "plan.txt").write_text(STAFF)
    assert "employed 300" in cli("research", QUESTION, "--plan", file).out
    assert not calls_of(server, "plan")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "from 1 to 20 parts"),
        ("".join(f"Part {n}?\n" for n in range(50)), "from 1 to 20 parts"),
        ("  canteen.txt", "Line 1"),
        ("Why?\n  nothing.txt", 'called "nothing.txt"'),
        ("Why?\n  NORVIK", "2 documents fit"),
        ("Why? " * 300, "at most 1,000 characters"),
    ],
)
def test_a_bad_plan_is_refused_with_its_fault(cli, firms, server, tmp_path, text, complaint):
    (file := tmp_path / "plan.txt").write_text(text)
    done = cli("research", QUESTION, "--plan", file, "--json")
    assert (done.status, server.requests) == (1, [])
    assert complaint in done.json["error"]


def test_only_the_chosen_source_is_used(cli, firms, add_documents, server, tmp_path):
    add_documents({"other.txt": "Zenith employed 12 people."}, "others")
    report = cli("research", "Who works here?", "--source", "others", "--json").json
    assert report["coverage"]["searched"] == 1
    (file := tmp_path / "plan.txt").write_text(f"{STAFF}\n  {firms / 'NORVIK_2022.txt'}")
    assert cli("research", "--resume", report["research"], "--plan", file).status == 1
    assert "Norvik" not in "".join(map(task_of, server.requests))


def test_ask_makes_the_plan_and_says_how_to_carry_it_out(cli, firms, server):
    asked = cli("ask", "Research how large Norvik and Talbot Mills were in 2022", "--json").json
    assert f"1. {STAFF} (NORVIK_2022.txt, TALBOTMILLS_2022.txt)" in asked["answer"]
    assert (asked["claims"], len(server.requests)) == ([], 1)
    command = re.search(r"`strongroom (.*)`", asked["answer"])[1].split()
    assert "employed 300 people in 2022 [" in cli(*command).out


def test_the_budget_has_a_price_where_the_model_has_one(cli, runtime, firms):
    runtime.config.set("pricing", {"main": {"input": 100, "output": 100}})
    assert re.search(r"tokens, about \D*\d", planned(cli)["budget"])


def test_with_actions_off_there_is_a_report_and_no_proposal(cli, runtime, firms):
    runtime.config.set("agent.actions", False)
    report = cli("research", QUESTION, "--json").json
    assert (len(report["claims"]), report["proposals"]) == (5, [])


def test_a_reply_that_breaks_the_sites_rule_is_kept_out_of_the_report(cli, runtime, firms):
    runtime.config.set("guardrails.output_patterns", {"money": r"\$40"})
    report = cli("research", QUESTION, "--json").json
    assert "$40" not in report["answer"]
    assert "employed 300" in report["answer"]
    assert "breaks the site's rule" in section(report, "What was not found")


def test_a_large_model_reads_more_and_may_search_again(cli, add_documents, server):
    filler = [f"Yard {n} keeps the staff rota. " + "It is quiet there. " * 45 for n in range(90)]
    add_documents({"yards.txt": "\n\n".join([*filler, "The zeppelin hangar employed 77 people."])})

    def read(body):
        is_first = "zeppelin" not in task_of(body)
        return findings(search="zeppelin") if is_first else findings(filler_free)

    filler_free = "The zeppelin hangar employed 77 people."
    server.respond = researcher("Who keeps the rota?", read=read)
    server.context_tokens = 64_000
    report = cli("research", "Who works in the yards?", "--json").json
    first, second = (set(re.findall(r"Yard \d+", task_of(b))) for b in calls_of(server, "read"))
    assert len(first) > 20
    assert not first & second
    assert "employed 77 people" in section(report, "Who keeps the rota?")


def test_a_prompt_that_is_too_long_is_halved(cli, add_documents, server):
    rows = [f"Yard {n} employed {n}0 people. " + "It is quiet there. " * 45 for n in range(1, 9)]
    add_documents({"yards.txt": "\n\n".join(rows)})
    overflow = error(400, "This model's maximum context length is 2048 tokens.")
    server.respond = researcher(STAFF, read=lambda b: overflow if "[3]" in task_of(b) else None)
    report = cli("research", "Who works in the yards?", "--json").json
    assert "yards.txt: 2 of 8 passages" in report["answer"]


def test_a_second_opinion_is_paid_for_once(cli, runtime, firms, server, monkeypatch):
    from dataclasses import replace

    from strongroom_core.models.llm.messages import Reply
    from strongroom_core.verification.second_opinion import Review, SecondOpinion

    reviews = []

    async def review(self, text, claims, sources, template, *, question, observe):
        reviews.append(text)
        await observe(template, Reply("Done"))
        return Review([replace(claim, verdict="contradicted") for claim in claims])

    monkeypatch.setattr(SecondOpinion, "review", review)
    runtime.config.set("verification.second_opinion", True)
    server.respond = on_reading("TALBOT", findings("Talbot Mills has never had any workers."))
    report = cli("research", QUESTION, "--json").json
    again = cli("research", "--resume", report["research"], "--json").json
    assert len(reviews) == 2
    assert "never" not in report["answer"]
    assert again["answer"] == report["answer"]


def test_no_secret_is_stored_and_the_journal_goes_with_its_conversation(
    cli, runtime, add_documents, server
):
    add_documents({"keys.txt": f"The gate employed 4 guards and the key {KEY} at night."})
    server.respond = researcher(STAFF)
    report = cli("research", f"Who had {KEY}?", "--json").json
    tables = ("research", "research_calls", "proposals", "transcript")
    stored = json.dumps([runtime.app_db.rows(f"SELECT * FROM {table}") for table in tables])
    assert "4 guards" in stored
    assert KEY not in stored
    runtime.sessions.delete(report["session"])
    assert runtime.app_db.rows("SELECT * FROM research_calls") == []
    with pytest.raises(NotFoundError):
        runtime.research.get(report["research"])


def test_research_is_hidden_where_conversations_are(cli, runtime, firms):
    plan = planned(cli)["research"]
    runtime.config.set("sessions.history", False)
    assert cli("research", "--list", "--json").json == []
    assert "sessions.history" in cli("research", "--resume", plan).err
    done = cli("research", QUESTION)
    assert done.status == 0 and "--resume" not in done.err


@pytest.mark.parametrize("is_held", [False, True])
def test_the_journal_comes_through_a_restore(cli, runtime, firms, server, tmp_path, is_held):
    backup = tmp_path / "kept.backup"
    runtime.config.set("sessions.hold", is_held)
    if is_held:
        assert cli("backup", backup).status == 0
    plan = cli("research", QUESTION, "--json").json["research"]
    if not is_held:
        assert cli("backup", backup).status == 0
        runtime.research.revise(plan, [Part("What is served?")])
    assert cli("restore", backup).status == 0
    server.requests.clear()
    assert len(cli("research", "--resume", plan, "--json").json["claims"]) == 5
    assert server.requests == []


def test_a_cut_reply_keeps_its_whole_findings(cli, firms, server):
    cut = findings("Talbot Mills employed 300 people in 2022.", "Talbot Mills had 12345")[:-7]
    server.respond = on_reading("TALBOT", answer(cut, finish="length"))
    report = cli("research", QUESTION, "--json").json
    assert "employed 300" in section(report, STAFF)
    assert "Talbot Mills had" not in report["answer"]
    assert "TALBOTMILLS_2022.txt were cut short" in section(report, "What was not found")


STAFFED = findings("Talbot Mills employed 300 people in 2022.")


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (f"Here you are:\n```json\n{STAFFED}\n```\nAnything else?", "employed 300"),
        (f'{{"question": "Staff?", "caveats": [], {STAFFED[1:]}', "employed 300"),
        ("The passages do not contain any information on that.", "Nothing was found in TALBOT"),
        (findings("These people were employed in 2022."), "passed the checks for TALBOT"),
        (answer('{"findings": [', finish="length"), "TALBOTMILLS_2022.txt failed"),
    ],
)
def test_nothing_is_said_to_be_found_only_where_the_model_said_so(cli, firms, server, reply, said):
    server.respond = on_reading("TALBOT", reply)
    report = cli("research", QUESTION, "--json").json["answer"]
    assert said in report
    assert ("Nothing was found in" in report) == said.startswith("Nothing")


def test_a_document_with_a_scanned_page_is_not_said_to_be_all_read(cli, add_documents, server):
    add_documents({"yard.pdf": make_pdf("The yard employed 12 people.", Scan("Secret"))})
    server.respond = researcher(STAFF)
    report = cli("research", "Who works here?", "--json").json
    assert "all of it" not in report["answer"]
    assert "Page 2: Scanned" in section(report, "What was and was not read")
    assert report["coverage"] == {"searched": 1, "read": 1, "unread": 0, "unreadable": 0}


def test_three_different_figures_are_not_called_agreement(cli, add_documents, server):
    tolls = {"memo.txt": 12, "minutes.txt": 15, "letter.txt": 20}
    add_documents({name: f"The blast injured {n} people." for name, n in tolls.items()})
    server.respond = researcher("How many were injured?")
    said = section(cli("research", "What happened?", "--json").json, "Where sources disagree")
    assert "3 findings give differing figures" in said
    assert "No disagreement" not in said


def test_a_writer_that_failed_is_mentioned(cli, firms, server):
    server.respond = researcher(write=lambda body: error(400, "No"))
    [notice] = cli("research", QUESTION, "--json").json["notices"]
    assert notice.startswith("A summary could not be written.")


def test_the_rules_on_questions_hold_for_an_edited_plan(cli, runtime, firms, server):
    runtime.config.set("guardrails.input_patterns", {"markings": "top secret"})
    plan = planned(cli)["research"]
    runtime.research.revise(plan, [Part("Who knew of TOP SECRET Heron?")])
    server.requests.clear()
    done = cli("research", "--resume", plan, "--json")
    assert (done.status, server.requests) == (1, [])
    assert '"markings"' in done.json["error"]


def test_a_secret_is_kept_out_of_a_plan_that_repeats_it_with_no_label(
    cli, runtime, firms, tmp_path
):
    text = "Who typed Tr0ub4dor-horse9?\nSet password: C0rrect-staple7\n  search: C0rrect-staple7"
    (file := tmp_path / "plan.txt").write_text(text)
    cli("research", "Who has password: Tr0ub4dor-horse9", "--plan", file, "--plan-only")
    [(stored,)] = runtime.app_db.rows("SELECT definition FROM research")
    assert "Tr0ub4dor" not in stored and "C0rrect" not in stored


@pytest.mark.parametrize("has_plan", [False, True])
@pytest.mark.parametrize("lack", ["documents", "ai"])
def test_with_no_document_or_no_model_there_is_no_report(
    cli, runtime, add_documents, server, tmp_path, lack, has_plan
):
    if lack == "ai":
        add_documents(FIRMS)
        runtime.config.set("ai.enabled", False)
    (file := tmp_path / "plan.txt").write_text(STAFF)
    done = cli("research", QUESTION, "--json", *(["--plan", file] if has_plan else []))
    assert (done.status, server.requests) == (1, [])
    assert done.json["stop"] == ("no_model" if lack == "ai" else "failed")
    assert (done.json["coverage"]["read"], done.json["claims"]) == (0, [])
    assert "research" in done.json
