"""Builds a platform's installers into dist/."""

import argparse
import hashlib
import shutil
import sys
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from packing import pins
from packing.bundle import fetch_checker, fetch_model, fetch_multilingual, freeze, resources_in
from packing.licences import reports
from packing.licences.gate import check_licences
from packing.licences.inventory import model_component, take_inventory
from packing.licences.known import KNOWN
from packing.licences.qt import write_qt_notices
from packing.linux.libraries import SYSTEM_PACKAGES, strip_symbols
from packing.linux.packages import write_archive, write_deb
from packing.ocr import add_ocr
from packing.paths import DIST, HOST, Platform, bundle_folder, result
from packing.steps import BuildError, apt_install, run, say
from packing.target import Target, target_for
from packing.windows.msi import write_msi
from strongroom_core import __version__
from strongroom_core.base.errors import StrongroomError
from strongroom_core.models.local.specs import MULTILINGUAL_EMBEDDER


def main() -> int:
    parser = argparse.ArgumentParser(prog="installer/build", description=__doc__)
    parser.add_argument(
        "what",
        choices=["linux", "windows", "multilingual", "pins", "qt-notices"],
        help="multilingual packs that model, pins chooses the versions again, "
        "and qt-notices collects Qt's notices again",
    )
    parser.add_argument(
        "--source",
        type=Path,
        action="append",
        metavar="FOLDER",
        help="for qt-notices: the unpacked source of a part of Qt",
    )
    parser.add_argument(
        "--model", type=Path, metavar="FOLDER", help="take the embedding model from here"
    )
    parser.add_argument(
        "--checker", type=Path, metavar="FOLDER", help="take the model that checks claims from here"
    )
    parser.add_argument(
        "--multilingual", type=Path, metavar="FOLDER", help="take the multilingual model from here"
    )
    parser.add_argument(
        "--tessdata", type=Path, metavar="FOLDER", help="take Tesseract's English from here"
    )
    parser.add_argument(
        "--sign",
        nargs=argparse.REMAINDER,
        default=[],
        help="all that follows is a command, which is run with each file to sign as its last word",
    )
    options = parser.parse_args()
    if options.what == "qt-notices" and not options.source:
        parser.error("qt-notices needs --source for each of qtbase, qtsvg and pyside-setup")
    try:
        if options.what == "pins":
            pins.choose_pins()
        elif options.what == "qt-notices":
            write_qt_notices(options.source)
        elif options.what == "multilingual":
            with target_for(HOST) as target:
                say(str(pack_multilingual(fetch_multilingual(target, options.multilingual), DIST)))
            write_sums(DIST)
        else:
            fetch_model(options.model)
            build(options.what, options.sign, options.checker, options.tessdata)
    except (BuildError, StrongroomError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


def build(
    platform: Platform, signer: Sequence[str], checker: Path | None, tessdata: Path | None
) -> None:
    DIST.mkdir(exist_ok=True)
    # A build that fails must not leave an earlier one's results to be taken for its own.
    for earlier in [*DIST.glob(f"strongroom-*-{platform}-x64*"), DIST / "SHA256SUMS"]:
        earlier.unlink(missing_ok=True)
    if platform == HOST == "linux":
        apt_install("binutils", *SYSTEM_PACKAGES, *KNOWN["debian"])
    with target_for(platform) as target:
        fetch_checker(target, checker)
        origins = freeze(target) + add_ocr(target.environment, bundle_folder(platform), tessdata)
        _check_and_list_licences(target, origins)
        say("Packing")
        (_pack_for_linux if platform == "linux" else _pack_for_windows)(target, signer)
    write_sums(DIST)
    for file in sorted(DIST.glob(result(platform, "*").name)):
        say(f"{file} ({file.stat().st_size / 1e6:.1f} MB)")


def pack_multilingual(model: Path, folder: Path) -> Path:
    """Writes the ZIP that IT unpacks into the install folder, for any platform and version."""
    spec = MULTILINGUAL_EMBEDDER
    components = [model_component(spec.checkpoint)]
    folder.mkdir(exist_ok=True)
    packed, inside = folder / "strongroom-multilingual-model.zip", f"models/{spec.name}"
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in spec.files:
            archive.write(model / file.name, f"{inside}/{file.name}")
        archive.writestr(f"{inside}/LICENSE.txt", reports.notices(components))
        archive.writestr(f"{inside}/sbom.cdx.json", reports.sbom(components))
    return packed


def _check_and_list_licences(target: Target, origins: list[Path]) -> None:
    say("Checking the licences")
    platform = target.environment.platform
    components = take_inventory(target.environment, origins)
    check_licences(components)
    notices = resources_in(bundle_folder(platform)) / "notices.txt"
    notices.write_text(reports.notices(components), encoding="utf-8")
    shutil.copyfile(notices, result(platform, "-notices.txt"))
    result(platform, ".cdx.json").write_text(reports.sbom(components), encoding="utf-8")


def _pack_for_linux(_: Target, signer: Sequence[str]) -> None:
    bundle = bundle_folder("linux")
    strip_symbols(bundle)
    sign(signer, [write_deb(bundle), write_archive(bundle)])


def _pack_for_windows(target: Target, signer: Sequence[str]) -> None:
    bundle, msi = bundle_folder("windows"), result("windows", ".msi")
    # Libraries too: a site that controls which programs run may control those as well.
    sign(signer, (file for file in bundle.rglob("*") if file.suffix in (".exe", ".dll", ".pyd")))
    write_msi(bundle, __version__, msi)
    sign(signer, [msi])
    shutil.make_archive(str(result("windows", "")), "zip", bundle.parent, bundle.name)
    target.python("-m", "packing.windows.group_policy", target.path(DIST / "PolicyDefinitions"))


def sign(signer: Sequence[str], files: Iterable[Path]) -> None:
    if signer:
        for file in sorted(files):
            run(*signer, file)


def write_sums(folder: Path) -> None:
    """Writes SHA256SUMS, in the form that `sha256sum --check` reads."""
    sums, lines = folder / "SHA256SUMS", []
    for file in sorted(folder.rglob("*")):
        if file.is_file() and file != sums:
            with file.open("rb") as opened:
                digest = hashlib.file_digest(opened, "sha256").hexdigest()
            lines.append(f"{digest}  {file.relative_to(folder).as_posix()}\n")
    sums.write_text("".join(lines), encoding="utf-8", newline="\n")
