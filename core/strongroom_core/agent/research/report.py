"""Puts the report together. Code writes all but the findings, so the rest holds no claim."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from strongroom_core.agent.research.disagreements import Conflicts
from strongroom_core.agent.research.findings import Finding, Markdown
from strongroom_core.agent.research.journal import ReadingCoverage
from strongroom_core.agent.research.plan import Part, document_names
from strongroom_core.agent.research.specialists import Assignment
from strongroom_core.base.documents.passage import Passage
from strongroom_core.base.sequences import interleaved
from strongroom_core.base.text.wording import counted
from strongroom_core.work.workspace.exports.report import escape

_MOST_LISTED, _MOST_DISAGREEMENTS, _MOST_LEADING = 30, 20, 3
NOTHING_STANDS = "Nothing was found that passed the checks."
NO_SUMMARY = "No summary by the model passed the checks. These are the first findings:"
NOT_CONFIRMED = "The checks could not confirm these, so read the passage before you use one:"


@dataclass
class ReportSection:
    """What came of one part. `opening` is the writer's answer to it, if it was asked for one."""

    part: Part
    readings: list[Assignment]
    opening: list[Finding] = field(default_factory=list)

    @property
    def findings(self) -> dict[str, list[Finding]]:
        """By document, each wording once."""
        found: dict[str, dict[str, Finding]] = {}
        for reading in self.readings:
            for finding in reading.findings:
                found.setdefault(reading.path, {}).setdefault(finding.text.casefold(), finding)
        return {path: list(each.values()) for path, each in found.items()}

    @property
    def leading(self) -> list[Finding]:
        """Each document's first finding that no check doubts."""
        return interleaved([f for f in each if f.stands][:1] for each in self.findings.values())

    @property
    def standing(self) -> list[Finding]:
        """The findings that no check doubts, with each document's first before any second."""
        return interleaved([f for f in each if f.stands] for each in self.findings.values())


