"""The one search box."""

import re
from functools import cached_property

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtGui import QFocusEvent, QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QCompleter

from mmaviz.analysis.selection import looks_like_selection
from mmaviz.app import style
from mmaviz.app.guard import guarded
from mmaviz.isa import catalogue, targets
from mmaviz.isa.spelling import MAX_LENGTH
from mmaviz.notation.c_index import LANE
from mmaviz.render.fonts import qt_font
from mmaviz.scene.gallery import gallery

_MOST_SUGGESTIONS = 200


@guarded
class SearchBox(style.Field):
    submitted = Signal(str)
    listing_pasted = Signal()

    def __init__(self) -> None:
        super().__init__()
        style.described(
            self,
            "Search",
            (
                "An instruction, with or without an index formula after it; a "
                "gallery name; or what to select, such as A[1,3] (Ctrl+L)"
            ),
        )
        self.setPlaceholderText("Type an instruction, or paste index code, a layout or SASS")
        self.setFont(qt_font(14, False, True))
        self.setMaxLength(MAX_LENGTH + 1)
        self.textEdited.connect(self._suggest)

    @cached_property
    def _suggestions(self) -> QStringListModel:
        return QStringListModel(self)

    @cached_property
    def suggester(self) -> QCompleter:
        suggester = QCompleter(self._suggestions, self)
        suggester.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        suggester.setMaxVisibleItems(14)
        suggester.setWidget(self)
        suggester.activated.connect(self._submit)
        return suggester

    def _suggest(self, text: str) -> None:
        is_name = text.strip() and not looks_like_selection(text) and not LANE.search(text)
        found = [form.short_name for form in catalogue.search(text)] if is_name else []
        found += [name for name in gallery() if text.strip() and text.strip().lower() in name]
        self._suggestions.setStringList(
            sorted(found, key=lambda name: not name.startswith(text.lower()))[:_MOST_SUGGESTIONS]
        )
        if popup := self.suggester.popup():
            popup.setFont(qt_font(13, False, True))
            if found:
                self.suggester.complete()
                popup.setCurrentIndex(self._suggestions.index(-1))
            else:
                popup.hide()

    def _submit(self, text: str) -> None:
        if popup := self.suggester.popup():
            # A late focus event of the popup's would otherwise take the focus back from the picture.
            popup.setFocusProxy(None)  # type: ignore[arg-type]
            popup.hide()
        self.submitted.emit(text)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        popup = self.suggester.popup()
        if event.matches(QKeySequence.StandardKey.Paste) and is_listing(QGuiApplication.clipboard().text()):
            self.listing_pasted.emit()
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif popup and popup.isVisible() and popup.currentIndex().isValid():
            self._submit(popup.currentIndex().data())
        else:
            self._submit(self.text())

    def mousePressEvent(self, event: object) -> None:
        """The first click selects the text, as in a browser's address bar."""
        if self._fresh:
            self._fresh = False
            self.selectAll()
        else:
            super().mousePressEvent(event)  # type: ignore[arg-type]

    _fresh = False

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._fresh = event.reason() == Qt.FocusReason.MouseFocusReason
        super().focusInEvent(event)


def is_listing(text: str) -> bool:
    """One line of SASS names an instruction; more are a listing."""
    return len(re.findall(r"\b[A-Z][A-Z0-9.]{2,60} +U?[RP](?:\d+|[ZT]),", text[:100_000])) > 1


def arch_names() -> dict[str, str]:
    return {str(arch): f"sm_{arch} {name}" for arch, name in targets.GENERATIONS.items()}
