from strongroom_core.base.documents.passage import Passage
from support.files import make_pdf


async def test_what_was_read_from_a_picture_opens_its_page(gui, runtime, add_documents):
    path = str(add_documents({"a.pdf": make_pdf("One", "Two", "Three")}) / "a.pdf")
    digest = runtime.library.digest(path)
    await gui.go("ask")
    gui.shell.open_passage(
        Passage(path, "A", "", 2, "It is <b>340</b>.", 0, 0, digest, is_from_picture=True)
    )
    await gui.see("from a picture of the page. Check it yourself: “It is <b>340</b>.”")
    page = await gui.find("Document page")
    await gui.until(lambda: page.paper.image and page.paper.image.width() > 0)
    assert (await gui.find("Page number")).text() == "2"
