"""The buttons that show which job a question is, and that change it."""

from functools import partial

from PySide6.QtCore import Signal

from strongroom_core.agent import JOB_TITLES, pick_job
from strongroom_core.records import JobName, Question
from strongroom_desktop.widgets.buttons import Button, Choice
from strongroom_desktop.widgets.labels import tip
from strongroom_desktop.widgets.layout import restyle

AUTOMATIC = "Automatic"


class JobChooser(Button):
    """Chooses the next question's job. While `job` is None, it shows what the words would pick."""

    def __init__(self) -> None:
        super().__init__("", kind="chip", menu=self._choices)
        self.job: JobName | None = None
        self._typed = ""
        self._show()

    def choose(self, job: JobName | None) -> None:
        self.job = job
        self._show()

    def follow(self, typed: str) -> None:
        self._typed = typed.strip()
        self._show()

    def _show(self) -> None:
        if self.job:
            text = JOB_TITLES[self.job]
        else:
            text = f"{AUTOMATIC}: {JOB_TITLES[pick_job(self._typed)]}" if self._typed else AUTOMATIC
        self.set_text(text)
        self.setAccessibleName("Job")
        self.setAccessibleDescription(text)
        restyle(self, "active", self.job is not None)

    def _choices(self) -> list[Choice | None]:
        jobs = [Choice(t, partial(self.choose, j), j == self.job) for j, t in JOB_TITLES.items()]
        return [Choice(AUTOMATIC, partial(self.choose, None), self.job is None), None, *jobs]


class TurnJob(Button):
    """Names the job of a question that was asked. `changed` gives it as another job."""

    changed = Signal(object)

    def __init__(self, question: Question) -> None:
        super().__init__("", kind="status", menu=self._choices)
        self.setToolTip(tip("Ask this again as another job"))
        self.show_question(question)

    def show_question(self, question: Question) -> None:
        self._question = question
        title = JOB_TITLES[question.job]
        text = title if question.is_chosen else f"{AUTOMATIC}: {title}"
        self.set_text(text)
        self.setAccessibleName("Job of this question")
        self.setAccessibleDescription(text)

    def _choices(self) -> list[Choice | None]:
        now = self._question.job
        return [Choice(t, partial(self._choose, j), j == now) for j, t in JOB_TITLES.items()]

    def _choose(self, job: JobName) -> None:
        if job != self._question.job:
            self.changed.emit(Question(self._question.text, job=job, is_chosen=True))
