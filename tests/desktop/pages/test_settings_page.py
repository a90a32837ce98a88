import keyring
from keyring.backends import fail
from PySide6.QtWidgets import QCheckBox, QTabBar

from strongroom_core.base.config.declarations import declarations
from strongroom_core.base.network.routes import lacks_consent
from strongroom_desktop.pages.settings.groups import TABS
from strongroom_desktop.pages.settings.rows import SettingRow
from strongroom_desktop.shared.navigation import MODEL_SETTINGS, SettingTarget
from support.model_server import ModelServer, call
from support.redaction_cases import secret

KEY = secret("token")


async def enter(gui, name, text):
    await gui.type(name, text)
    await gui.press("Return")


async def test_endpoint_key_and_test_connection_in_one_go(gui, runtime):
    with ModelServer() as server:
        server.respond = lambda body: call("get_weather", city="Oslo") if "tools" in body else "ok"
        await gui.go(MODEL_SETTINGS)
        await gui.until(lambda: gui.focused().accessibleName() == "Endpoint")
        await gui.type("Endpoint", server.url)
        await gui.type("Key", KEY)
        await gui.click("Test connection")
        await gui.see("The site key was accepted.")
        await gui.see("Stored in the keyring")
        assert server.received[-1].headers["Authorization"] == f"Bearer {KEY}"
        assert KEY not in gui.text()

        await gui.click("Choose from the server's models")
        await gui.choose("main")
        await gui.until(lambda: runtime.config.current.model.name == "main")
        await gui.click("Remove Key")
        await gui.until(lambda: runtime.keys.get(server.url) is None)


async def test_the_second_opinion_is_examined_and_can_be_turned_off(gui, runtime, server):
    runtime.config.set("verification.second_opinion", True)
    server.respond = lambda body: call("get_weather", city="Oslo") if "tools" in body else "ok"
    await gui.go(MODEL_SETTINGS)
    await gui.click("Test connection")
    await gui.see("did not pass the exam")
    await gui.go(SettingTarget("verification.second_opinion"))
    await gui.until(lambda: isinstance(gui.focused(), QCheckBox))
    await gui.press("Space")
    await gui.until(lambda: not runtime.config.current.verification.second_opinion)


async def test_a_key_is_not_filed_under_the_endpoint_that_a_mistyped_one_left(gui, runtime):
    runtime.config.set("model.endpoint", "https://old.site.example/v1")
    await gui.go("settings")
    await enter(gui, "Endpoint", "ftp://new.site.example")
    await enter(gui, "Key", KEY)
    await gui.see("Correct the address first")
    assert runtime.keys.get("https://old.site.example") is None


async def test_a_key_crosses_plain_http_only_after_consent(gui, runtime):
    url = "http://llm.site.example:8080/v1"
    keyring.set_keyring(fail.Keyring())
    runtime.config.set("model.endpoint", url)
    await gui.go("settings")
    await enter(gui, "Key", KEY)
    await gui.see("Held until you quit")
    await gui.click("Allow…")
    await gui.click("Cancel")
    assert lacks_consent(url, runtime.config.current.model)
    await gui.click("Allow…")
    await gui.click("Send it anyway")
    await gui.see("Not encrypted")
    assert not lacks_consent(url, runtime.config.current.model)


async def test_a_change_applies_at_once_and_a_bad_one_is_explained_in_place(gui, runtime):
    await gui.go(SettingTarget("agent.max_rounds"))
    await enter(gui, "Rounds per turn", "many")
    await gui.see("This must be a whole number.")
    await enter(gui, "Rounds per turn", "3")
    await gui.see("Set by you")
    assert runtime.config.current.agent.max_rounds == 3
    assert "whole number" not in gui.text()
    await gui.click("Reset Rounds per turn")
    field = await gui.find("Rounds per turn")
    await gui.until(lambda: field.text() == "8")

    (await gui.find("Let the agent propose work")).click()
    await gui.type("Disabled tools", "save_note, query_table")
    await gui.go("activity")
    await gui.until(lambda: runtime.config.current.tools.disabled == ("save_note", "query_table"))
    assert not runtime.config.current.agent.actions


