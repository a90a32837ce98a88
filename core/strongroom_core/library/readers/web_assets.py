"""Picks out the files that only serve a built site or a saved page, by their names alone.

A site is known by a file that its generator leaves. Without one, scripts and pictures beside a
web page are taken for the user's own.
"""

import re
from collections.abc import Collection, Iterator

from strongroom_core.library.readers.docsets import PAGES

_PAGE = re.compile(r"\.(?:html?|xhtml)$")
# Each follows the folder at the top of the site.
_SITE_MARKER = re.compile(
    r"""(?:^|(?<=/))(?:
        _static/(?:doctools|documentation_options)\.js | searchindex(?:-\w+)?\.js  # Sphinx, mdBook
        | search/search_index\.json | doxygen\.css | (?:element|package)-list  # MkDocs, Javadoc
        | static\.files/[^/]+ | gitbook/gitbook\.js | pagefind/pagefind\.js  # rustdoc, others
    )$""",
    re.VERBOSE,
)
# What browsers and Office add to a page's name for its folder, in several languages.
_SAVED_FOLDER = re.compile(
    r"[_.-](?:files|dateien|fichiers|archivos|arquivos|ficheiros|bestanden|file|filer|pliki"
    r"|soubory|tiedostot|dosyalar|elemei)/"
)
_ASSET_FOLDERS = {
    *("_static", "_images", "_astro", "_next", "_", "assets", "static", "static.files", "search"),
    *("css", "styles", "js", "scripts", "img", "images", "icons", "fonts", "fontawesome"),
    "webfonts",
    *("resources", "resource-files", "script-dir", "script-files", "gitbook", "pagefind"),
}
_DOWNLOAD_FOLDERS = {"_downloads", "downloads"}
_CODE = re.compile(r"\.(?:m?js|css|map|wasm|webmanifest|ico|woff2?|ttf|otf|eot)(?:\.download)?$")
_PICTURE = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|avif|bmp)$")
_DATA = re.compile(r"\.(?:json|xml|pf_\w+|pagefind)$")
_SITE_INDEX = re.compile(
    r"(?:genindex(?:-[^.]+)?|search|404|all\w+-(?:index|frame|noframe)|index-all|help-doc"
    r"|overview-(?:tree|frame))\.html|objects\.inv|sitemap\.xml(?:\.gz)?"
    r"|(?:element|package)-list|(?:\w+-)?search[-_]?index[^.]*\.(?:json|zip)"
)


def web_assets(paths: Collection[str]) -> set[str]:
    """Those of `paths` that are no documents. Each is relative, with forward slashes."""
    pages = {path.lower() for path in paths if _PAGE.search(path.lower())}
    if not pages:
        return set()
    sites = _Sites({path.lower() for path in paths}, pages)
    return {path for path in paths if sites.is_asset(path.lower()) or _serves_docset(path)}


def is_asset_name(path: str) -> bool:
    """Whether it is a script, style, font or picture, where it is known to lie in a site."""
    return any(kind.search(path.lower()) for kind in (_CODE, _PICTURE))


def _serves_docset(path: str) -> bool:
    _, is_inside, inner = path.partition(".docset/")
    is_page = f".docset/{inner}".startswith(PAGES) and not is_asset_name(inner)
    return bool(is_inside) and not is_page


class _Sites:
    """The sites and saved pages in one listing. A folder is "" or ends in a slash."""

    def __init__(self, paths: set[str], pages: set[str]) -> None:
        self._paths = paths
        self._page_stems = {_PAGE.sub("", page) for page in pages}
        self._page_folders = {page[: page.rfind("/") + 1] for page in pages}
        above_pages = {folder for page in pages for folder in _folders_above(page)}
        markers = filter(None, map(_SITE_MARKER.search, paths))
        self._tops = {marker.string[: marker.start()] for marker in markers} & above_pages
        # Most other generators leave only a site map.
        self._tops.update(
            top for top in above_pages if {f"{top}sitemap.xml", f"{top}index.html"} <= paths
        )

    def is_asset(self, path: str) -> bool:
        return self._serves_saved_page(path) or any(
            self._serves_site(top, path[len(top) :])
            for top in _folders_above(path)
            if top in self._tops
        )

    def _serves_saved_page(self, path: str) -> bool:
        """Pages in such a folder stay: they are frames, or the sheets of a workbook."""
        name = path.rpartition("/")[2]
        return any(
            path[: suffix.start()] in self._page_stems for suffix in _SAVED_FOLDER.finditer(path)
        ) and ("." not in name or any(kind.search(name) for kind in (_CODE, _PICTURE, _DATA)))

    def _serves_site(self, top: str, inner: str) -> bool:
        *folders, name = inner.split("/")
        if _DOWNLOAD_FOLDERS.intersection(folders):
            return False
        if folders[:1] == ["_sources"]:
            # Sphinx's copy of a page's markup, such as _sources/intro.rst.txt.
            stem = re.sub(r"(?:\.\w+)?\.txt$", "", inner.removeprefix("_sources/"))
            return not self._page_stems.isdisjoint([top + stem, f"{top}{stem}/index"])
        is_javadoc = not self._paths.isdisjoint([f"{top}element-list", f"{top}package-list"])
        if is_javadoc and (folders[:1] == ["legal"] or name == "package-tree.html"):
            return True
        if folders and folders[0] in _ASSET_FOLDERS:
            return any(kind.search(name) for kind in (_CODE, _PICTURE, _DATA))
        if not folders:
            # A site may have been unpacked among the user's own pictures.
            is_generated_picture = _PICTURE.search(name) and f"{top}doxygen.css" in self._paths
            return bool(_CODE.search(name) or _SITE_INDEX.fullmatch(name) or is_generated_picture)
        is_beside_page = (top + inner).removesuffix(name) in self._page_folders
        return is_beside_page and bool(_CODE.search(name) or _PICTURE.search(name))


def _folders_above(path: str) -> Iterator[str]:
    yield ""
    yield from (path[: slash.end()] for slash in re.finditer("/", path))
