"""The site library in the window of a desk that has no documents."""

from strongroom_desktop.shared.navigation import SettingTarget
from support.opensearch import Proxy


async def test_it_is_set_up_searched_and_read_and_its_outage_is_shown(
    gui, runtime, publisher, cluster
):
    home = publisher(
        {"pump.md": "# Pump\n\nThe relief valve opens at 7 bar.\n\nIt is red."}, "plant"
    )
    await gui.shell.call(home)
    with Proxy(cluster, {"ann:secret": ["strongroom-plant"]}) as proxy:
        await gui.go(SettingTarget("site.url"))
        for name, text in (("OpenSearch address", proxy.url), ("Site login", "ann:secret")):
            await gui.type(name, text)
            await gui.press("Return")
        await gui.see("Stored in the keyring")
        await gui.go("library")
        await gui.see("1 document in 1 source")
        await gui.go("search")
        await gui.type("Search", "relief")
        await gui.see("in the site library: plant")
        await gui.press("Return")
        assert not gui.all("Open original") and not gui.shell.window_state.recent("documents")
        works, proxy.meddle = proxy.meddle, lambda *_: (502, b"Bad gateway")
        await gui.type("Search", "valve")
        await gui.see("Only the documents on this computer were searched.")
        await gui.see("Nothing found in what was searched")
        proxy.meddle = works
        await gui.click("Try again")
        await gui.see("in the site library: plant")
        assert "Only the documents" not in gui.text()
