"""Made-up passages, and a short way to check a sentence against them."""

from strongroom_core.base.documents.passage import Passage

ACCOUNTS = """Consolidated Results
(Dollars in millions, except per share data)
Years ended December 31, 2024 2023 2022
Revenues $48,216 $45,090 $46,870
Cost of sales 30,112 29,400 29,950
Research and development 2,480 2,610 2,305
Operating income (loss) 5,304 (1,215) 4,020
Net loss from discontinued operations (412) (198) (75)
Diluted earnings per share $6.42 $(1.30) $4.88
Effective tax rate 21.4 % 18.9 % 23.0 %"""

QUARTERS = """Three Months Ended June 30, Six Months Ended June 30,
($ in millions) 2024 2023 2024 2023
Net sales $ 3,642 $ 3,507 $ 7,354 $ 6,927
Segment income 459 225 691 427"""

REVIEW = """Revenues for fiscal 2024 increased 7% to $48.2 billion, with gross margin expansion of
280 basis points. We ended the year with inventories down 4%, and with $9.1 billion of cash.

As of December 31, 2024 and 2023, our workforce was approximately 84,000 and 79,500. Sales of
pumps and valves rose $310 million and $95 million, respectively.
Two plants were closed because of flooding."""

MANUAL = """The relief valve opens at 7.5 bar. Test it every month, and don’t skip the seal.
Grease the bearings after 2,000 hours of running. The warranty lasts 24 months.
The service contract runs from 1 March 2024 to 28 February 2027.
Never:
- Open the casing while the pump is running.
The alarm sounds if flow < 40."""

PRICES = """Model\tPressure (bar)\tPrice (EUR)\tSite
QX-204\t7.5\t1.200,50\tLeeds
QX-310\t12\t2.450,00\tYork"""


def passage(text, name="Halden_2024_report.pdf"):
    return Passage(f"/library/{name}", "", "", None, text, 0, len(text), "")


def result(text, path=""):
    """The result of a query, as the model is given it."""
    return Passage(path, "", "", None, text, 0, 0, "")


def check(runtime, answer, *sources, **options):
    """The one claim of an answer that cites the sources by their order."""
    passages = (passage(each) if isinstance(each, str) else each for each in sources)
    [claim] = runtime.verifier.check(answer, dict(enumerate(passages, 1)), **options)
    return claim