async def test_what_is_being_typed_is_kept_when_the_window_closes(gui, runtime):
    page = await gui.go("settings")
    await gui.type(await gui.find("Model", page), "large")
    await gui.restart()
    assert runtime.config.current.model.name == "large"


async def test_a_new_policy_locks_the_open_page(gui, runtime, paths):
    page = await gui.go("settings")
    field = await gui.type(await gui.find("Model", page), "half-typ")
    paths.policy_file.write_text("model.name = 'large'\npreset.model.endpoint = 'x'", "utf-8")
    assert runtime.config.problem is None
    await gui.see("Set by your administrator")
    assert (field.text(), field.isEnabled()) == ("large", False)
    assert "Suggested by your administrator" in gui.text()


async def test_deleting_by_age_is_confirmed_first(gui, runtime):
    await gui.go(SettingTarget("sessions.retention_days"))
    await enter(gui, "Delete conversations after", "1")
    await gui.click("Cancel")
    field = await gui.find("Delete conversations after")
    await gui.until(lambda: field.text() == "0")
    await enter(gui, field, "30")
    await gui.click("Apply")
    await gui.until(lambda: runtime.config.current.sessions.retention_days == 30)


async def test_prices_are_edited_as_a_table(gui, runtime):
    page = await gui.go(SettingTarget("pricing"))
    await gui.click("Add to Prices")
    await gui.type(await gui.find("Model", page), "gpt-4.1")
    await enter(gui, "Input", "2.5")
    await gui.until(lambda: runtime.config.get("pricing.gpt-4.1.input").value == 2.5)
    await enter(gui, "Output", "dear")
    await gui.see("pricing.gpt-4.1.output must be a number")
    await gui.click("Remove this row")
    await gui.until(lambda: not runtime.config.current.pricing)


async def test_search_finds_settings_in_any_tab(gui):
    await gui.go("settings")
    await gui.type("Find a setting", "tesseract")
    await gui.see("Tesseract program")
    assert "Endpoint" not in gui.text()
    await gui.type("Find a setting", "zeppelin")
    await gui.see("No setting matches")


async def test_every_setting_has_a_named_control(gui, paths):
    paths.policy_file.write_text(f"managed.source = '{paths.home}'", encoding="utf-8")
    page = await gui.go("settings")
    for number in range(len(TABS)):
        page.findChild(QTabBar).setCurrentIndex(number)
        await page.load()
    assert {row.key for row in page.findChildren(SettingRow)} == {d.key for d in declarations()}
    assert gui.unnamed(page) == []


async def test_tab_follows_the_form(gui):
    await gui.go(MODEL_SETTINGS)
    await gui.until(lambda: gui.focused().accessibleName() == "Endpoint")
    for name in ("Key", "Model", "Choose from the server's models", "Test connection"):
        await gui.press("Tab")
        assert gui.focused().accessibleName() == name


async def test_the_built_in_model_installs_from_a_folder(gui, runtime, embedder_folder):
    await gui.go(SettingTarget("embedding.provider"))
    await gui.click("Install from a folder…")
    await gui.pick(embedder_folder)
    await gui.see("The model is installed")
    assert runtime.embedders.installed


async def test_a_proxys_password_goes_to_the_keyring_and_not_into_its_address(gui, runtime):
    await gui.go(SettingTarget("model.proxy"))
    await enter(gui, "Proxy", "http://me:hunter2@proxy.site.example")
    await gui.see("leave the password out of the address")
    await enter(gui, "Proxy", "http://me@proxy.site.example")
    await enter(gui, "Proxy password", "hunter2")
    await gui.see("Stored in the keyring")
    assert runtime.keys.get("http://proxy.site.example").secret == "hunter2"
