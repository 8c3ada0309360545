"""Puts the parts together, and shows each change of the session in all of them."""

import traceback
from functools import cached_property
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QByteArray, QSettings, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QIcon
from PySide6.QtWidgets import QApplication, QMainWindow, QMessageBox, QSplitter, QWidget

from mmaviz.analysis.links import related_multiply
from mmaviz.app import style
from mmaviz.app.canvases import Canvases
from mmaviz.app.documents import Documents, message
from mmaviz.app.guard import guarded
from mmaviz.app.player import Player
from mmaviz.app.session import Session
from mmaviz.app.side_panel import SidePanel
from mmaviz.app.toolbar import Toolbar
from mmaviz.app.top_bars import TopBars
from mmaviz.app.transport import Transport
from mmaviz.figure.theme import THEMES, load_theme
from mmaviz.files import RESOURCES
from mmaviz.render.fonts import qt_font
from mmaviz.scene.opening import Opened
from mmaviz.scene.paths import code_name
lazy from mmaviz.app.kernel.parts import KernelParts
lazy from mmaviz.app.listing.parts import ListingParts
lazy from mmaviz.app.menus import fill_menus
lazy from mmaviz.app.reloader import Reloader
lazy from mmaviz.app.requests import Requests
lazy from mmaviz.app.scene_editor import SceneEditor
lazy from mmaviz.app.touring import Touring

_TITLE_BAR, _WIDE = 36, 1700
_MENUS = "File", "Edit", "View", "Play", "Kernel", "Gallery", "Help"


