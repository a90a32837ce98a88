"""How often a long document's value is in what the model is shown for it. No model is asked.

The answers are model-labelled, from the statements of annual reports. A value counts as shown
only on a line with its label, or for words anywhere.
"""

import re
import sys
from collections import Counter
from functools import partial

from benchmarks.cache import folder_in, home_of, open_home
from benchmarks.table import print_table
from strongroom_core.work.extraction import plan
from strongroom_core.work.extraction.extractor import passages_about
from strongroom_core.work.extraction.fields import field_from_text
from strongroom_core.work.extraction.retrieval import PassageFinder

CONTEXTS = (8192, 64_000)
PWC, EY = "PricewaterhouseCoopers", r"Ernst\s&\sYoung"
# Revenue, net income, employees, auditor and the year's end.
ANSWERS = {
    "3M_2018": ("32,765", "5,349|5,363", "93,516", PWC, "December 31, 2018"),
    "3M_2022": ("34,229", "5,777|5,791", "92,000", PWC, "December 31, 2022"),
    "ADOBE_2016": ("5,854,430|5,854.4", "1,168,782", "15,706", "KPMG", "December 2, 2016"),
    "ADOBE_2017": ("7,301,505|7,301.5", "1,693,954", "17,973", "KPMG", "December 1, 2017"),
    "ADOBE_2022": ("17,606", "4,756", "29,239", "KPMG", "December 2, 2022"),
    "AMCOR_2023": ("14,694", "1,048|1,058", "41,000", PWC, "June 30, 2023"),
    "AMD_2015": ("3,991", "660", "9,100", EY, "December 26, 2015"),
    "AMERICANWATERWORKS_2020": ("3,777", "709", "7,000", PWC, "December 31, 2020"),
    "AMERICANWATERWORKS_2022": ("3,792", "820", "6,500", PWC, "December 31, 2022"),
    "BLOCK_2016": ("1,708,721", "171,590", "1,853", "KPMG", "December 31, 2016"),
    "BLOCK_2020": ("9,497,578", "213,105", "5,477", EY, "December 31, 2020"),
    "CORNING_2020": ("11,303", "512", "50,110", PWC, "December 31, 2020"),
    "CORNING_2022": ("14,189", "1,316|1,386", "57,500", PWC, "December 31, 2022"),
    "CVSHEALTH_2018": ("194,579", "594|596", "295,000", EY, "December 31, 2018"),
    "CVSHEALTH_2022": ("322,467", "4,149|4,165", "300,000", EY, "December 31, 2022"),
}
LABELS = ("(?:revenue|sales)[^\n]{0,40}", "net (?:income|loss|earn)[^\n]{0,70}", "", "", "")
WORDINGS = {
    "Names alone": ["revenue", "net income", "employees", "auditor", "fiscal year end"],
    "Described": [
        "revenue (number): total revenue for the year, in USD millions",
        "net income (number): net income for the year, in USD millions",
        "employees (number): how many people the company employs",
        "auditor: the firm that audited the accounts",
        "fiscal year end (date): the last day of the fiscal year",
    ],
    "Other words": [
        "turnover (number)",
        "net profit (number)",
        "headcount (number)",
        "audit firm",
        "balance sheet date (date)",
    ],
}
# Fields on which nothing was tuned. The answer is the first figure of the first row that matches.
FURTHER = {
    "total assets (number)": r"total assets",
    "operating cash flow (number)": r"net cash [a-z/() ]*operating activities",
    "diluted earnings per share (number)": r"diluted (?:net income|earnings)[a-z() ]* per [a-z ]+",
    "income tax (number): the tax charge for the year": r"provision for income taxes",
    "inventory (number)": r"(?:total )?inventories(?:, net)?",
}


def pattern_of(label, answer):
    return re.compile(rf"(?i){label}(?<![\d,.])(?:{answer.replace(' ', chr(92) + 's+')})(?!,?\d)")


def further_patterns(text):
    for line, label in FURTHER.items():
        if found := re.search(rf"(?im)^({label})[ \t$(]+(\d[\d,.]*\d)[ \t$()]+\d", text):
            yield field_from_text(line), pattern_of(rf"{label}[ \t$(]+", found[2])


def shown(text, patterns, context_tokens, finder):
    """Yields whether each field's answer is in its first look, and in either of its looks."""
    first = plan.first_look(text, list(patterns), context_tokens, finder.extracts)
    for call in first:
        for field in call.fields:
            read = {field: call.spans}
            again = plan.second_look(text, read, context_tokens, finder.extracts)
            is_there = [bool(patterns[field].search(each.text)) for each in (call, *again)]
            yield field, is_there[0], any(is_there)


def main():
    folder = folder_in("STRONGROOM_TEST_DATA") / "filings" / "pdf"
    counts = Counter()
    with open_home(home_of("filings", folder, embedded=True)) as runtime:
        for name, answers in ANSWERS.items():
            document = runtime.library.document(str(folder / f"{name}_10K.pdf"))
            finder = PassageFinder(document, partial(passages_about, runtime.search, document.path))
            patterns = list(map(pattern_of, LABELS, answers))
            assert all(each.search(document.text) for each in patterns), name
            sets = {
                wording: dict(zip(map(field_from_text, lines), patterns, strict=True))
                for wording, lines in WORDINGS.items()
            } | {"Five further fields": dict(further_patterns(document.text))}
            for wording, fields in sets.items():
                counts[wording] += len(fields)
                for tokens in CONTEXTS:
                    for field, first, either in shown(document.text, fields, tokens, finder):
                        counts.update({(wording, tokens, 1): first, (wording, tokens, 2): either})
                        if not first:
                            print(name, tokens, field.name, either, file=sys.stderr)
    looks = [(tokens, look) for tokens in CONTEXTS for look in (1, 2)]
    print_table(
        ["Fields", "Cells", *(f"{tokens:,} tokens, look {look}" for tokens, look in looks)],
        [[w, counts[w], *(counts[w, *each] for each in looks)] for w in sets],
    )
