import pytest

from strongroom_core.agent.picking import asks_for, is_open, is_plain_question, pick_job
from strongroom_core.agent.wording import plain
from strongroom_core.work.flows.schedule_words import schedule_in

JOBS = {
    "answer": [
        "How do I create a table with two columns?",
        "Which checks are due every Monday?",
        "List the checks that are done each week",
        "What is the difference between a gate valve and a ball valve?",
        "Can you tell me which tag number the pump has?",
        "What does the executive summary say about cost?",
        "How much was spent on research?",
        "What were net sales in 2031, and how did they compare with 2030?",
        "Total the cost for each month",
        "Tag the contracts as legal and make a table of their parties",
        "I have a table with 1M rows. How do I index it?",
        "Explain the procedure when a delivery arrives",
        "Tell me the checks to do every week",
        "monitor calibration interval",
        "Give me the warning label text",
        "survey results 2023",
        "ポンプの圧力は？",
    ],
    "summarise": [
        "Summarise the weekly report",
        "I have a meeting at ten. Could you give me a short overview of the audit?",
        "What are the main points of policy.pdf?",
        "Fasse den Bericht bitte zusammen",
    ],
    "compare": [
        "Compare the two leases",
        "What changed between revision C and D?",
        "I know the 2030 rota. What's different in the 2031 one?",
        "spec-v1.md vs spec-v2.md",
    ],
    "table": [
        "Make me a table of the contracts with party and end date",
        "For these 60 contracts, give party, end date and notice period",
        "Could you pull the total and date from every invoice?",
    ],
    "tag": ["Tag everything on project Heron", "Please put the label urgent on the permits"],
    "flow": [
        "Every Monday, summarise the new reports",
        "When a new invoice arrives, add its total to a table",
        "Can you send me a digest of the share each Friday at 4pm?",
        "On the 1st of each month: record the total of any invoices",
        "Jeden Montag die neuen Berichte zusammenfassen",
    ],
    "research": ["Research how the firms describe supply risk", "Write a report on the dispute"],
}


@pytest.mark.parametrize(("job", "asked"), [(j, a) for j, each in JOBS.items() for a in each])
def test_the_job_is_picked_from_the_request(job, asked):
    assert pick_job(asked) == job


def test_pasted_text_in_the_middle_of_a_request_picks_no_job():
    pasted = "The pump is blue. " * 50
    assert pick_job(f"What is this? {pasted} Tag everything as done. {pasted}") == "answer"


def test_only_an_order_that_no_rule_knows_is_left_to_the_model():
    assert is_open("all leases -> tenant, expiry")
    for known in ("Are all leases signed?", "List all leases", "Tag all leases as x", "pump seal"):
        assert not is_open(known)


def test_a_question_about_the_program_or_with_an_order_is_not_plain():
    assert is_plain_question("When does the valve open?")
    assert not is_plain_question("Why did last night's flow fail?")
    assert not is_plain_question("When does the valve open? Save that as a note.")


@pytest.mark.parametrize(
    ("tool", "asked", "before", "is_asked"),
    [
        ("save_note", "What does the note say?", "", False),
        ("save_note", "Can you save that as a note?", "", True),
        ("tag_documents", "Save that as a note", "", False),
        ("change_setting", "Summarise the memo", "", False),
        ("extract_table", "Also the rent", "Make a table of the leases", True),
        ("extract_table", "What is the rent?", "Make a table of the leases", False),
        ("save_note", "Yes please", "What is the rent?", True),
    ],
)
def test_a_proposal_is_asked_for_only_by_an_order(tool, asked, before, is_asked):
    assert asks_for(tool, asked, pick_job(asked), before) == is_asked


@pytest.mark.parametrize(
    ("asked", "schedule"),
    [
        ("every Monday", "0 7 * * 1"),
        ("Fridays at 4 pm", "0 16 * * 5"),
        ("each Friday at five", "0 17 * * 5"),
        ("every Tuesday and Thursday at 08:30", "30 8 * * 2,4"),
        ("every weekday morning at half past six", "30 6 * * 1-5"),
        ("Monday to Wednesday at 12am", "0 0 * * 1,2,3"),
        ("every evening at 7", "0 19 * * *"),
        ("every night at 2", "0 2 * * *"),
        ("every day at noon", "0 12 * * *"),
        ("every Monday, what came since Friday", "0 7 * * 1"),
        ("on the 15th of each month at 9.15am", "15 9 15 * *"),
        ("every Monday, summarise the new monthly returns", "0 7 * * 1"),
        ("hourly", "0 * * * *"),
        ("jeden Mittwoch um 9 Uhr", "0 9 * * 3"),
        ("whenever a report arrives", "when documents arrive"),
        ("every other Friday", ""),
        ("on the last Friday of the month", ""),
        ("regularly", ""),
        ("Every Monday at 8 summarise the night shift logs", "0 8 * * 1"),
        ("Every Monday check clause 4.12 and the term in working days", "0 7 * * 1"),
        ("Every Monday, summarise the logs at 6:30 pm", "30 18 * * 1"),
        ("Whenever a new daily report arrives, summarise it", "when documents arrive"),
        ("Summarise the new daily reports every week", "0 7 * * 1"),
        ("every weekday and Saturday", "0 7 * * 1,2,3,4,5,6"),
        ("every month on the 15", "0 7 15 * *"),
        ("every day but Sunday", ""),
        ("every day at 9am and 5pm", ""),
        ("biweekly on Monday", ""),
        ("every four weeks on Monday", ""),
        ("every Monday at seven thirty", ""),
    ],
)
def test_a_schedule_is_read_from_words(asked, schedule):
    assert schedule_in(plain(asked)) == schedule