@guarded
class Window(QMainWindow):
    closed = Signal()

    def __init__(self, opened: Opened) -> None:
        super().__init__()
        QApplication.setFont(qt_font(13, False, False))
        self.settings = QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "mmaviz", "window")
        self.theme_choice = stored if (stored := str(self.settings.value("theme"))) in THEMES else "system"
        self._dress()  # before there are widgets, so that none is styled twice
        self.session = session = Session(opened, self)
        self.player, self.documents = Player(session), Documents(self, session, self.settings)
        self._last_fault = ""
        self.finished = False
        self._shown: tuple[object, ...] = ()
        self.kernel: KernelParts | None = None
        self.listing: ListingParts | None = None
        self.editor: SceneEditor | None = None
        self._lay_out()
        self._connect()
        self.setAcceptDrops(True)
        geometry = self.settings.value("geometry")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            room = self.screen().availableSize()
            self.resize(min(1600, room.width()), min(1000, room.height() - _TITLE_BAR))
        if opened.path:
            self.documents.remember(opened.path)
        self.refresh()
        self.canvas.setFocus()

    def _lay_out(self) -> None:
        session = self.session
        self.menus = {title: self.menuBar().addMenu(f"&{title}") for title in _MENUS}
        self.toolbar, self.canvases, self.side = Toolbar(session), Canvases(session, self.theme), SidePanel(session)
        self.canvas, self.transport = self.canvases.own, Transport(self.player, self.theme)
        self.bars = TopBars(session, self.canvas, self.side)
        self.split = split = QSplitter(childrenCollapsible=False, handleWidth=3)
        for stretch, part in ((1, self.canvases), (0, self.side)):
            split.addWidget(part)
            split.setStretchFactor(split.count() - 1, stretch)
        split.setSizes([1000, 270])
        page = style.strip("page", self.bars, split, 1, vertical=True, spacing=4)
        self.setCentralWidget(style.strip("", self.toolbar, page, 1, self.transport, vertical=True, spacing=0))

    def _connect(self) -> None:
        session, toolbar, canvas, side = self.session, self.toolbar, self.canvas, self.side
        session.changed.connect(self.refresh)
        toolbar.search.submitted.connect(lambda text: self.requests.ask(text))
        toolbar.search.listing_pasted.connect(lambda: self.requests.paste_listing())
        toolbar.browse.clicked.connect(lambda: self.requests.browse())
        toolbar.gallery.clicked.connect(lambda: self.requests.show_gallery())
        toolbar.export.clicked.connect(lambda: self.documents.export())
        toolbar.compare.clicked.connect(self.bars.compare.toggle)
        canvas.painted.connect(lambda: QTimer.singleShot(1, self, self.finish), Qt.ConnectionType.SingleShotConnection)
        canvas.hovered.connect(lambda: side.inspector.refresh(canvas.hover, self.theme))
        canvas.edit_requested.connect(self._edit_cell)
        self.transport.edit.clicked.connect(self.toggle_editor)
        side.why.clicked.connect(self.toggle_explanation)
        side.values.cell.returnPressed.connect(canvas.setFocus)
        for chart in (side.bank_chart, side.error_chart):
            chart.pointed.connect(canvas.set_hover)
            chart.clicked.connect(lambda selection: session.look(select=selection))
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._change_theme)

    def finish(self) -> None:
        """What the first picture need not wait for."""
        if not self.finished:
            self.finished = True
            self.touring, self.reloader = Touring(self), Reloader(self.session)
            fill_menus(self)
            self.side.inspector.refresh(None, self.theme)
            self.setWindowIcon(QIcon(str(RESOURCES / "icons" / "mmaviz.svg")))

    @cached_property
    def requests(self) -> Requests:
        return Requests(self)

    def add_pane(self, pane: QWidget, share: float) -> None:
        """Left of the picture. Only one is shown at a time."""
        others, width = self.split.sizes()[:-2], int(self.width() * share)
        self.split.insertWidget(0, pane)
        self.split.setSizes([width, *(each or width for each in others), self.width() - width - 250, 250])

    def refresh(self) -> None:
        session, view = self.session, self.session.view
        key = session.run, session.index, view.color, view.label, view.explain, session.problem, self.theme
        if key != self._shown:
            if session.run not in self._shown:
                self.canvases.forget_pointer()
                self.toolbar.show_subject()
            self._shown = key
            self.toolbar.refresh()
            self.bars.refresh(self.theme)
            self.side.refresh(self.theme)
        self._refresh_code()
        if not self.player.playing:
            self._refresh_editor()
            self._show_title()
        if self.finished:
            self.side.inspector.refresh(self.canvas.hover, self.theme)
        self.side.values.refresh()
        self.transport.refresh()
        self.canvases.refresh(self.theme)

    def _refresh_code(self) -> None:
        """The parts for a kernel and for a listing are built when first needed."""
        if self.session.document.kernel and self.kernel is None:
            self.kernel = KernelParts(self)
        if self.session.document.listing and self.listing is None:
            self.listing = ListingParts(self)
        for parts in (self.kernel, self.listing):
            if parts:
                parts.refresh()

    def _refresh_editor(self) -> None:
        if self.editor and self.editor.isVisible():
            if self.session.document.is_of_code:
                self.toggle_editor()
            else:
                self.editor.refresh(self.theme)

    def _show_title(self) -> None:
        session = self.session
        path, document = session.opened.path, session.document
        name = path.name if path else document.title or code_name(document) or session.trace.steps[0].form.short_name
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – mmaviz")
        self.setWindowModified(session.unsaved)

    def toggle_explanation(self) -> None:
        session = self.session
        if multiply := related_multiply(session.trace, session.index):
            self.player.seek(session.trace.steps.index(multiply), None)
            session.restyle("explanation", explain=not session.view.explain)

    def toggle_editor(self) -> None:
        """In a narrow window it takes the side panel's room."""
        is_wanted = not (self.session.document.is_of_code or (self.editor and self.editor.isVisible()))
        if self.editor is None and is_wanted:
            self.editor = SceneEditor(self.session, self.theme)
            self.editor.close_button.clicked.connect(self.toggle_editor)
            self.add_pane(self.editor, 0.32)
        elif self.editor is None or self.editor.isVisible() == is_wanted:
            return
        self.editor.setVisible(is_wanted)
        self.side.setVisible(not is_wanted or self.width() >= _WIDE)
        (self.editor.text if is_wanted else self.canvas).setFocus()
        self.refresh()

    def escape(self) -> None:
        self.canvas.setFocus()
        self.canvases.forget_pointer()
        self.session.look(select=None)

    def _edit_cell(self) -> None:
        if not self.session.document.is_of_code:
            self.side.show()
            self.side.values.start_editing()

    def choose_theme(self, choice: str) -> None:
        self.theme_choice = choice
        self.settings.setValue("theme", choice)
        self._change_theme()

    def _change_theme(self) -> None:
        self._dress()
        self.transport.set_theme(self.theme)
        self.refresh()

    def _dress(self) -> None:
        name = style.system_theme() if self.theme_choice == "system" else self.theme_choice
        self.theme = load_theme(name)
        style.dress(self, name)

    def report_crash(self, kind: type[BaseException], error: BaseException, stack: TracebackType | None) -> None:
        details = "".join(traceback.format_exception(kind, error, stack))
        traceback.print_exception(kind, error, stack)
        self.player.pause()
        # Later, and once for each fault: it may have come from a paint, which the dialog would repeat.
        if details != self._last_fault:
            self._last_fault = details
            text = f"mmaviz hit a fault of its own ({kind.__name__}). Your scene is intact, and can be saved."
            QTimer.singleShot(0, self, lambda: message(self, text, QMessageBox.Icon.Warning, details=details))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        self.documents.open(Path(event.mimeData().urls()[0].toLocalFile()))

    def closeEvent(self, event: QCloseEvent) -> None:
        self.player.pause()
        event.setAccepted(self.documents.may_discard())
        if event.isAccepted():
            self.documents.loading.drop()
            self.session.building.drop()
            self.settings.setValue("geometry", self.saveGeometry())
            self.closed.emit()
