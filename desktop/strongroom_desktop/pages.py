"""The pages of the window. Each is imported on its first visit, which keeps the start quick."""

from strongroom_desktop.loading import load
from strongroom_desktop.page import Page
from strongroom_desktop.shell import Shell

PAGES = ("search", "ask", "library", "work", "flows", "activity", "settings")


def load_page(name: str) -> None:
    load(f"strongroom_desktop.{name}.page")


def build_page(name: str, shell: Shell) -> Page:
    load_page(name)
    match name:
        case "search":
            from strongroom_desktop.search.page import SearchPage

            return SearchPage(shell)
        case "ask":
            from strongroom_desktop.ask.page import AskPage

            return AskPage(shell)
        case "library":
            from strongroom_desktop.library.page import LibraryPage

            return LibraryPage(shell)
        case "work":
            from strongroom_desktop.work.page import WorkPage

            return WorkPage(shell)
        case "flows":
            from strongroom_desktop.flows.page import FlowsPage

            return FlowsPage(shell)
        case "activity":
            from strongroom_desktop.activity.page import ActivityPage

            return ActivityPage(shell)
        case "settings":
            from strongroom_desktop.settings.page import SettingsPage

            return SettingsPage(shell)
    raise ValueError(f"There is no page called {name}")
