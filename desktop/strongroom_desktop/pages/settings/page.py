"""Every setting, in tabs or as the results of a search. A change applies as it is made."""

import asyncio

from PySide6.QtWidgets import QTabBar

from strongroom_core.base import ResolvedValue, declarations
from strongroom_desktop.pages.settings.cards import (
    EmbeddingCard,
    GroupCard,
    ProxyCard,
    ServerCard,
    SiteCard,
)
from strongroom_desktop.pages.settings.groups import (
    EMBEDDING,
    PROXY,
    SERVER,
    SITE,
    TABS,
    Group,
    groups,
)
from strongroom_desktop.pages.settings.rows import SettingChanges
from strongroom_desktop.shared.navigation import SettingTarget
from strongroom_desktop.shared.page import Page
from strongroom_desktop.shared.shell import Shell
from strongroom_desktop.widgets.fields import SearchField
from strongroom_desktop.widgets.layout import STRETCH, column, panel, row, rule, scrolling
from strongroom_desktop.widgets.panels import EmptyState, InlineNotice, PageHeader
from strongroom_desktop.widgets.theme import MARGIN, WIDE

_CARDS: dict[str, type[GroupCard]] = {
    SERVER: ServerCard,
    EMBEDDING: EmbeddingCard,
    PROXY: ProxyCard,
    SITE: SiteCard,
}
_FORM_WIDTH = 860


class SettingsPage(Page):
    topics = ("settings",)

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._changes = SettingChanges(shell)
        self._groups = groups()
        # Built when first shown: all of them at once would hold up the window.
        self._cards: dict[int, GroupCard] = {}
        self._target = ""
        self._search = SearchField("Find a setting")
        self._search.setFixedWidth(260)
        self._search.textChanged.connect(self._on_view_changed)
        self._tabs = QTabBar()
        self._tabs.setAccessibleName("Groups of settings")
        self._tabs.setExpanding(False)
        for tab in TABS:
            self._tabs.addTab(tab)
        self._tabs.currentChanged.connect(self._on_view_changed)
        # Or else the cursor, left in a field that is about to go, would jump out of the page.
        self._tabs.tabBarClicked.connect(lambda: self._tabs.setFocus())
        self._problem = InlineNotice()
        self._nothing = EmptyState("search", "No setting matches", "Try another word.")
        self._nothing.hide()
        self._stack = column(gap=MARGIN)
        form = panel(column(self._problem, self._nothing, self._stack, STRETCH, gap=WIDE))
        form.setMaximumWidth(_FORM_WIDTH)
        self._scroller = scrolling(row((form, 1000), STRETCH, gap=0, margin=(MARGIN, WIDE)))
        header = PageHeader("Settings", "Changes apply at once.", self._search)
        top = column(header, column(self._tabs, rule(), gap=0), margin=(MARGIN, MARGIN, MARGIN, 0))
        self.setLayout(column(top, (self._scroller, 1), gap=0))

    def focus(self) -> None:
        self._search.setFocus()

    def reveal(self, target: SettingTarget) -> None:
        self._target = target.key
        self._search.clear()
        for group in self._groups:
            if any(each.key == self._target for each in group.settings):
                self._tabs.setCurrentIndex(TABS.index(group.tab))
        self.reload()

    async def load(self) -> None:
        values, problem = await self.shell.call(self._read)
        self._problem.say(problem, "warning", ("Try again", self._pull))
        query = self._search.text().strip()
        wanted = [self._wanted(group, query, values) for group in self._groups]
        self._tabs.setEnabled(not query)
        self._nothing.setVisible(not any(wanted))
        for number, card in self._cards.items():
            if not wanted[number]:
                card.hide()
        for number, keys in enumerate(wanted):
            if keys:
                card = self._cards.get(number) or self._build(number)
                card.show_values(values, keys)
                card.show()
                await asyncio.sleep(0.001)  # Lets the window paint between cards.
        self._go_to_target()

    def _read(self) -> tuple[dict[str, ResolvedValue], str]:
        config = self.runtime.config
        values = {each.key: config.get(each.key) for each in declarations()}
        return values, config.managed.problem if config.managed else ""

    def _wanted(self, group: Group, query: str, values: dict[str, ResolvedValue]) -> list[str]:
        if not query and group.tab != TABS[self._tabs.currentIndex()]:
            return []
        is_managed = bool(values["managed.source"].value)
        return [each.key for each in group.matching(query) if is_managed or not each.policy_only]

    def _build(self, number: int) -> GroupCard:
        group = self._groups[number]
        card = _CARDS.get(group.title, GroupCard)(self._changes, group)
        card.hide()
        self._stack.insertWidget(sum(other < number for other in self._cards), card)
        self._cards[number] = card
        return card

    def _go_to_target(self) -> None:
        for card in self._cards.values():
            if (setting := card.rows.get(self._target)) and setting.isVisible():
                self._target = ""
                self._scroller.ensureWidgetVisible(card)
                setting.setFocus()

    def _on_view_changed(self) -> None:
        self._scroller.verticalScrollBar().setValue(0)
        self.reload()

    def _pull(self) -> None:
        async def pull() -> None:
            await (await self.shell.call(lambda: self.runtime.managed)).pull()

        self.shell.run(pull(), owner=self, key="pull")
