"""What PyInstaller would collect and the program never uses."""

import re

MODULES = [
    # Ways to download or install.
    *("ensurepip", "huggingface_hub", "pip", "pkg_resources", "setuptools", "_distutils_hack"),
    # Tests, and what libraries import for their own command lines.
    *("_pytest", "hypothesis", "openpyxl", "pytest", "trustme", "PyInstaller"),
    *("mcp.cli", "numpy.f2py", "numpy.testing", "pydoc_data", "apsw.shell"),
    *("zstandard._cffi", "zstandard.backend_cffi"),
    # GPL, or with a library that is.
    *("readline", "crypt", "_crypt", "nis"),
    # Not used.
    *("curses", "_curses", "sqlite3", "tkinter", "PySide6.QtNetwork", "PySide6.QtDBus"),
]

_FILES = re.compile(
    r"""(?ix)
      PySide6/(Qt/)?translations/
    | /plugins/(egldeviceintegrations|generic|networkinformation|tls|wayland-[^/]+)/
    | /plugins/xcbglintegrations/
    | /plugins/imageformats/(?!(lib)?q(svg|jpeg|gif|tiff|webp)\.)
    | /plugins/platforms/(?!(lib)?q(xcb|windows|offscreen)\.)
    | /plugins/platformthemes/libqgtk3
    | virtualkeyboard
    | Qt6(Qml|Quick|Pdf|Network|OpenGL|EglFS|Wayland|WlShell)
    | opengl32sw\.dll
    # onnxruntime's library for C programs. Its Python module holds a copy.
    | onnxruntime/capi/(libonnxruntime\.so|onnxruntime\.dll)
    # Part of Windows 10.
    | ^(ucrtbase|api-ms-win-[^/]+)\.dll$
    # The system's own must be used, since its graphics drivers need them.
    | ^lib(gcc_s|stdc\+\+)\.so
    | \.dist-info/(sboms/|RECORD|direct_url)
    """
)
# Qt needs these, and many desktops lack them. Every other library of a Linux system stays out.
_FROM_LINUX = re.compile(
    r"lib(xcb-(cursor|icccm|image|keysyms|render-util|util)|xkbcommon(-x11)?)\."
)


def is_wanted(name: str, source: str) -> bool:
    """`name` is a file's place in the bundle, and `source` where it comes from."""
    if source.startswith(("/lib/", "/lib64/", "/usr/lib/")):
        return bool(_FROM_LINUX.match(name))
    return not _FILES.search(name.replace("\\", "/"))
