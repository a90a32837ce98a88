import pytest

from strongroom_core.base.errors import RefusedError, StrongroomError
from strongroom_core.base.paths import Paths
from strongroom_core.library import site_refresh
from strongroom_core.library.readers.originals import original_bytes
from strongroom_core.library.sites import crawl
from strongroom_core.library.sites.robots import Robots
from strongroom_core.runtime import Runtime
from support.files import make_pdf
from support.indexing import eventually
from support.site_server import SiteServer, page

PDF = make_pdf("The gland drawing")
LOGIN = '<html><form>Sign in <input type="password" name="p"></form></html>'


@pytest.fixture
def elsewhere():
    with SiteServer({"*": page("Elsewhere")}) as server:
        yield server


@pytest.fixture
def site(paths, elsewhere, monkeypatch):
    monkeypatch.setattr(crawl, "LEAST_PAUSE_SECONDS", 0)
    links = ["seal.html#top", "sub", "private/a.html", "../out.html", "%2e%2e/out.html", "away"]
    links += [f"{elsewhere.url}/docs/", "style.css", "seal.html?a=1&b=2", "/docs-old/", "gone.html"]
    pages = {
        "/robots.txt": f"User-agent: *\nDisallow: /*/private/\nSitemap: {elsewhere.url}/map.xml",
        "/docs/": page("Manual", "All about pumps.", *links),
        "/docs/seal.html": page("Seals", "A lip seal leaks."),
        "/docs/sub": (301, {"Location": "/docs/sub/"}),
        "/docs/sub/": page("Drawings", "See the sheet.", "gland.pdf"),
        "/docs/sub/gland.pdf": PDF,
        "/docs/away": (302, {"Location": f"{elsewhere.url}/"}),
    }
    with SiteServer(pages) as server:
        allow(paths, server.url)
        yield server
    assert elsewhere.requests() == {}


@pytest.fixture
def runtime(site, paths):
    with Runtime(paths) as runtime:
        yield runtime


@pytest.fixture
def added(site, library):
    library.add(f"{site.url}/docs/")
    library.refresh()
    return library


def allow(paths, *origins):
    paths.policy_file.write_text(f"[library]\nallowed_sites = {list(origins)}\n", encoding="utf-8")


def found(runtime, query):
    return [row.title for row in runtime.search.documents(query)]


def test_only_what_lies_below_and_is_allowed_is_fetched(site, added, runtime):
    asked = set(site.requests())
    assert asked == {*site.pages, "/docs/sitemap.xml", "/docs/gone.html"}
    assert found(runtime, "") == ["Manual", "Seals", "Drawings", "gland.pdf"]
    [problem] = added.status().problems
    assert problem.path.endswith("/docs/away") and "outside the site" in problem.detail
    assert [node.title for node in added.contents("docs")] == ["Manual", "Seals", "Drawings"]
    assert original_bytes(added.original(f"{site.url}/docs/sub/gland.pdf")) == PDF
    assert site.requests() == {}


def test_the_policy_alone_allows_a_site(site, elsewhere, library, runtime):
    with pytest.raises(RefusedError, match="allowed_sites"):
        library.add(elsewhere.url)
    with pytest.raises(RefusedError, match=r"only in the policy|pinned"):
        runtime.config.set("library.allowed_sites", [elsewhere.url])
    with pytest.raises(StrongroomError, match="password"):
        library.add(site.url.replace("//", "//ann:secret@"))
    assert library.sources() == []


def test_a_refresh_fetches_what_changed_and_drops_what_is_gone(site, added, runtime):
    site.requests()
    site.pages["/docs/seal.html"] = page("Seals", "A face seal weeps.")
    del site.pages["/docs/sub/gland.pdf"]
    added.refresh()
    asked = site.requests()
    assert (asked["/docs/sub/"], asked["/docs/seal.html"]) == (304, 200)
    assert [found(runtime, word) for word in ("weeps", "leaks", "type:pdf")] == [["Seals"], [], []]


