"""Renditions, their pictures and links, and what packs carry of them."""

import base64
import io
import os
import shutil
import tarfile

import docx
import pytest

from strongroom_core.base.errors import StrongroomError
from strongroom_core.library.readers.rendered import Grid
from strongroom_core.library.readers.rendition.make import inert_svg
from support.documentation import make_zim
from support.files import make_eml, make_opendocument, make_pdf, make_pptx, make_xlsx, make_zip
from support.pictures import make_png

PNG = make_png()
PAGE = """<html><nav>Menu</nav><h1>Pumps</h1>
<dl><dt class="sig" id="prime">Pump.prime(<em>fast</em>)</dt>
<dd><p>Fills the <a href="../gland.html#seal">casing</a>.
<ol start="3"><li>Open<li>Close</ol></dd></dl><pre><span class="k">def</span> run():</pre>
<table><tr><th>Part<th>Price<tr><td>Seal<td>12</table>
<p><img src="../img/a%20b.png" alt="A pump">"""
SITE = {"api/pump.html": PAGE, "gland.html": "<html><p id=seal>Gland", "img/a b.png": PNG}


def rendition_of(runtime, path):
    return runtime.display.rendition(runtime.library.document(str(path))).rendition


def paragraphs(rendition):
    return {each.text: each for each in rendition.blocks if not isinstance(each, Grid)}


