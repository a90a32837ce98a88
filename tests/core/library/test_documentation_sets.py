import io
import tarfile

import pytest

from strongroom_core.library.readers.originals import original_bytes
from support.documentation import docset_files, make_zim
from support.files import make_pdf
from support.reading import read_all, read_one, texts

FILLER = "<p>" + "Nothing of note is said here. " * 60 + "</p>"
PAGES = {
    "api/pump.html": f"""<html><title>Pump</title><body>{FILLER}
        <a name="//apple_ref/Method/prime%28%29"></a><p><b>prime</b>(seconds)</p>
        <p>Fills the casing with water.</p>{FILLER}</body></html>""",
    "guide.html": "<html><title>Guide</title><p>Call Pump.prime first. Pump.prime blocks.</p>",
}
DOCSET = docset_files(
    PAGES, [("Pump.prime", "<dash_entry_name=prime>api/pump.html#//apple_ref/Method/prime%28%29")]
)


def packed(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return data.getvalue()


def outline(nodes):
    return [(node.title, outline(node.children)) if node.children else node.title for node in nodes]


@pytest.mark.parametrize("form", ["in a folder", "the folder", "packed"])
def test_a_docset_has_only_its_pages_and_its_names_land(runtime, library, add_documents, form):
    folder = add_documents({"Pumps.tgz": packed(DOCSET)} if form == "packed" else DOCSET)
    if form == "the folder":
        library.remove("docs")
        library.add(folder / "Pumps.docset", "docs")
        library.refresh()
    assert (library.coverage().documents, library.status().problems) == (2, [])
    hit = runtime.search.find("Pump.prime").hits[0]
    assert (hit.name, hit.passage.heading) == ("pump.html", "Pump.prime")
    assert "Fills the casing" in hit.snippet
    assert outline(library.contents("docs")) == [("api", ["Pump"]), "Guide"]


@pytest.mark.parametrize("packing", [1, 4, 5])
def test_a_zim_gives_its_pages_and_documents(runtime, library, add_documents, packing):
    pdf = make_pdf("The gland is packed.")
    pages = {
        "Pump/Seal": ("text/html; charset=utf-8", b"<html><title>Seals</title><p>Lip</p></html>"),
        "data.pdf": ("application/pdf", pdf),
        "app.js": ("application/javascript", b"var gland;"),
        "logo.png": ("image/png", b"\x89PNG"),
    }
    zim = add_documents({"wiki.zim": make_zim(pages, packing)}) / "wiki.zim"
    rows = runtime.search.documents("after:2024-05-06 before:2024-05-07")
    assert [row.path for row in rows] == [f"{zim}!/Pump/Seal.html", f"{zim}!/data.pdf"]
    assert library.coverage().documents == 2
    original = library.original(rows[1].path)
    assert original.key and original_bytes(original) == pdf


def test_a_zim_that_is_cut_or_explodes_is_refused(tmp_path):
    zim = make_zim({"a": ("text/html", b" " * 3_000_000)}, per_cluster=1)
    assert read_one(tmp_path, "a.zim", zim[:-40]).problem.reason == "damaged"
    found = read_all(tmp_path, "a.zim", zim, max_file_bytes=100_000)
    assert found["a.zim!/a.html"].problem.reason == "too-large"


def test_a_help_file_has_its_own_contents(runtime, library, test_data):
    library.add(test_data / "misses/files/g54.chm", "help file")
    library.refresh()
    assert library.status().problems == []
    [top] = [node for node in library.contents("help file") if node.children and node.path]
    assert top.title.startswith("Contrôle de l’infra") and len(top.children) > 1
    assert b"<html" in original_bytes(library.original(top.path)).lower()


MAN = r""".\" A comment
.de XX
never shown
..
.TH PUMP 8 "2024-03-05"
.SH NAME
pump \- move \fBwater\fR \(em fast
.SH "SEE ALSO"
.TP
.BR \-\-rate = N
Gr\(:o\(sse in litres.
.nf
pump  \-\-rate 4
.fi
.TS
tab(:);
l l.
Size:Rate
_
S:T{
4 l
T}
.TE
"""
MDOC = """.Dd March 5, 2024
.Dt PUMP 8
.Sh NAME
.Nm pump
.Nd move water
.Bl -tag
.It Fl r Ar rate
As
.Xr valve 8 ,
.Op Fl v
.El
"""


def test_manual_pages(tmp_path):
    man, mdoc = read_one(tmp_path, "pump.8", MAN), read_one(tmp_path, "pump.8", MDOC)
    assert (man.title, mdoc.title, man.properties) == ("pump(8)", "pump(8)", mdoc.properties)
    assert texts(man)[1:] == [
        *("NAME", "pump - move water — fast", "SEE ALSO", "--rate=N\nGröße in litres."),
        *("pump  --rate 4", "Size\tRate\nS\t4 l"),
    ]
    assert texts(mdoc)[2:] == ["pump — move water", "-r rate\nAs valve(8), [-v]"]