@dataclass
class ResearchReport:
    """`unmentioned` are names in the question that no document has."""

    sections: list[ReportSection]
    summary: list[Finding]
    conflicts: Conflicts
    unmentioned: list[str]
    coverage: ReadingCoverage
    sources: Mapping[int, Passage]

    def __post_init__(self) -> None:
        self._readings = [each for section in self.sections for each in section.readings]
        paths = [
            *(each.path for each in self._readings),
            *self.coverage.unread,
            *self.coverage.unreadable,
        ]
        self._names = document_names(paths)

    def markdown(self) -> Markdown:
        text = Markdown()
        self._summary(text)
        for section in self.sections:
            self._section(text, section)
        self._disagreements(text)
        text.block("## What was not found")
        if gaps := list(self._gaps()):
            text.items(gaps)
            text.block("This speaks only of the passages that were read. The rest may hold it.")
        else:
            text.block("Each part had a finding in each of its documents, but may be incomplete.")
        text.block("## What was and was not read")
        self._coverage(text)
        return text

    def _summary(self, text: Markdown) -> None:
        text.block("## Summary")
        standing = [each for each in self.summary if each.stands]
        cited = {number for each in standing for number in each.numbers}
        # A small model's summary stops before the last parts.
        firsts = [
            finding
            for section in self.sections
            if not any(cited.intersection(each.numbers) for each in section.standing)
            for finding in section.leading[:_MOST_LEADING]
        ]
        if standing:
            text.paragraph(self._attributed(standing))
            text.paragraph(self._attributed(dict.fromkeys(firsts)))
        elif firsts:
            text.block(NO_SUMMARY)
            text.items(self._attributed(dict.fromkeys(firsts)))
        else:
            text.block(NOTHING_STANDS)
        if self.conflicts.found:
            text.block("The sources do not all agree: see “Where sources disagree”.")
        read, searched = len(self.coverage.read), counted(self.coverage.searched, "document")
        gaps = " It has gaps: see “What was not found”." if any(self._gaps()) else ""
        text.block(f"*This rests on passages from {read:,} of {searched}.{gaps}*")

    def _section(self, text: Markdown, section: ReportSection) -> None:
        text.block(f"## {escape(section.part.question)}")
        text.paragraph(self._attributed(each for each in section.opening if each.stands))
        if not section.standing:
            text.block(NOTHING_STANDS)
        for path, findings in section.findings.items():
            standing = [each for each in findings if each.stands]
            unconfirmed = [each for each in findings if each.claim.verdict == "unconfirmed"]
            if standing or unconfirmed:
                text.block(f"### {self._name(path)}")
            text.items(standing)
            if unconfirmed:
                text.block(NOT_CONFIRMED)
                text.items(unconfirmed)

    def _disagreements(self, text: Markdown) -> None:
        text.block("## Where sources disagree")
        found, varying, unexamined = self.conflicts
        for one, other, is_in_figures in found[:_MOST_DISAGREEMENTS]:
            pair = " and ".join(self._name(self.sources[f.numbers[0]].path) for f in (one, other))
            how = (
                "give different figures for what reads as the same thing"
                if is_in_figures
                else "contradict each other, by the checker's reading"
            )
            text.block(f"{pair} {how}:")
            text.items([one, other])
        if (more := len(found) - _MOST_DISAGREEMENTS) > 0:
            text.block(f"{counted(more, 'more pair')} are not shown.")
        count = len({finding for section in self.sections for finding in section.standing})
        if count < 2:
            text.block("There were too few findings to compare.")
            return
        if varying:
            text.block(
                f"{counted(varying, 'finding')} give differing figures in much the same words. "
                "Each may speak only of its own document, so they are not paired here. If they "
                "are about one thing, the sources disagree."
            )
        if unexamined:
            text.block(f"Not compared, as there were too many: {counted(unexamined, 'pair')}.")
        text.block(
            f"{'' if found or varying else 'No disagreement was found. '}"
            f"The {count:,} findings that no check doubts were compared, where two documents speak "
            "of the same subject and period in much the same words. Nothing else was compared."
        )

    def _gaps(self) -> Iterator[str]:
        for name in self.unmentioned:
            yield f"No document that was searched mentions {escape(name)}."
        for section in self.sections:
            question, found = f"“{escape(section.part.question)}”", section.findings
            first = [each for each in section.readings if not each.search]
            if not first:
                yield f"{question} The search found no document."
            asked = [each.path for each in first if not each.problem]
            offered = dict.fromkeys(r.path for r in section.readings if not r.is_silent)
            if silent := [path for path in asked if path not in offered]:
                yield f"{question} Nothing was found in {self._listed(silent)}."
            if doubted := [p for p in offered if not any(f.stands for f in found.get(p, ()))]:
                yield f"{question} Nothing passed the checks for {self._listed(doubted)}."
            if cut := [r.path for r in section.readings if r.outcome and r.outcome.is_cut]:
                names = self._listed(list(dict.fromkeys(cut)))
                yield f"{question} The findings from {names} were cut short, so there may be more."
            failures: dict[str, list[str]] = {}
            for each in (each for each in section.readings if each.problem):
                failures.setdefault(each.problem, []).append(each.path)
            for problem, paths in failures.items():
                yield f"{question} A reading of {self._listed(paths)} failed. {escape(problem)}"

    def _coverage(self, text: Markdown) -> None:
        read, unread, unreadable = self.coverage
        searched = counted(self.coverage.searched, "document")
        text.block(f"Of {searched} searched, the model read from {len(read):,}.")
        passages: dict[str, set[Passage]] = {}
        opened = {each.path: each for each in self._readings if each.total}
        for each in (each for each in self._readings if each.passages and not each.problem):
            passages.setdefault(each.path, set()).update(each.passages)
        text.items(
            f"{self._name(path)}: {_extent(own, opened[path])}" for path, own in passages.items()
        )
        if unread:
            text.block(f"Nothing was read of {len(unread):,}: {self._listed(unread)}.")
        if unreadable:
            files = counted(len(unreadable), "file")
            text.block(f"{files} could not be opened, nor searched: {self._listed(unreadable)}.")
        found = (f for section in self.sections for each in section.findings.values() for f in each)
        written = [*self.summary, *(f for section in self.sections for f in section.opening)]
        if count := sum(each.claim.verdict == "contradicted" for each in found):
            text.block(f"Left out: {counted(count, 'finding')} that the source contradicts.")
        if count := sum(not each.stands for each in written):
            text.block(f"Left out: {counted(count, 'sentence')} of summary that a check doubted.")

    def _attributed(self, findings: Iterable[Finding]) -> list[Finding]:
        """Names the document before a sentence that does not say whom it is about."""
        subjects = {each.path: each.subject for each in self._readings}
        return [
            each
            if subjects[path].casefold() in each.text.casefold()
            else replace(each, text=f"{self._name(path)}: {each.text}")
            for each in findings
            for path in [self.sources[each.numbers[0]].path]
        ]

    def _name(self, path: str) -> str:
        return escape(self._names[path])

    def _listed(self, paths: Sequence[str]) -> str:
        more = len(paths) - _MOST_LISTED
        names = ", ".join(map(self._name, paths[:_MOST_LISTED]))
        return f"{names} and {more:,} more" if more > 0 else names


def _extent(passages: Iterable[Passage], reading: Assignment) -> str:
    read, total = list(passages), reading.total
    damage = f". Part of the file could not be read. {escape(reading.damage)}"
    if len(read) == total:
        return f"all of the text that it gave{damage}" if reading.damage else "all of it"
    pages = sorted({each.page for each in read if each.page})
    where = f", on {'pages' if pages[1:] else 'page'} {', '.join(map(str, pages))}" if pages else ""
    return f"{len(read):,} of {total:,} passages{where}{damage * bool(reading.damage)}"
