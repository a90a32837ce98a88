"""The libraries that the bundle leaves to the system, where they get its security updates."""

import re
from pathlib import Path

from packing.steps import BuildError, output_of, run

# Each library's package on Debian and Ubuntu, by the beginning of its name.
_PACKAGES = {
    **dict.fromkeys(("ld-linux-x86-64", "libc", "libdl", "libm"), "libc6"),
    **dict.fromkeys(("libpthread", "libresolv", "librt", "libutil"), "libc6"),
    **dict.fromkeys(("libglib-2.0", "libgthread-2.0"), "libglib2.0-0"),
    "libEGL": "libegl1",
    "libGL": "libgl1",
    "libX11": "libx11-6",
    "libX11-xcb": "libx11-xcb1",
    "libarchive": "libarchive13",
    "libcups": "libcups2",
    "libz": "zlib1g",
    "libdbus-1": "libdbus-1-3",
    "libfontconfig": "libfontconfig1",
    "libfreetype": "libfreetype6",
    "libgcc_s": "libgcc-s1",
    "libstdc++": "libstdc++6",
    "libxcb": "libxcb1",
    "libxcb-randr": "libxcb-randr0",
    "libxcb-render": "libxcb-render0",
    "libxcb-shape": "libxcb-shape0",
    "libxcb-shm": "libxcb-shm0",
    "libxcb-sync": "libxcb-sync1",
    "libxcb-xfixes": "libxcb-xfixes0",
    "libxcb-xkb": "libxcb-xkb1",
}
SYSTEM_PACKAGES = sorted(set(_PACKAGES.values()))


def strip_symbols(bundle: Path) -> None:
    """These come with tens of megabytes of symbols for debuggers."""
    patterns = ("libpython*", "python*/lib-dynload/*.so", "numkong/*.so", "zstandard/*.so")
    run("strip", *(file for each in patterns for file in (bundle / "_internal").glob(each)))


def system_needs(bundle: Path) -> list[str]:
    """As a Debian package's Depends. Raises if a library is neither inside nor accounted for."""
    libraries = list(bundle.rglob("*.so*"))
    headers = output_of("objdump", "--private-headers", bundle / "strongroom", *libraries)
    outside = set(re.findall(r"NEEDED\s+(\S+)", headers)) - {file.name for file in libraries}
    # It is loaded by name, so no header asks for it.
    outside.add("libarchive.so")
    packages = {name: _PACKAGES.get(name.partition(".so")[0], "") for name in outside}
    if unknown := sorted(name for name, package in packages.items() if not package):
        raise BuildError(f"The bundle needs libraries that it lacks: {', '.join(unknown)}.")
    glibc = max(map(int, re.findall(r" GLIBC_2\.(\d+)", headers)))
    return [f"libc6 (>= 2.{glibc})", *sorted(set(packages.values()) - {"libc6"})]