def test_a_sitemap_adds_pages_and_spares_requests(site, added, runtime):
    entry = f"<url><loc>{site.url}/docs/new.html</loc><lastmod>2024-01-0{{}}</lastmod></url>"
    site.pages["/docs/new.html"] = page("New", "Unlinked.")
    for day, is_asked in ((1, True), (1, False), (2, True)):
        site.pages["/docs/sitemap.xml"] = f"<urlset>{entry.format(day)}</urlset>"
        added.refresh()
        assert ("/docs/new.html" in site.requests()) == is_asked
    assert found(runtime, "unlinked") == ["New"]


@pytest.mark.parametrize("path", ["*", "/docs/seal.html"])
@pytest.mark.parametrize(
    "reply",
    [
        LOGIN,
        (302, {"Location": "/login"}),
        (302, {"Location": "/docs/"}),
        (401, {}),
        (503, {}),
        (500, {}),
    ],
)
def test_a_login_or_an_outage_never_replaces_text(site, added, runtime, path, reply):
    before = runtime.search.documents("")
    site.pages[path] = reply
    added.refresh()
    assert runtime.search.documents("") == before
    listed = any(each.path.endswith("seal.html") for each in added.status().problems)
    assert listed or not added.sources()[0].reachable


@pytest.mark.parametrize("reply", [page("Sorry", "Back at 14:00."), (404, {})])
def test_one_answer_for_every_page_is_an_outage(site, added, runtime, reply):
    before = runtime.search.documents("")
    site.pages["*"] = reply
    added.refresh()
    assert runtime.search.documents("") == before and not added.sources()[0].reachable
    del site.pages["*"]
    added.refresh()
    assert added.sources()[0].reachable


@pytest.mark.parametrize("how", ["removed", "forbidden"])
def test_its_text_and_its_copy_go_with_it(site, added, runtime, paths, how):
    if how == "removed":
        added.remove("docs")
    else:
        allow(paths)
    site.requests()
    runtime.close()
    with Runtime(Paths(paths.home, paths.policy_file)) as again:
        again.library.refresh()
        assert (found(again, ""), list((paths.home / "sites").iterdir())) == ([], [])
    assert site.requests() == {}


def test_the_window_crawls_in_slices_and_again_when_asked(site, library, monkeypatch):
    monkeypatch.setattr(site_refresh, "_SLICE_SECONDS", 0.001)
    library.add(f"{site.url}/docs/")
    library.indexer.start()
    eventually(lambda: library.coverage().documents == 4 and not library.coverage().waiting)
    site.pages["/docs/seal.html"] = page("Seals", "Changed.")
    generation = library.generation()
    site.requests()
    library.look_again("docs")
    eventually(lambda: ("/docs/seal.html", 200) in site.log and library.generation() != generation)


def test_a_site_of_too_many_pages_says_so(site, library, monkeypatch):
    monkeypatch.setattr(crawl, "MOST_PAGES", 2)
    library.add(f"{site.url}/docs/")
    library.refresh()
    assert library.coverage().documents == 2
    assert [problem.reason for problem in library.status().problems] == ["too-large"]


def test_robots():
    robots = Robots(
        "User-agent: *\nDisallow: /\n\nUser-agent: other\nUser-agent: Strongroom\nCrawl-delay: 2\n"
        "Disallow: /a\nAllow: /a/open # a comment\nDisallow: /*.pdf$\nDisallow: /*?edit\n"
    )
    allowed = ["/", "/a/open/x", "/b.pdf.html", "/b-edit"]
    assert list(filter(robots.allows, [*allowed, "/a/x", "/b/c.pdf", "/b?edit=1"])) == allowed
    assert robots.delay == 2


def test_a_rule_that_is_commented_out_is_no_rule():
    assert Robots("# To ban all robots:\n# User-agent: *\n# Disallow: /\n").allows("/a")
    assert not Robots("\ufeffUser-agent: *\r\n  Disallow: /a\r\n#Allow: /a/b\r\n").allows("/a/b")
