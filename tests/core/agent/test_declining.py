import pytest
from hypothesis import given
from hypothesis import strategies as st

from strongroom_core.base.concurrency.cancel import CancelToken
from strongroom_core.base.text.declining import NOT_FOUND, SIGN, SignedAnswer, SignFilter
from strongroom_core.models.llm.messages import TextDelta
from support.model_server import chunk, events, stall

FINNISH = "En löytänyt sitä asiakirjoista."
QUESTION = "Who built pump 40?"


@pytest.mark.parametrize(
    "answer",
    [
        NOT_FOUND,
        "I’m sorry, but I couldn’t find who built pump 40. Please try other words.",
        "The passages do not mention its maker, so I cannot answer.",
        "Unfortunately, there is no information about that in the documents.",
        "Ich konnte das in den Dokumenten nicht finden.",
        "Die Dokumente enthalten keine Angaben dazu.",
        "Je n’ai pas trouvé cela dans les documents.",
        "No pude encontrar eso en los documentos.",
        "Não encontrei isso nos documentos.",
        "Non ho trovato questa informazione nei documenti.",
        "Ik kon dat niet in de documenten vinden.",
        "Nie znalazłem tego w dokumentach.",
        "Я не нашёл этого в документах.",
        "Я не знайшов цього в документах.",
        "Bunu belgelerde bulamadım.",
        "لم أجد ذلك في المستندات.",
        "मुझे यह दस्तावेज़ों में नहीं मिला।",
        "抱歉，我在文档中没有找到相关信息。",
        "文書にその情報は見つかりませんでした。",
        "문서에서 해당 정보를 찾을 수 없습니다.",
        f"{FINNISH} {SIGN}",
        f"{SIGN} {FINNISH}",
        f"{FINNISH}\n\n**{SIGN}**",
        f"{FINNISH[:-1]} {SIGN}.",
        f"The library is silent on who built it. {SIGN}",
        SIGN,
    ],
)
def test_an_answer_that_only_declines_is_declined(answer):
    read = SignedAnswer.read(answer, QUESTION)
    assert read.is_declined and read.text and SIGN not in read.text


@pytest.mark.parametrize(
    "answer",
    [
        "",
        FINNISH,
        "The crew could not find the leak.",
        "No cracks were found in the casing.",
        "Der Prüfer konnte das Leck nicht finden.",
        "There is no information sharing between the sites.",
        "Please try the reset button.",
        "I could not find who built the 12 pumps.",
        "The passages [1] do not say who built it.",
        "I could not find its maker, but it is made of bronze.",
        "It is made of bronze and I could not find its maker.",
        "Ich konnte den Hersteller nicht finden, aber sie ist aus Bronze.",
        f"The pump is made of bronze. {SIGN}",
        f"Pumppu painaa 300 kg. {SIGN}",
    ],
)
def test_a_sentence_that_states_something_stays_a_claim(answer):
    read = SignedAnswer.read(answer, QUESTION)
    assert not read.is_declined and not read.declining


def test_thinking_aloud_does_not_hide_that_an_answer_declines():
    answer = "I need to find the number. [1] Passage discusses sales. I could not find that."
    assert SignedAnswer.read(answer, QUESTION).is_declined
    assert not SignedAnswer.read("Let me see. It opens at 9 bar.", QUESTION).declining


@given(st.lists(st.sampled_from(["It opens", " ", "[1]", "[", "[NO", "\n", SIGN])), st.data())
def test_the_sign_is_never_shown_however_the_text_is_cut(parts, data):
    text, sign_filter = "".join(parts), SignFilter()
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)))))
    pieces = [text[a:b] for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True)]
    shown = "".join(map(sign_filter.feed, pieces)) + sign_filter.flush()
    assert shown.replace(" ", "") == text.replace(SIGN, "").replace(" ", "")


@pytest.mark.parametrize("rules", [{}, {"code names": "Heron"}])
def test_a_turn_declines_in_a_language_with_no_phrases(runtime, server, ask, rules):
    runtime.config.set("guardrails.output_patterns", rules)
    pieces = [chunk(content=letter) for letter in f"{FINNISH} {SIGN}"]
    server.script(events(*pieces, chunk("stop")), "Yes.")
    seen = []
    turn = ask(emit=seen.append)
    assert SIGN in server.requests[0]["messages"][0]["content"]
    assert "".join(each.text for each in seen if isinstance(each, TextDelta)).strip() == FINNISH
    (stored,) = runtime.sessions.turns(turn.session)
    assert (stored.ending.answer, stored.ending.declined, stored.claims) == (FINNISH, True, ())
    ask("Sure?", turn.session)
    assert server.requests[1]["messages"][-2]["content"] == f"{FINNISH} {SIGN}"


@pytest.mark.parametrize("declining", [NOT_FOUND, f"{FINNISH} {SIGN}", SIGN])
def test_an_answer_with_a_real_claim_is_not_declined(server, ask, declining):
    server.script(f"The relief valve opens at 7.5 bar [1]. {declining}")
    turn = ask()
    assert not turn.ending.declined and [claim.verdict for claim in turn.claims] == ["supported"]


def test_a_sign_after_a_sentence_that_a_passage_supports_is_ignored(server, ask, add_documents):
    add_documents({"pumppu.md": "Pumpun pesä on valettu pronssista."})
    server.script(f"Pumpun pesä on valettu pronssista. {SIGN}")
    turn = ask("Mistä pumpun pesä on valettu?")
    assert not turn.ending.declined and [claim.verdict for claim in turn.claims] == ["supported"]


def test_stop_leaves_no_half_of_the_sign(server, ask):
    server.script(stall("Ei [NO_AN"))
    stop = CancelToken()
    turn = ask(stop=stop, emit=lambda event: isinstance(event, TextDelta) and stop.cancel())
    assert (turn.ending.answer, turn.ending.declined) == ("Ei", False)
