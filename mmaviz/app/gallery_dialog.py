"""Shows the gallery's scenes as thumbnails, section by section."""

from collections import deque
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPixmap, QResizeEvent
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QListWidget, QListWidgetItem, QWidget

from mmaviz.app import style
from mmaviz.app.background import Background
from mmaviz.app.guard import guarded
from mmaviz.figure.theme import Theme
from mmaviz.render.fonts import qt_font
from mmaviz.render.thumbnail import thumbnail
from mmaviz.scene.gallery import sections
from mmaviz.scene.opening import Opened, open_file
from mmaviz.scene.schema import Document
from mmaviz.scene.storage import read_scene

_PICTURE, _CARD = QSize(216, 120), QSize(236, 170)
_PATH = Qt.ItemDataRole.UserRole
_ABOUT = Qt.ItemDataRole.AccessibleDescriptionRole


@guarded
class GalleryDialog(QDialog):
    chosen = Signal(Path)

    def __init__(self, parent: QWidget, theme: Theme) -> None:
        super().__init__(parent)
        self.theme = theme
        self.setWindowTitle("Gallery")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.cards = QListWidget()
        self.cards.setAccessibleName("Scenes")
        self.cards.setViewMode(QListWidget.ViewMode.IconMode)
        self.cards.setMovement(QListWidget.Movement.Static)
        self.cards.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.cards.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.cards.setIconSize(_PICTURE)
        self.cards.setSpacing(4)
        self.cards.setWordWrap(True)
        self.about = style.label()
        self.about.setWordWrap(True)
        self.about.setMinimumHeight(40)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Open | QDialogButtonBox.StandardButton.Cancel)
        below = style.strip("", self.about, 1, buttons, spacing=24)
        style.boxed(self, self.cards, 1, below, margins=(12, 12, 12, 12), vertical=True)

        self.waiting: deque[QListWidgetItem] = deque()
        self._opener = Background(self)
        self._headings: list[QListWidgetItem] = []
        self._list()
        self._open_next()
        self.cards.currentItemChanged.connect(self._describe)
        self.cards.setCurrentItem(self.waiting[0])
        self.cards.itemActivated.connect(self._open)
        buttons.accepted.connect(self._open)
        buttons.rejected.connect(self.reject)
        self.resize(min(1030, parent.width()), int(parent.height() * 0.85))

    def _list(self) -> None:
        blank = QPixmap(_PICTURE)
        blank.fill(QColor(self.theme.empty))
        for title, paths in sections().items():
            heading = QListWidgetItem(title, self.cards)
            heading.setFlags(Qt.ItemFlag.NoItemFlags)
            heading.setFont(qt_font(15, True, False))
            heading.setForeground(QColor(self.theme.ink))
            heading.setTextAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignBottom)
            self._headings.append(heading)
            for path in paths:
                card = QListWidgetItem(QIcon(blank), "", self.cards)
                card.setSizeHint(_CARD)
                card.setData(_PATH, str(path))
                self.waiting.append(card)

    def _open_next(self) -> None:
        """A scene may run a kernel, so it is opened off the UI thread."""
        if self.waiting:
            path = Path(self.waiting[0].data(_PATH))
            self._opener.start(lambda _: open_file(path), self._fill)

    def _name(self, card: QListWidgetItem, document: Document) -> None:
        card.setText(document.title or "")
        card.setData(_ABOUT, document.about or "")
        card.setToolTip(style.tip(document.about or ""))

    def _fill(self, opened: Opened) -> None:
        card, document, ratio = self.waiting.popleft(), opened.document, self.devicePixelRatioF()
        self._name(card, document)
        picture = QPixmap.fromImage(thumbnail(document, opened.run, self.theme, _PICTURE * ratio))
        picture.setDevicePixelRatio(ratio)
        icon = QIcon(picture)
        # Qt would tint it, and colours have a meaning.
        icon.addPixmap(picture, QIcon.Mode.Selected)
        card.setIcon(icon)
        self._open_next()

    def _describe(self, card: QListWidgetItem | None) -> None:
        if card and card.data(_PATH):
            if card.data(_ABOUT) is None:
                self._name(card, read_scene(Path(card.data(_PATH))).document)
            self.about.setText(card.data(_ABOUT))

    def _open(self) -> None:
        if self.isVisible():
            path = Path(self.cards.currentItem().data(_PATH))
            self.accept()
            self.chosen.emit(path)

    def resizeEvent(self, event: QResizeEvent) -> None:
        for heading in self._headings:
            heading.setSizeHint(QSize(self.cards.width() - 32, 30))
