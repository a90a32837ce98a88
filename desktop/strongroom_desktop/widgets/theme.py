"""The look of the whole window: spacing, type sizes and colours, in light and in dark."""

from dataclasses import asdict, dataclass
from string import Template
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from strongroom_resources import FOLDER

TIGHT, GAP, WIDE, MARGIN = 4, 8, 16, 24
RADIUS = 6
# Multiples of the system's text size, so that someone who enlarged it gets larger text here.
TYPE_SCALE = {"small": 0.9, "body": 1.0, "reading": 1.05, "heading": 1.15, "title": 1.55}

Tone = Literal["info", "success", "warning", "error"]


@dataclass(frozen=True)
class Colours:
    """Each tone has a colour for text and a `_soft` one to put behind that text."""

    surface: str
    chrome: str
    raised: str
    hover: str
    selected: str
    line: str
    outline: str
    text: str
    muted: str
    accent: str
    fill: str
    fill_hover: str
    on_fill: str
    passage: str
    mark: str
    highlight: str
    keyword: str
    info: str
    info_soft: str
    success: str
    success_soft: str
    warning: str
    warning_soft: str
    error: str
    error_soft: str


LIGHT = Colours(
    surface="#ffffff",
    chrome="#f4f5f7",
    raised="#ffffff",
    hover="#eceef2",
    selected="#e2ebfc",
    line="#e0e3e8",
    outline="#868d99",
    text="#1c2028",
    muted="#59616f",
    accent="#2455c3",
    fill="#2a5bc9",
    fill_hover="#204aa8",
    on_fill="#ffffff",
    passage="#fff7dc",
    mark="#ffe08a",
    highlight="#e6dcff",
    keyword="#8a2fb5",
    info="#2455c3",
    info_soft="#edf2fd",
    success="#17693c",
    success_soft="#e6f5ec",
    warning="#825200",
    warning_soft="#fdf3dc",
    error="#b3261e",
    error_soft="#fdeceb",
)
DARK = Colours(
    surface="#1c1e23",
    chrome="#16181c",
    raised="#24272d",
    hover="#2b2f36",
    selected="#273550",
    line="#32363e",
    outline="#727a88",
    text="#e7e9ed",
    muted="#a4abb8",
    accent="#8fb3ff",
    fill="#3b6cdb",
    fill_hover="#3060cb",
    on_fill="#ffffff",
    passage="#332f1f",
    mark="#6a5413",
    highlight="#43356b",
    keyword="#d9a7f5",
    info="#8fb3ff",
    info_soft="#202a3e",
    success="#74d19c",
    success_soft="#1b3026",
    warning="#ecc069",
    warning_soft="#352c19",
    error="#ff9c94",
    error_soft="#3b2224",
)
# A PDF page is white in both themes. These are multiplied into it, as a highlighter pen is.
PAGE_PASSAGE, PAGE_MARK = "#fff4c9", "#ffd966"
PAGE_HIGHLIGHT, PAGE_SELECTION = "#dccdff", "#a9c8ff"

_SHEET = Template((FOLDER / "window.qss").read_text(encoding="utf-8"))
_current = _of_system = LIGHT
_chosen = ""


def colours() -> Colours:
    """The current colours. Ask when painting, so that a change of theme is followed."""
    return _current


def colour(name: str) -> QColor:
    return QColor(getattr(_current, name))


def font(size: str = "body", *, strong: bool = False) -> QFont:
    sized = QApplication.font()
    sized.setPointSizeF(sized.pointSizeF() * TYPE_SCALE[size])
    sized.setWeight(QFont.Weight.DemiBold if strong else QFont.Weight.Normal)
    return sized


def code_family() -> str:
    return QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()


def contrast(first: str, second: str) -> float:
    """The WCAG contrast ratio of two colours."""

    def luminance(name: str) -> float:
        c = QColor(name)
        red, green, blue = (
            part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4
            for part in (c.redF(), c.greenF(), c.blueF())
        )
        return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)

    darker, lighter = sorted((luminance(first), luminance(second)))
    return (lighter + 0.05) / (darker + 0.05)


def follow_system(app: QApplication) -> None:
    """Sets the font and the colours, and sets them again when the system turns light or dark."""
    app.setStyle("Fusion")
    base = app.font()
    base.setPointSizeF(max(base.pointSizeF(), 10))
    if base.family() == "Sans Serif" and QFontDatabase.hasFamily("Inter"):
        base.setFamily("Inter")  # The desktop named no font of its own.
    app.setFont(base)

    def follow(scheme: Qt.ColorScheme) -> None:
        global _of_system
        _of_system = DARK if scheme == Qt.ColorScheme.Dark else LIGHT
        choose(_chosen)

    app.styleHints().colorSchemeChanged.connect(follow)
    follow(app.styleHints().colorScheme())


def choose(look: str) -> None:
    """Turns the window "light" or "dark". With anything else, it is as the system is."""
    global _chosen
    _chosen, app = look, QApplication.instance()
    assert isinstance(app, QApplication)
    use(app, {"light": LIGHT, "dark": DARK}.get(look, _of_system))


def use(app: QApplication, chosen: Colours) -> None:
    global _current
    _current = chosen
    app.setPalette(_palette(chosen))
    for window in app.topLevelWidgets():
        if window.styleSheet():
            apply_style_sheet(window)


def apply_style_sheet(window: QWidget) -> None:
    """Styles one window. The application's sheet would restyle a page as it is built."""
    sizes = {f"{name}_size": f"{font(name).pointSizeF():.1f}pt" for name in TYPE_SCALE}
    window.setStyleSheet(
        _SHEET.substitute(
            asdict(_current) | sizes,
            radius=f"{RADIUS}px",
            code_family=code_family(),
            icons=(FOLDER / "icons").as_posix(),
        )
    )


def _palette(c: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(c.raised), QColor(c.surface))
    for value, roles in (
        (c.surface, (role.Window, role.Base)),
        (c.chrome, (role.AlternateBase,)),
        (c.raised, (role.Button, role.ToolTipBase)),
        (c.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (c.muted, (role.PlaceholderText,)),
        (c.accent, (role.Link, role.LinkVisited)),
        (c.fill, (role.Highlight, role.Accent)),
        (c.on_fill, (role.HighlightedText,)),
        (c.line, (role.Mid, role.Midlight, role.Dark, role.Light)),
    ):
        for each in roles:
            palette.setColor(each, QColor(value))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(c.outline))
    return palette
