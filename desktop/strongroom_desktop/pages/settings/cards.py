"""A group of settings under its heading, and the three groups that hold more than settings."""

from collections.abc import Collection, Mapping
from functools import partial

from PySide6.QtWidgets import QWidget

from strongroom_core.base import ResolvedValue
from strongroom_desktop.pages.settings.editors import LineEditor
from strongroom_desktop.pages.settings.groups import Group
from strongroom_desktop.pages.settings.key_row import KeyRow
from strongroom_desktop.pages.settings.rows import SettingChanges, SettingRow
from strongroom_desktop.shared.embedding_status import EmbeddingStatus
from strongroom_desktop.widgets.buttons import Button, Choice, IconButton, pop_up
from strongroom_desktop.widgets.checks import check_lines
from strongroom_desktop.widgets.labels import Label
from strongroom_desktop.widgets.layout import STRETCH, clear, column, panel, row, rule
from strongroom_desktop.widgets.panels import Card, InlineNotice
from strongroom_desktop.widgets.theme import GAP, TIGHT, WIDE


class GroupCard(QWidget):
    """A group of settings. Subclasses `add` what is not a setting, such as a key or a button."""

    def __init__(self, changes: SettingChanges, group: Group) -> None:
        super().__init__()
        self.changes, self.shell, self.runtime = changes, changes.shell, changes.shell.runtime
        self.rows = {each.key: SettingRow(changes, each) for each in group.settings}
        self._card = Card(gap=10)
        self._rules: dict[QWidget, QWidget] = {}
        self.setLayout(column(Label(group.title, "heading"), self._card, gap=GAP))
        self.fill()

    def fill(self) -> None:
        self.add(*self.rows.values())

    def add(self, *parts: QWidget) -> None:
        for part in parts:
            self._rules[part] = rule()
            self._card.body.addWidget(self._rules[part])
            self._card.body.addWidget(part)

    def show_values(self, values: Mapping[str, ResolvedValue], wanted: Collection[str]) -> None:
        for key, setting in self.rows.items():
            setting.show_value(values[key])
            setting.setVisible(key in wanted)
        self.update_parts(values, wanted)
        shown = [part for part in self._rules if not part.isHidden()]
        for part, line in self._rules.items():
            line.setVisible(part in shown[1:])

    def update_parts(self, values: Mapping[str, ResolvedValue], wanted: Collection[str]) -> None:
        """Brings what a subclass added up to date."""


class ServerCard(GroupCard):
    def fill(self) -> None:
        self._tested: object = None
        endpoint, model = self.rows["model.endpoint"], self.rows["model.name"]
        self._key = KeyRow(self.changes, "Key", endpoint)
        self._test = Button("Test connection", self._start_test, "primary")
        self._progress = Label(look="muted")
        self._off = InlineNotice()
        self._checks = column(margin=(0, TIGHT, 0, 0))
        if isinstance(model.editor, LineEditor):
            self._offer_models(model.editor)
        testing = column(
            self._off, row(self._test, self._progress, STRETCH, gap=WIDE), self._checks
        )
        self.add(endpoint, self._key, model, panel(testing))

    def update_parts(self, values: Mapping[str, ResolvedValue], wanted: Collection[str]) -> None:
        self._key.refresh()
        ai = values["ai.enabled"]
        turn_on = None if ai.locked else ("Turn it on", self._turn_on)
        off = "AI is off" + (", by your administrator's policy." if ai.locked else ".")
        self._off.say("" if ai.value else off, "info", turn_on)
        self._test.setEnabled(ai.value)
        current = [values[key].value for key in self.rows]
        if self._tested not in (None, current):
            clear(self._checks)

    def _turn_on(self) -> None:
        self.shell.run(self.shell.call(lambda: self.runtime.config.set("ai.enabled", True)))

    async def _entered(self) -> bool:
        """Applies what is typed. A click on a button leaves the cursor in its field, unapplied."""
        for setting in self.rows.values():
            setting.editor.finish()
        self._key.finish()
        await self.changes.applied()
        return not any(each.error.text() for each in (*self.rows.values(), self._key))

    def _start_test(self) -> None:
        self.shell.run(self._run_test(), owner=self, key="test")

    async def _run_test(self) -> None:
        clear(self._checks)
        if not await self._entered():
            return
        self._progress.setText("Testing… A model that has to load first can take a minute.")
        try:
            model = await self.shell.call(lambda: self.runtime.model)
            self._tested = await self.shell.call(
                lambda: [self.runtime.config.get(key).value for key in self.rows]
            )
            self._checks.addLayout(check_lines(await model.test_connection(), "warning"))
        finally:
            self._progress.clear()

    def _offer_models(self, line: LineEditor) -> None:
        error = self.rows["model.name"].error

        async def offer() -> None:
            error.say("")
            if not await self._entered():
                return
            model = await self.shell.call(lambda: self.runtime.model)
            names = await model.list_models()
            choices = [Choice(name, partial(line.enter, name)) for name in names]
            nothing = Choice("The server lists no models", lambda: None, enabled=False)
            pop_up(self, line.mapToGlobal(line.rect().bottomLeft()), choices or [nothing])

        line.add_button(
            IconButton(
                "down",
                "Choose from the server's models",
                lambda: self.shell.run(offer(), owner=self, key="models", on_error=error.say),
            )
        )


_PROVIDER = "embedding.provider"


class EmbeddingCard(GroupCard):
    def fill(self) -> None:
        provider, endpoint, *others = self.rows.values()
        self._key = KeyRow(self.changes, "Embeddings key", endpoint)
        self._builtin = EmbeddingStatus(self.shell)
        self.add(provider, self._builtin, endpoint, self._key, *others)

    def update_parts(self, values: Mapping[str, ResolvedValue], wanted: Collection[str]) -> None:
        provider = values[_PROVIDER].value
        is_searched = len(wanted) < len(self.rows)
        for key, setting in self.rows.items():
            if key != _PROVIDER and provider != "endpoint" and not is_searched:
                setting.hide()
        self._builtin.setVisible(provider in ("builtin", "multilingual") and _PROVIDER in wanted)
        self._key.setVisible(provider == "endpoint" and "embedding.endpoint" in wanted)
        if provider == "endpoint":
            self._key.refresh()


class ProxyCard(GroupCard):
    def fill(self) -> None:
        proxy, *others = self.rows.values()
        self._password = KeyRow(self.changes, "Proxy password", proxy, "password")
        self.add(proxy, self._password, *others)

    def update_parts(self, values: Mapping[str, ResolvedValue], wanted: Collection[str]) -> None:
        has_user = "@" in values["model.proxy"].value
        self._password.setVisible(has_user and "model.proxy" in wanted)
        if has_user:
            self._password.refresh()


class SiteCard(GroupCard):
    def fill(self) -> None:
        address, *others = self.rows.values()
        hint = "Your own, as name:password, or a token."
        self._login = KeyRow(self.changes, "Site login", address, "login", hint)
        self.add(address, self._login, *others)

    def update_parts(self, values: Mapping[str, ResolvedValue], wanted: Collection[str]) -> None:
        is_set = bool(values["site.url"].value)
        self._login.setVisible(is_set and "site.url" in wanted)
        if is_set:
            self._login.refresh()
