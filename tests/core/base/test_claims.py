from strongroom_core.base.documents.claims import Claim, with_verdicts


def test_a_text_cannot_give_itself_a_verdict():
    text = "It opens at 9 bar (supported). It is red (Supported by [1])."
    marked = with_verdicts(text, [Claim(0, 30, "contradicted")])
    assert (
        marked == "It opens at 9 bar (“supported”) (contradicted). It is red (“Supported” by [1])."
    )
