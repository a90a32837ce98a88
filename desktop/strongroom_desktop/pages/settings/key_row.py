"""The key for an endpoint, and the consent to send it unencrypted. The key is never shown."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QLineEdit

from strongroom_core.base import (
    KeyKind,
    StrongroomError,
    host_of,
    is_exposed,
    lacks_consent,
    origin,
)
from strongroom_core.runtime import Runtime
from strongroom_desktop.pages.settings.rows import FormRow, SettingChanges, SettingRow
from strongroom_desktop.widgets.buttons import Button
from strongroom_desktop.widgets.dialogs import confirm
from strongroom_desktop.widgets.fields import LineField
from strongroom_desktop.widgets.labels import Label
from strongroom_desktop.widgets.layout import column, panel, row
from strongroom_desktop.widgets.panels import InlineNotice
from strongroom_desktop.widgets.theme import TIGHT

_CONSENTS = "model.plain_http_origins"


@dataclass(frozen=True)
class _Facts:
    url: str = ""
    held: str = ""
    keyring_problem: str = ""
    exposed: bool = False
    needs_consent: bool = False
    may_consent: bool = False
    personal_matters: bool = False


class KeyRow(FormRow):
    def __init__(
        self,
        changes: SettingChanges,
        title: str,
        endpoint: SettingRow,
        noun: str = "key",
        hint: str = "If the server needs one.",
    ) -> None:
        super().__init__()
        self._noun = noun
        self._changes, self._endpoint = changes, endpoint
        self._shell, self._runtime = changes.shell, changes.shell.runtime
        self._field = LineField(title)
        self._field.setEchoMode(QLineEdit.EchoMode.Password)
        self._field.editingFinished.connect(self.finish)
        self._personal = QCheckBox("The key that I enter is my own")
        # A click on it must not take the cursor from the field, which would store the key.
        self._personal.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._personal.hide()
        self._held = Label(look="small", wrap=True)
        self._remove = Button("Remove", lambda: changes.apply(self._clear, self), "status")
        self._remove.setAccessibleName(f"Remove {title}")
        state = panel(row((self._held, 1), self._remove, gap=TIGHT))
        state.setMinimumHeight(self._remove.sizeHint().height())
        control = panel(column(self._personal, self._field, gap=TIGHT))
        control.setFocusProxy(self._field)
        description = f"{hint} It is kept in this computer's keyring."
        self.arrange(title, description, control, state)
        self._notice = InlineNotice()
        self.body.addWidget(self._notice)
        self._remove.hide()

    def finish(self) -> None:
        if secret := self._field.text():
            kind: KeyKind = "personal" if self._personal.isChecked() else "site"
            self._changes.apply(lambda: self._store(secret, kind), self)

    def refresh(self) -> None:
        """Reloads the key's state in its own task, so that a slow keyring holds up nothing else."""
        self._shell.run(self._load(), owner=self, key="load")

    async def _load(self) -> None:
        facts = await self._shell.call(_facts, self._runtime, self._endpoint.key)
        self._field.setPlaceholderText("Paste another to replace it" if facts.held else "")
        self._held.setText(facts.held or f"No {self._noun}")
        self._remove.setVisible(bool(facts.held))
        self._personal.setVisible(facts.personal_matters)
        self._personal.setChecked(self._personal.isChecked() and facts.personal_matters)
        self._warn(facts)

    def _warn(self, facts: _Facts) -> None:
        host = host_of(facts.url)
        if facts.needs_consent:
            text = f"The key is not sent to {host}, because it would cross the network unencrypted."
            allow = ("Allow…", lambda: self._changes.apply(self._consent, self))
            advice = " Use an https address" + (", or allow it." if facts.may_consent else ".")
            self._notice.say(text + advice, "warning", allow if facts.may_consent else None)
            return
        exposed = f"Not encrypted: what is sent to {host} crosses the network as plain text."
        sentences = (exposed if facts.exposed else "", facts.keyring_problem)
        self._notice.say(" ".join(filter(None, sentences)), "warning")

    async def _store(self, secret: str, kind: KeyKind) -> None:
        if self._endpoint.error.text():
            # It would be filed under the earlier endpoint, and sent there.
            raise StrongroomError(f"Correct the address first. The {self._noun} was not stored.")
        # Leaving the field and pressing a button can both enter the same text.
        if self._field.text() == secret:
            await self._shell.call(lambda: self._runtime.keys.set(self._url(), secret, kind))
            self._field.clear()

    async def _clear(self) -> None:
        await self._shell.call(lambda: self._runtime.keys.clear(self._url()))

    async def _consent(self) -> None:
        url = await self._shell.call(self._url)
        text = (
            f"Anyone who can watch the network between this computer and {host_of(url)} could "
            "read the key and use it. Allow this only on a network that you trust."
        )
        if await confirm(self, "Send the key unencrypted?", text, "Send it anyway", danger=True):
            config = self._runtime.config
            await self._shell.call(
                lambda: config.set(_CONSENTS, [*config.get(_CONSENTS).value, origin(url)])
            )

    def _url(self) -> str:
        return str(self._runtime.config.get(self._endpoint.key).value)


def _facts(runtime: Runtime, setting: str) -> _Facts:
    config = runtime.config
    url, settings = config.get(setting).value, config.current
    if not url:
        return _Facts()
    key, keyring = runtime.keys.get(url, may_prompt=False), runtime.keys.check()
    held = ""
    if key:
        place = "Held until you quit" if key.location == "memory" else "Stored in the keyring"
        held = f"{place}, as your own" if key.kind == "personal" else place
    # A missing keyring is no trouble to someone who has entered no key.
    is_problem = not keyring.ok and (key or keyring.state not in ("missing", "empty"))
    problem = keyring.message if is_problem else ""
    if setting == "model.proxy":
        return _Facts(url, held, problem)
    is_limited = runtime.allowance.statement() or settings.allowance.daily.model_fields_set
    return _Facts(
        url,
        held,
        problem,
        is_exposed(url, settings.model),
        needs_consent=key is not None and lacks_consent(url, settings.model),
        may_consent=not config.get(_CONSENTS).locked,
        personal_matters=settings.keys.personal and bool(is_limited),
    )
