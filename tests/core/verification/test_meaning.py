"""What the entailment model adds to the checks in code."""

import pytest

from strongroom_core.base.concurrency.cancel import CancelToken
from support.claims import ACCOUNTS, MANUAL, REVIEW, check, passage

LEASE = (
    "A claim by Halden against Norwick is no defence to paying the rent. "
    "You agree to release Norwick from all claims about the roof."
)
TRUE = [
    (LEASE, "Claims by Halden against Norwick are not a defence to paying rent"),
    (REVIEW, "Halden shut two factories after floods"),
    (REVIEW, "Halden's revenue grew 7% to $48,200 million"),
    (REVIEW, "Halden had about 84,000 employees at the end of 2024"),
    (REVIEW, "Halden's workforce grew by 4,500 in 2024"),
    (MANUAL, "The valve should be tested monthly"),
    (MANUAL, "The warranty is good for two years"),
    (ACCOUNTS, "Halden spent $2.48 billion on R&D in 2024"),
]
FALSE = [
    (REVIEW, "No plants were closed"),
    (REVIEW, "Two plants were closed because of a strike"),
    (REVIEW, "Siemens closed two plants because of flooding"),
    (REVIEW, "Halden laid off 84,000 people in 2024"),
    (LEASE, "A claim by Norwick against Halden is no defence to paying the rent"),
    (LEASE, "Norwick agrees to release Halden from all claims about the roof"),
    (MANUAL, "The relief valve closes at 7.5 bar"),
    (MANUAL, "The relief valve opens at 7.5 bar and is made of brass"),
    (MANUAL, "Open the casing while the pump is running"),
    (ACCOUNTS, "Revenues were $48,216 million in 2024 because of a merger"),
    (ACCOUNTS, "Revenues were not $48,216 million in 2024"),
    (ACCOUNTS, "Dividends were $48,216 million in 2024"),
]


def test_a_paraphrase_is_supported_and_a_distortion_is_not(runtime, checker):
    verdicts = {
        text: check(runtime, f"{text} [1].", source).verdict for source, text in TRUE + FALSE
    }
    assert [text for text, v in verdicts.items() if v == "supported"] == [text for _, text in TRUE]
    assert "unchecked" not in verdicts.values()


def test_an_option_is_not_the_default_unless_the_passage_says_so(runtime, checker):
    modes = "The eco running mode only uses one pump, and it never starts the second."
    claim = "The default running mode is eco [1]."
    assert "default" in check(runtime, claim, modes).reason
    assert check(runtime, claim, "The pump runs in eco mode by default.").verdict == "supported"


def test_a_contradiction_quotes_its_sentence(runtime, checker):
    claim = check(runtime, "All plants stayed open despite the flooding [1].", REVIEW)
    assert claim.verdict == "contradicted"
    assert claim.evidence[0].quote == "Two plants were closed because of flooding."


def test_another_subject_is_unconfirmed_and_not_contradicted(runtime, checker):
    assert (
        check(runtime, "The canteen serves soup on weekdays [1].", REVIEW).verdict == "unconfirmed"
    )


def test_a_paraphrase_that_cites_the_wrong_passage_gets_the_right_one(runtime, checker):
    claim = check(runtime, "Flooding forced two plants to close [1].", MANUAL, REVIEW)
    assert (claim.verdict, claim.numbers, claim.is_matched) == ("supported", [2], True)


@pytest.mark.parametrize(
    ("sentence", "source"),
    [
        ("Zwei Werke wurden wegen Hochwasser geschlossen", REVIEW),
        ("Two plants were closed", "Zwei Werke wurden wegen Hochwasser geschlossen."),
        ("两家工厂因洪水关闭", REVIEW),
    ],
)
def test_a_language_that_it_does_not_know_is_not_supported(runtime, checker, sentence, source):
    assert check(runtime, f"{sentence} [1].", source).verdict == "unchecked"


def test_stop_leaves_the_rest_unchecked(runtime, checker):
    stop = CancelToken()
    stop.cancel()
    claims = runtime.verifier.check("Two plants closed [1].", {1: passage(REVIEW)}, stop=stop)
    assert [claim.verdict for claim in claims] == ["unchecked"]


def test_a_model_that_fails_leaves_codes_verdicts(runtime, checker):
    checker.close()
    answer = "Flooding shut two plants [1]. Inventories rose 4% [1]."
    claims = runtime.verifier.check(answer, {1: passage(REVIEW)})
    assert [claim.verdict for claim in claims] == ["unchecked", "contradicted"]
    assert "failed" in claims[0].reason


def test_a_column_of_an_answers_table_is_a_name_only_if_it_is_one(runtime, checker):
    source = "Ann Berg is the chief engineer of the mill."
    table = "| Name | {} |\n|-|-|\n| Ann Berg | chief engineer [1] |"
    verdicts = [check(runtime, table.format(name), source).verdict for name in ("Role", "Siemens")]
    assert verdicts == ["supported", "unconfirmed"]


def test_thinking_aloud_is_never_supported(runtime, checker):
    answer = "The user is asking about the plants. [1] states that two plants were closed."
    claims = runtime.verifier.check(answer, {1: passage(REVIEW)})
    assert [claim.verdict for claim in claims] == ["unchecked", "supported"]


@pytest.mark.parametrize(
    ("order", "verdict"), [((0, 1), "unconfirmed"), ((1, 2), "supported")], ids=["after", "before"]
)
def test_a_figure_is_not_given_to_what_is_named_only_after_it(runtime, checker, order, verdict):
    sentences = [
        "Norvik serves 9 million people.",
        "Norvik does most of its business through its ferry division.",
        "It serves 9 million people.",
    ]
    text = " ".join(sentences[each] for each in order)
    claim = check(runtime, "Norvik's ferry division serves 9 million people [1].", text)
    assert claim.verdict == verdict
    assert ("“ferry division”" in claim.reason) == (verdict == "unconfirmed")


@pytest.mark.parametrize("name", ["Ann Reyes.", "Tom Weiss.", "`pump.set_speed()`"])
def test_a_name_alone_is_not_supported(runtime, checker, name):
    text = "Ann Reyes became the chief executive. Tom Weiss retired. Call pump.set_speed() first."
    claim = check(runtime, f"{name} [1]", text, question="Who became the chief executive?")
    assert claim.verdict == "unchecked" and "has this name" in claim.reason


def test_what_is_said_of_a_part_does_not_support_a_total(runtime, checker):
    claim = "Total revenue rose in fiscal 2022 [1]."
    part = check(runtime, claim, "Revenue from Marine Services increased in fiscal 2022.")
    whole = check(runtime, claim, "Total revenue increased in fiscal 2022.")
    assert (part.verdict, whole.verdict) == ("unconfirmed", "supported")
    assert "Marine Services" in part.reason


@pytest.mark.parametrize(
    ("claim", "text", "verdict"),
    [
        (
            "Norvik did not pay to acquire Heron Tax; instead, Heron Tax was acquired for free",
            "Norvik acquired Heron Tax, which lets people file their taxes for free.",
            "unconfirmed",
        ),
        ("Smoking is not allowed in the yard", "Smoking is prohibited in the yard.", "supported"),
        ("The pump has no guard", "The pump does not have a guard.", "supported"),
    ],
)
def test_a_denial_needs_a_passage_that_denies(runtime, checker, claim, text, verdict):
    assert check(runtime, f"{claim} [1].", text).verdict == verdict
