from hypothesis import given
from hypothesis import strategies as st

from strongroom_core.base.text.offset_map import OffsetMap

BODY = "The relief valve opens at seven bar and closes again at five."
NOTE = "Legal wants sixty days here instead of the ninety that were offered."


def shown_words(stored, shown, words):
    start = stored.rindex(words)
    spans = OffsetMap(stored, shown).shown((start, start + len(words)))
    return [(first, shown[first:last]) for first, last in spans]


def test_words_are_found_whatever_the_spacing_labels_and_order():
    stored = f"Scope\n\n{BODY}\n\n(Comments)\n\n{NOTE}"
    broken = BODY.replace("relief ", "re\xadlief\n")
    shown = f"1.\tScope\nComment by Ann\n{NOTE}\n•\t{broken}"
    assert shown_words(stored, shown, "sixty days") == [(shown.index("sixty"), "sixty days")]
    assert [words for _, words in shown_words(stored, shown, "relief valve")] == [
        "re\xadlief\nvalve"
    ]
    assert not shown_words(stored, shown, "Comments")


def test_a_repeated_value_keeps_its_own_row_and_is_never_part_of_another():
    stored, shown = "Cash\t5\nDebt\t15\nTax\t5", "Cash\n$ 5\nDebt\n$ 15\nTax\n$ 5"
    assert shown_words(stored, shown, "5") == [(len(shown) - 1, "5")]
    assert not shown_words("Tax 5", "Tax 2015", "5")


def test_a_selection_over_moved_text_is_one_stretch_of_the_stored_text():
    filler = " ".join(f"word{number}" for number in range(200))
    stored, shown = f"{BODY}\n{filler}\n{NOTE}", f"{BODY}\n{NOTE}\n{filler}"
    span = OffsetMap(stored, shown).stored((len(BODY) - 5, len(BODY) + 1 + len(NOTE)))
    assert stored[slice(*span)] == NOTE


WORDS = st.lists(
    st.sampled_from(["ab", "a", "5", "15", "水", "😀", " ", "\n", "\t", BODY]), max_size=25
)


@given(stored=WORDS.map("".join), shown=WORDS.map("".join))
def test_a_character_is_only_ever_matched_to_the_same_character(stored, shown):
    offsets = OffsetMap(stored, shown)
    for at, character in enumerate(stored):
        assert {shown[a:b] for a, b in offsets.shown((at, at + 1))} <= {character}
        assert 0 <= offsets.shown_offset(at) <= len(shown)


def test_a_line_that_is_not_shown_is_not_marked_on_a_stray_sign():
    body = "Pump.prime(litres) fills the casing before the motor is started.\n" + "".join(
        f"Valve {n} is opened by hand, and then closed again slowly.\n" for n in range(9)
    )
    step = "Open the vent at the top of the casing first."
    offsets = OffsetMap(f"Pump.prime\n{body}{step}", f"{body}1. {step}")
    assert offsets.shown((0, len("Pump.prime"))) == []
