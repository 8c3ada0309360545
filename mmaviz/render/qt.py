"""Starts Qt, or says in one line why it cannot start."""

import builtins
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

lazy from PySide6.QtGui import QGuiApplication

from mmaviz.errors import Error
lazy from mmaviz.render import fonts

OFFSCREEN_PACKAGES = "libglib2.0-0 libgl1 libegl1 libxkbcommon0 libfontconfig1 libdbus-1-3"
X11_PACKAGES = "libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxkbcommon-x11-0"


def missing_library(failure: Exception, packages: str) -> Error:
    library = re.search(r"(lib[\w.+-]+): cannot open", str(failure))
    if not library:
        return Error(f"Qt cannot be loaded ({failure}). Reinstall it: pip install --force-reinstall PySide6-Essentials")
    return Error(f"Qt needs the system library {library[1]}. On Debian or Ubuntu: sudo apt-get install {packages}")


def require_qt() -> None:
    try:
        import PySide6.QtGui  # noqa: F401
    except ImportError as failure:
        raise missing_library(failure, f"{OFFSCREEN_PACKAGES} {X11_PACKAGES}") from None


def require_qt_alone() -> None:
    """For our own process. PySide's import hook serves only `__feature__`, and reads every module's source."""
    plain = builtins.__import__
    require_qt()
    builtins.__import__ = plain


@contextmanager
def painting() -> Iterator[None]:
    """Text needs a Qt application. Where none runs, lend one with no display, so that a window can still open later."""
    require_qt()
    if QGuiApplication.instance():
        yield
        return
    # On Windows the offscreen platform has no font engine, and the native one needs no screen.
    application = QGuiApplication(["mmaviz", *(["-platform", "offscreen"] if os.name != "nt" else [])])
    try:
        yield
    finally:
        fonts.forget()
        application.shutdown()
