import pytest

from strongroom_core.base.text.stems import stem


@pytest.mark.parametrize("word", ["10-k", "r&d", "-", ""])
def test_what_is_not_one_word_is_its_own_stem(word):
    assert stem(word) == word