def tarred(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def zim(files):
    return make_zim(
        {
            n: ("image/png", c) if n.endswith("png") else ("text/html", c.encode())
            for n, c in files.items()
        }
    )


@pytest.mark.parametrize(
    ("files", "top"),
    [
        (SITE, ""),
        ({"s.zip": make_zip(SITE)}, "s.zip!/"),
        ({"s.tgz": tarred(SITE)}, "s.tgz!/s.tar!/"),
        ({"s.zim": zim(SITE)}, "s.zim!/"),
    ],
)
def test_a_page_has_its_structure_pictures_and_links_wherever_it_lies(
    runtime, add_documents, files, top
):
    top = f"{add_documents(files)}{os.sep}{top}"
    document = runtime.library.document(
        top + ("api/pump.html" if "!" in top else f"api{os.sep}pump.html")
    )
    rendition = runtime.display.rendition(document).rendition
    found = paragraphs(rendition)
    assert "Menu" not in rendition.text
    assert (found["Pump.prime(fast)"].kind, found["Pump.prime(fast)"].anchors) == (
        "signature",
        ("prime",),
    )
    assert found["4.\tClose"].indent == 2
    assert "keyword" in found["def run():"].runs[0].style
    assert [each.text for each in rendition.blocks if isinstance(each, Grid)] == [
        "Part\nPrice\nSeal\n12"
    ]
    assert [each.data for each in rendition.pictures] == [PNG]
    [link] = [run.link for run in found["Fills the casing."].runs if run.link]
    assert runtime.display.link(document, link) == (f"{top}gland.html", "seal")
    assert runtime.display.link(document, "../GLAND") == (f"{top}gland.html", "")
    assert runtime.display.link(document, "https://site.example/gland.html") is None


def test_no_picture_comes_from_outside_the_source(runtime, add_documents, tmp_path):
    (outside := tmp_path / "secret.png").write_bytes(PNG)
    folder = add_documents({"notes.txt": "Not a picture"})
    if os.name == "posix":
        (folder / "link.png").symlink_to(outside)
    inline = f"data:image/png;base64,{base64.b64encode(PNG).decode()}"
    addresses = [
        "../secret.png",
        "%2e%2e/secret.png",
        "..\\secret.png",
        "/../secret.png",
        str(outside),
    ]
    addresses += [outside.as_uri(), "//host/share/a.png", "link.png", "notes.txt", inline]
    add_documents(
        {"a.html": "<html><p>Valve" + "".join(f'<img src="{each}">' for each in addresses)}
    )
    pictures = rendition_of(runtime, folder / "a.html").pictures
    assert [each.data for each in pictures] == [b""] * 9 + [PNG]


def test_an_svg_file_can_name_no_other_file():
    svg = inert_svg(
        b'<?xml-stylesheet href="/etc/a.css"?><svg xmlns="http://www.w3.org/2000/svg" '
        b'xmlns:x="http://www.w3.org/1999/xlink"><style>@import "/etc/b.css";</style>'
        b'<g><image x:href="/etc/c.png"/><use x:href="/etc/d.svg#a"/><use x:href="#own"/></g></svg>'
    )
    assert b"/etc" not in svg and b'"#own"' in svg


def test_markdown_has_anchors_and_coloured_code(runtime, add_documents):
    folder = add_documents(
        {"a.md": "# Set up, once\n\n```python\nimport os\n```\n\n![Plan](p.png)", "p.png": PNG}
    )
    rendition = rendition_of(runtime, folder / "a.md")
    assert paragraphs(rendition)["Set up, once"].anchors == ("set-up-once",)
    assert paragraphs(rendition)["import os"].runs[0][:2] == ("import", "keyword")
    assert rendition.pictures[0].data == PNG


def test_a_comment_looks_like_one_and_its_citation_says_so(runtime, add_documents):
    made, content = docx.Document(), io.BytesIO()
    made.add_heading("Term", 1)
    made.add_comment(
        made.add_paragraph().add_run("Notice is ninety days."), "Make it sixty.", "Ann"
    )
    made.add_paragraph("Inspect the gland.", "List Number")
    made.add_picture(io.BytesIO(PNG))
    made.save(content)
    file = add_documents({"a.docx": content.getvalue()}) / "a.docx"
    rendition = rendition_of(runtime, file)
    assert [(each.text, each.box and each.box.look) for each in rendition.blocks[1:5]] == [
        ("Notice is ninety days.", None),
        ("Comment by Ann", "aside"),
        ("Make it sixty.", "aside"),
        ("1.\tInspect the gland.", None),
    ]
    assert rendition.pictures[0].data == PNG
    passages = runtime.library.document(str(file)).passages
    assert [(each.aside, "sixty" in each.text) for each in passages] == [
        (None, False),
        ("comment", True),
    ]


def test_speaker_notes_end_with_their_slide(runtime, add_documents):
    def slide(text, notes=""):
        spoken = f"<presentation:notes><text:p>{notes}</text:p></presentation:notes>" * bool(notes)
        space = 'xmlns:draw="urn:d" xmlns:presentation="urn:p"'
        return f"<draw:page {space}><text:p>{text}</text:p>{spoken}</draw:page>"

    slides = make_opendocument(
        "presentation", slide("Sales rose", "Say it slowly") + slide("Costs fell")
    )
    passages = runtime.library.document(str(add_documents({"a.odp": slides}) / "a.odp")).passages
    assert [(each.page, each.aside) for each in passages] == [
        (1, None),
        (1, "speaker notes"),
        (2, None),
    ]


def test_slides_sheets_and_mail_keep_their_shape(runtime, add_documents):
    folder = add_documents(
        {
            "a.pptx": make_pptx(("One", "Sales rose"), ("Two", "Costs fell")),
            "a.xlsx": make_xlsx(
                {"Stock": [[None], [None, "Part", None, "Count"], [None, "Seal", None, 4]]}
            ),
            "a.eml": make_eml("Crane", "Booked.\n> When?", [("plan.txt", b"Gate 3")]),
        }
    )
    slides = rendition_of(runtime, folder / "a.pptx")
    assert slides.is_paged and paragraphs(slides)["Costs fell"].page == 2
    assert rendition_of(runtime, folder / "a.xlsx").sheets == (
        ("Stock", "\n\tPart\t\tCount\n\tSeal\t\t4"),
    )
    mail = paragraphs(rendition_of(runtime, folder / "a.eml"))
    assert mail["> When?"].box.look == "quote"
    link = mail["Attachments:\tplan.txt"].runs[-1].link
    target = runtime.display.link(runtime.library.document(str(folder / "a.eml")), link)
    assert runtime.library.document(target.path).text == "Gate 3"


def test_every_stored_word_of_a_public_file_can_be_seen(runtime, test_data):
    runtime.library.add(test_data / "documents" / "files")
    runtime.library.refresh()
    shares = {}
    for row in runtime.search.documents(""):
        document = runtime.library.document(row.path)
        if document.text and runtime.display.has_rendition(document):
            offsets = runtime.display.rendition(document).offsets
            shares[row.path] = min(
                offsets.shown_share((p.start, p.end)) for p in document.passages if not p.aside
            )
    assert len(shares) > 50
    assert not {path: share for path, share in shares.items() if share < 0.5}


def test_a_file_that_has_changed_is_not_shown_for_the_text_that_was_read(runtime, add_documents):
    file = add_documents({"a.html": "<html><p>The limit is 10 kg."}) / "a.html"
    file.write_text("<html><p>The limit is 20 kg.")
    with pytest.raises(StrongroomError, match="has changed"):
        rendition_of(runtime, file)


def test_a_pack_carries_pages_and_pictures_until_it_is_removed(runtime, add_documents, tmp_path):
    folder = add_documents(SITE | {"a.pdf": make_pdf("The relief valve"), "b.md": "Gone soon"})
    (folder / "b.md").unlink()
    built = runtime.library.packs.build("docs", tmp_path / "docs.pack")
    assert built.as_text == [str(folder / "b.md")]
    runtime.library.remove("docs")
    shutil.rmtree(folder)
    runtime.library.packs.import_(built.file)
    assert rendition_of(runtime, folder / "api" / "pump.html").pictures[0].data == PNG
    pdf, plain = (runtime.library.document(str(folder / name)) for name in ("a.pdf", "b.md"))
    assert "relief valve" in runtime.display.page(pdf, 1, 300).text
    assert not runtime.display.has_rendition(plain)
    runtime.library.remove("docs")
    assert not runtime.corpus_db.value("SELECT count(*) FROM packed_renditions")
