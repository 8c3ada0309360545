"""Opens the window, after checking for what would make Qt abort."""

import ctypes
import gc
import os
import signal
import sys
from pathlib import Path

lazy from PySide6.QtCore import QEventLoop, QLibraryInfo, Qt
lazy from PySide6.QtWidgets import QApplication

from mmaviz.errors import Error
from mmaviz.render.qt import X11_PACKAGES, missing_library, require_qt
from mmaviz.scene.opening import Opened
lazy from mmaviz.app.window import Window


def launch(opened: Opened) -> None:
    require_qt()
    ours = QApplication.instance() is None
    if ours:
        _check_display()
        QApplication(["mmaviz"]).setStyle("Fusion")
    window = Window(opened)
    loop = QEventLoop()
    window.closed.connect(loop.quit)
    window.canvas.painted.connect(gc.enable, Qt.ConnectionType.SingleShotConnection)
    window.show()
    hook, sys.excepthook = sys.excepthook, window.report_crash
    # Python's own handler would not run until Qt's loop next calls into Python.
    interrupt = signal.signal(signal.SIGINT, signal.SIG_DFL) if ours else None
    try:
        loop.exec()
    finally:
        sys.excepthook = hook
        if interrupt is not None:
            signal.signal(signal.SIGINT, interrupt)


def _check_display() -> None:
    platform = os.environ.get("QT_QPA_PLATFORM") or ("wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb")
    if sys.platform != "linux" or platform != "xcb":
        return
    remedy = "Run it on a desktop or through ssh -X, or save figures with 'mmaviz render', which needs none."
    if not os.environ.get("DISPLAY"):
        raise Error(f"There is no display to open the window on. {remedy}")
    try:
        xcb = ctypes.CDLL(str(Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath), "platforms", "libqxcb.so")))
    except OSError as failure:
        raise missing_library(failure, X11_PACKAGES) from None
    xcb.xcb_connect.restype = ctypes.c_void_p
    # Left open: an X server resets when its last client leaves.
    if xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None))):
        raise Error(f"The display {os.environ['DISPLAY']} does not answer. {remedy}")
