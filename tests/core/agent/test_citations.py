from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from strongroom_core.agent.citations import cited
from strongroom_core.agent.tools.result import OutputLimit, PassageRegistry, ToolOutput
from strongroom_core.base.documents.passage import Passage

TEXTS = [
    "The relief valve opens at 7.5 bar. Test it every\nmonth, and don’t skip the seal.",
    "Grease the bearings after 2,000 hours of running.",
]


def check(answer, texts=TEXTS):
    passages = {n: Passage(f"/{n}", "Pump", "", None, t, 0, 0, "") for n, t in enumerate(texts, 1)}
    return cited(answer, passages)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("It opens at 7.5 bar [1].", [(1, True)]),
        ("It opens [7].", [(7, False)]),
        ("Both [1, 2] and [1][3].", [(1, True), (2, True), (1, True), (3, False)]),
        ("All [1-3].", [(1, True), (2, True), (3, False)]),
        ("See 【2】 and [Source 1].", [(2, True), (1, True)]),
        ("Use `items[5]` as in [2024] law [1].", [(1, True)]),
        ('It says "test it every month" [1].', [(1, True)]),
        ('It says "Test it every month, and don\'t skip the seal." [1]', [(1, True)]),
        ("It says “The relief valve … every month” [1].", [(1, True)]),
        ('It says "opens at 9 bar" [1].', [(1, False)]),
        ('It says "opens at 7" [1].', [(1, False)]),
        ('It says "opens at -7.5 bar" [1].', [(1, False)]),
        ("It says 'opens at nine bar' [1].", [(1, False)]),
        ('It says "test it every month" [2].', [(2, False)]),
        ('It says "Open it. Then close it." [1] Grease it [2].', [(1, False), (2, True)]),
        ('"Test it every month" [1]; "Grease the bearings" [2].', [(1, True), (2, True)]),
        ("The manual [1] says:\n\n> Never test the valve.", [(1, False)]),
        ("> Grease the bearings after 2,000 hours\n\n[2]", [(2, True)]),
        ("The pump's valve and the users' seal [1].", [(1, True)]),
    ],
)
def test_citations_are_checked_against_what_was_given(answer, expected):
    assert [(each.number, each.valid) for each in check(answer)] == expected


@given(
    st.lists(st.sampled_from([*"[]12-. \n\"“”`>'a!。", "[1]", "```", "Valve", "٣"])).map("".join)
)
def test_any_answer_can_be_checked(answer):
    for each in check(answer):
        assert answer[each.start] + answer[each.end - 1] == "[]"


@pytest.mark.parametrize(
    ("source", "quotation", "is_valid"),
    [
        ("Pump\t112\t184", "Pump 112 184", True),
        ("Pump\t(4,935)", "Pump 4,935", True),
        ("La pompe coûte 1 200 euros.", "coûte 1 200 euros", True),
        ("La pompe coûte 1 200 euros.", "La pompe coûte 1", False),
        ("The pump costs 1.2 million euros.", "costs 1.2 million", True),
        ("The pump costs -40 euros.", "costs 40 euros", False),
        ("See clause 4.2.1.", "clause 4.2.3", False),
    ],
)
def test_a_quotation_keeps_the_value_of_its_figures(source, quotation, is_valid):
    (citation,) = check(f'It says "{quotation}" [1].', [source])
    assert citation.valid is is_valid


def test_threads_never_get_one_number_for_two_passages():
    registry, limit = PassageRegistry({}), OutputLimit(10**6, 10**6)

    def number(path):
        passages = [Passage(str(path), "", "", None, "word " * 200, n, n, "") for n in range(50)]
        return [item.number for item in registry.number(ToolOutput(*passages), limit)]

    with ThreadPoolExecutor(8) as pool:
        numbers = [each for batch in pool.map(number, range(16)) for each in batch]
    assert sorted(numbers) == list(range(1, 801))
