"""The site library in the window of a desk that has no documents."""

from strongroom_desktop.shared.navigation import SettingTarget
from support.opensearch import Proxy

USERS = {"ann:secret": ["strongroom-plant"]}
PUMP = {"pump.md": "# Pump\n\nThe relief valve opens at 7 bar.\n\nIt is red."}


def outage(*_):
    return 502, b"Bad gateway"


async def log_in(gui, proxy):
    await gui.go(SettingTarget("site.url"))
    for name, text in (("OpenSearch address", proxy.url), ("Site login", "ann:secret")):
        await gui.type(name, text)
        await gui.press("Return")
    await gui.see("Stored in the keyring")


async def test_it_is_set_up_searched_and_read_and_its_outage_is_shown(
    gui, runtime, publisher, cluster
):
    await gui.shell.call(publisher(PUMP, "plant"))
    with Proxy(cluster, USERS) as proxy:
        await log_in(gui, proxy)
        await gui.go("library")
        await gui.see("1 document in 1 source")
        await gui.go("search")
        await gui.type("Search", "relief")
        await gui.see("in the site library: plant")
        await gui.press("Return")
        assert not gui.all("Open original") and not gui.shell.window_state.recent("documents")
        works, proxy.meddle = proxy.meddle, outage
        await gui.type("Search", "valve")
        await gui.see("Only the documents on this computer were searched.")
        await gui.see("Nothing found in what was searched")
        proxy.meddle = works
        await gui.click("Try again")
        await gui.see("in the site library: plant")
        assert "Only the documents" not in gui.text()


async def test_an_outage_from_the_start_is_not_taken_for_an_empty_library(gui, publisher, cluster):
    await gui.shell.call(publisher(PUMP, "plant"))
    with Proxy(cluster, USERS) as proxy:
        proxy.meddle = outage
        await log_in(gui, proxy)
        await gui.go("search")
        await gui.find("Try again")
        await gui.see("site library not fully available")
        assert "has been read yet" not in gui.text() and "No documents yet" not in gui.text()
        await gui.see("The site library cannot be searched")


async def test_an_outage_shows_in_the_reader_and_when_results_are_exported(
    gui, publisher, cluster, tmp_path
):
    await gui.shell.call(publisher(PUMP, "plant"))
    with Proxy(cluster, USERS) as proxy:
        await log_in(gui, proxy)
        await gui.go("search")
        await gui.type("Search", "relief")
        await gui.see("in the site library: plant")
        path = gui.window.current.reader.place.path
        proxy.meddle = outage
        await gui.click("Result actions")
        await gui.choose("Export the results…")
        await gui.pick(tmp_path / "results.csv")
        await gui.see("Part of the library was not searched")
        assert "was not searched" in (tmp_path / "results.csv").read_text("utf-8-sig")
        await gui.go("library")
        gui.shell.open_document(path)
        await gui.see("This document cannot be shown")
