"""Passwords, sites and contents on the Library page."""

from strongroom_desktop.shared.navigation import LibraryTarget
from support.files import make_locked_docx
from support.site_server import SiteServer, page


async def test_a_password_is_asked_for(gui, runtime, add_documents):
    add_documents({"plan.docx": make_locked_docx("The valve", "sesame")})
    await gui.go(LibraryTarget("problems"))
    await gui.click("Enter password…")
    await gui.type("Password", "sesame")
    await gui.press("Return")
    await gui.see("The password fits.")
    await gui.shell.call(runtime.library.refresh)
    await gui.see("Every file was read")


async def test_a_site_is_added_and_read_from_its_contents(gui, runtime, paths):
    pages = {"/a/": page("Start", "", "seal.html"), "/a/seal.html": page("Seals", "A lip seal.")}
    with SiteServer(pages) as site:
        paths.policy_file.write_text(f'library.allowed_sites = ["{site.url}"]', encoding="utf-8")
        await gui.until(lambda: runtime.config.current.library.allowed_sites)
        await gui.go("library")
        await gui.click("Library actions")
        await gui.choose("Add an intranet site…")
        await gui.type("Address", f"{site.url}/a/")
        await gui.press("Return")
        await gui.see("Added a.")
        await gui.shell.call(runtime.library.refresh)
    await gui.click("Actions for a")
    await gui.choose("Contents…")
    await gui.find("Contents")
    await gui.press("End")
    await gui.click("Open")
    await gui.see("A lip seal.")
