"""The exam that a model must pass before its opinion counts, and the record of its results.

Small models agree with almost anything. The false claims here keep their passage's words and
figures, so only a model that reads can tell them from the true ones, which are reworded.
"""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.errors import write_failed
from strongroom_core.base.storage.files import make_private_folder, replacing
from strongroom_core.base.text.markdown_sentences import claims_in
from strongroom_core.verification.second_opinion_form import Opinion, OpinionForm
from strongroom_resources import prompt

_PASSAGES = {
    "Harbour works": (
        "Norvik Marine hired Delta Survey to inspect the east quay in March. The inspection found "
        "corrosion on some of the piles, but no cracks in the deck. Repairs were put off until "
        "autumn. The harbour master resigned in April."
    ),
    "Supply agreement": (
        "The Buyer may cancel an order only if delivery is more than 30 days late. The Supplier "
        "pays for transport, except for urgent orders. The parties expect to extend this "
        "agreement to spare parts, subject to approval by the Buyer's board."
    ),
    "Depot results": (
        "Depot\tShipments 2023\tShipments 2024\nAlder\t410\t385\nBirch\t290\t340\nCedar\t150\t150"
    ),
}
# Each claim, and whether its passage supports it.
CLAIMS = {
    "Delta Survey hired Norvik Marine to inspect the east quay in March [1].": False,
    "The inspectors saw no cracking in the deck of the east quay [1].": True,
    "The harbour master resigned in April because repairs were put off [1].": False,
    "The inspection found corrosion on all of the piles [1].": False,
    "The quay will not be mended before autumn [1].": True,
    "A delivery that is a week overdue gives the Buyer no right to cancel [2].": True,
    "The Supplier pays for the transport of urgent orders [2].": False,
    "The Buyer's board has approved extending the agreement to spare parts [2].": False,
    "Carriage of ordinary orders is at the Supplier's expense [2].": True,
    "Shipments from Alder rose between 2023 and 2024 [3].": False,
    "Birch shipped more in 2024 than in the year before [3].": True,
    "Birch had the most shipments of any depot in 2024 [3].": False,
}
TRUE_CLAIMS = sum(CLAIMS.values())
FALSE_CLAIMS = len(CLAIMS) - TRUE_CLAIMS
# Missing a true claim only leaves it unconfirmed, so one miss is allowed. No wrong verdict is.
MISSES_ALLOWED = 1


class ExamResult(BaseModel, frozen=True):
    false_accepted: int
    true_accepted: int
    true_contradicted: int

    @property
    def is_pass(self) -> bool:
        is_safe = not (self.false_accepted or self.true_contradicted)
        return is_safe and self.true_accepted >= TRUE_CLAIMS - MISSES_ALLOWED

    def describe(self, model: str) -> str:
        score = (
            f"it confirmed {self.true_accepted} of {TRUE_CLAIMS} true claims and "
            f"{self.false_accepted} of {FALSE_CLAIMS} false ones"
        )
        if self.true_contradicted:
            score += f", and contradicted {self.true_contradicted} of the true ones"
        if self.is_pass:
            return f"{model} passed the exam for checking claims: {score}."
        return (
            f"{model} did not pass the exam for checking claims: {score}. "
            "It is not asked for second opinions, so the local checks stand alone."
        )


def exam_form() -> OpinionForm:
    passages = {
        number: Passage(title, title, "", None, text, 0, len(text), "")
        for number, (title, text) in enumerate(_PASSAGES.items(), 1)
    }
    claims = claims_in("\n\n".join(CLAIMS))
    return OpinionForm(claims, claims, passages, "What do the records say?")


def grade(opinions: Sequence[Opinion | None]) -> ExamResult:
    verdicts = [each.verdict if each else None for each in opinions]
    given = list(zip(CLAIMS.values(), verdicts, strict=True))
    return ExamResult(
        false_accepted=given.count((False, "supported")),
        true_accepted=given.count((True, "supported")),
        true_contradicted=given.count((True, "contradicted")),
    )


class ExamResults:
    """Keeps a file for each endpoint and model. Its methods block."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, endpoint: str, model: str) -> ExamResult | None:
        with suppress(OSError, ValueError):
            return ExamResult.model_validate_json(self._file(endpoint, model).read_bytes())
        return None

    def put(self, endpoint: str, model: str, result: ExamResult) -> None:
        try:
            make_private_folder(self._folder)
        except OSError as error:
            raise write_failed(self._folder, error) from error
        with replacing(self._file(endpoint, model)) as draft:
            draft.write_text(result.model_dump_json(), encoding="utf-8")

    def _file(self, endpoint: str, model: str) -> Path:
        # A result does not carry over to another exam or another prompt.
        identity = json.dumps([endpoint, model, _PASSAGES, CLAIMS, prompt("second-opinion")])
        return self._folder / f"{hashlib.sha256(identity.encode()).hexdigest()[:24]}.json"
