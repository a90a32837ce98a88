"""Files that ship with the program: prompts, icons, flow templates and the manual."""

from pathlib import Path

FOLDER = Path(__file__).parent


def prompt(name: str) -> str:
    return (FOLDER / "prompts" / f"{name}.md").read_text(encoding="utf-8").strip()


def manual_folder() -> Path:
    """The manual, which a build copies in here and a checkout keeps in `docs`."""
    packaged = FOLDER / "manual"
    return packaged if packaged.is_dir() else FOLDER.parents[1] / "docs"
