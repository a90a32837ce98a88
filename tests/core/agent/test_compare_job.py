"""The Compare job: code writes the answer, whatever the model does."""

import json

import pytest

from strongroom_core.agent.comparison.subject import compared_in
from support.tools import call_tool

POLICY = (
    "# Travel policy\n\n## 1 Booking\n\nBook every trip through the travel desk.\n\n"
    "## 2 Claims\n\nSubmit each claim within {} days of your return.\n"
)
THINGS = [f"{colour} {thing}" for colour in "red blue green grey white".split() for thing in
          "pump valve hose seal belt gauge filter motor".split()]  # fmt: skip


@pytest.fixture
def policies(add_documents):
    return add_documents({"v1.md": POLICY.format(30), "v2.md": POLICY.format(45)})


@pytest.fixture
def catalogues(add_documents):
    def text(price):
        return "\n\n".join(f"The {thing} costs ${price + n}." for n, thing in enumerate(THINGS))

    add_documents({"a.txt": text(100), "b.txt": text(500)})


def test_the_answer_gives_the_values_and_cites_both_sides(ask, server, policies, runtime):
    turn = ask("Compare v1.md and v2.md", job="compare")
    assert turn.ending.answer == (
        "1 difference from v1.md to v2.md: 1 changed.\n\n- **2 Claims:** was 30 days, now 45 days, "
        "in “Submit each claim within 45 days of your return.” [1][2]."
    )
    assert turn.ending.rounds == 0
    assert [(c.valid, turn.source(c.number).path) for c in turn.ending.citations] == [
        (True, str(policies / "v1.md")),
        (True, str(policies / "v2.md")),
    ]
    [claim] = turn.claims
    assert (claim.verdict, claim.method, claim.numbers) == ("supported", "code", [1, 2])
    [stored] = runtime.sessions.turns(turn.session)
    assert compared_in(stored.steps[0].subject)[1].path == str(policies / "v2.md")


@pytest.mark.parametrize(
    ("request_", "said"),
    [
        ("What changed from v2.md to v1.md?", "was 45 days, now 30 days"),
        ("Compare v1.md with the older v2.md", "was 45 days, now 30 days"),
        ("Compare v1.md and v2.md. v1.md is the newer.", "was 45 days, now 30 days"),
        ("How does v2.md differ from v1.md?", "was 30 days, now 45 days"),
        ("Compare the new v2.md with the old v1.md", "was 30 days, now 45 days"),
    ],
)
def test_the_user_can_say_which_is_the_old_one(ask, server, policies, request_, said):
    assert said in ask(request_, job="compare").ending.answer


@pytest.mark.parametrize(
    ("old", "new"), [("t-Q4-2023.md", "t-Q1-2024.md"), ("t-2024-final.md", "t-2025-draft.md")]
)
def test_the_earlier_year_is_the_old_one(ask, server, add_documents, old, new):
    add_documents({old: POLICY.format(30), new: POLICY.format(45)})
    assert "was 30 days, now 45" in ask(f"Compare {new} and {old}", job="compare").ending.answer


def test_an_unchanged_section_does_not_pass_for_an_unchanged_document(ask, server, policies):
    ending = ask("Compare section 1 of v1.md and v2.md", job="compare").ending
    assert ending.answer.startswith("No differences in the compared text from v1.md (1 Booking)")
    assert "1 more difference lies outside this part." in ending.answer
    assert not ending.declined


def test_a_question_about_figures_is_not_taken_for_a_section_of_that_name(
    ask, server, add_documents
):
    def text(price):
        prices = "\n\n".join(f"The {each} costs ${price + n}." for n, each in enumerate(THINGS))
        return f"# Accounts\n\n## Net sales\n\nSee below.\n\n## Prices\n\n{prices}"

    add_documents({"a.md": text(100), "b.md": text(500)})
    server.script("They rose.")
    assert ask("How do net sales in b.md compare with a.md?").ending.answer == "They rose."


def test_a_missing_section_is_named_with_those_that_there_are(ask, server, policies):
    ending = ask("Compare section 9 of v1.md and v2.md", job="compare").ending
    assert 'Neither document has a section "section 9"' in ending.answer + ending.error
    assert "2 Claims" in ending.answer + ending.error


def test_a_long_list_says_how_much_it_shows_and_puts_the_focus_first(ask, server, catalogues):
    answer = ask("What changes to motors from a.txt to b.txt?", job="compare").ending.answer
    assert "Listed here: 30 of 40 differences." in answer
    first, others = answer.split("The others:")
    assert (first.count("motor costs"), others.count("\n- ")) == (5, 25)


def test_a_focus_in_other_words_is_found_by_meaning(
    ask, server, cli, embedder_folder, add_documents
):
    cli("embedder", "install", embedder_folder)
    text = "".join(f"# {thing}\n\nThe {thing} costs ${{0}}.\n\n" for thing in THINGS[:12])
    text += "# Canteen\n\nSoup and bread are served at {1}."
    add_documents({"a.md": text.format(5, "noon"), "b.md": text.format(6, "dusk")})
    cli("refresh")
    turn = ask("What changes to lunch from a.md to b.md?", job="compare")
    assert turn.ending.answer.split("nearest to it in meaning:\n\n")[1].startswith("- **Canteen:")
    assert len(turn.claims) == 13
    assert not server.requests


def test_unrelated_documents_are_a_question_over_passages_of_both(ask, server):
    server.script("One is about a pump [1], and one about soup [2].")
    turn = ask("Compare pump.md and canteen.md", job="compare")
    assert "share little text" in turn.notices[0].text
    sent = json.dumps(server.requests[0])
    assert "Soup is served" in sent
    assert "7.5 bar" in sent


def test_a_request_that_names_no_documents_is_a_question(ask, server):
    server.script("It opens at 7.5 bar [1].")
    assert ask("Compare the relief valve with the bearings").ending.rounds == 1


def test_the_sites_rules_on_output_hold(ask, server, catalogues, runtime):
    runtime.config.set("guardrails.max_output_chars", 900)
    answer = ask("Compare a.txt and b.txt", job="compare").ending.answer
    assert len(answer) <= 900
    assert f"Listed here: {answer.count('costs')} of 40" in answer
    runtime.config.set("guardrails.output_patterns", {"prices": "costs"})
    ending = ask("Compare a.txt and b.txt", job="compare").ending
    assert (ending.answer, "prices" in ending.error) == ("", True)


def test_a_saved_comparison_keeps_its_verdicts(ask, server, policies, runtime):
    notes = runtime.workspace.notes
    name = notes.save_answer(ask("Compare v1.md and v2.md", job="compare"), "Changes")
    [listed] = [claim for claim in notes.check(name).claims if claim.numbers == [1, 2]]
    assert (listed.verdict, listed.method) == ("supported", "code")
    assert not any(claim.verdict == "contradicted" for claim in notes.get(name).claims)


def test_the_tool_takes_a_section_and_names_each_file(runtime, policies):
    arguments = {"old": "v1.md", "new": "v2.md"}
    step = call_tool(runtime, "compare_documents", arguments | {"section": "Claims"})
    assert "was 30 days, now 45 days. v1.md said:" in step.text
    assert "v2.md says:" in step.text
    assert not call_tool(runtime, "compare_documents", arguments | {"section": "1"}).passages
    assert (
        "has no pages" in call_tool(runtime, "compare_documents", arguments | {"pages": "1"}).text
    )
