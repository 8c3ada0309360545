"""Open, save and export, and the question that comes before losing work."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from mmaviz.app.background import Background
from mmaviz.app.session import Session
from mmaviz.errors import Error
from mmaviz.scene.opening import KERNELS, LISTINGS, PICTURES, SUFFIXES, Opened, open_file
from mmaviz.scene.paths import code_name, found_from
lazy from mmaviz.app.clipboard import copy_picture
lazy from mmaviz.app.export_dialog import ExportDialog
lazy from mmaviz.render.export import figure_image
lazy from mmaviz.scene.storage import read_scene, write_scene

_MOST_RECENT = 8
_SCENES = f"Scenes ({' '.join('*' + suffix for suffix in SUFFIXES)})"
_OPENABLE = f"Scenes, code and figures ({' '.join('*' + each for each in SUFFIXES + KERNELS + LISTINGS + PICTURES)})"
_Button = QMessageBox.StandardButton


class Documents:
    def __init__(self, window: QWidget, session: Session, settings: QSettings) -> None:
        self.window, self.session, self.settings = window, session, settings
        self.loading = Background(window)

    @property
    def recent(self) -> list[Path]:
        stored = self.settings.value("recent", [], list)
        return [Path(each) for each in stored] if isinstance(stored, list) else []

    def remember(self, path: Path) -> None:
        paths = dict.fromkeys([path.resolve(), *self.recent])
        self.settings.setValue("recent", [str(each) for each in paths][:_MOST_RECENT])

    def may_discard(self) -> bool:
        self.session.settling.emit()
        if not self.session.unsaved:
            return True
        buttons = _Button.Save | _Button.Discard | _Button.Cancel
        answer = message(self.window, "Save the changes to this scene first?", QMessageBox.Icon.Question, buttons)
        return answer == _Button.Discard or (answer == _Button.Save and self.save())

    def open(self, path: Path | None = None) -> None:
        """It is read first, and off the UI thread: a bad file must not cost the scene that is up."""
        if chosen := path or self._ask("Open", _OPENABLE):
            self.loading.start(
                lambda _: open_file(chosen, wait=False), self.show, lambda error: self.session.refuse(str(error))
            )

    def show(self, opened: Opened) -> None:
        if self.may_discard():
            self.session.open(opened)
            if opened.path:
                self.remember(opened.path)

    def save(self) -> bool:
        path = self.session.opened.path
        return self._can_be_saved() and self._may_replace(path) and self._write(path) if path else self.save_as()

    def _can_be_saved(self) -> bool:
        self.session.settling.emit()
        if draft := self.session.draft:
            self.session.refuse(f"Not saved: the text under Edit steps (Ctrl+U) does not run. {draft.fault}")
        return draft is None

    def _may_replace(self, path: Path) -> bool:
        """Ask first if another program changed the scene in the file."""
        with suppress(Error):
            if not path.exists() or found_from(read_scene(path).document, path.parent) == self.session.saved:
                return True
        question = f"{path.name} changed on disk. Replace it with the scene in this window?"
        return message(self.window, question, QMessageBox.Icon.Warning, _Button.Save | _Button.Cancel) == _Button.Save

    def save_as(self) -> bool:
        path = self._ask("Save scene", _SCENES, "yaml") if self._can_be_saved() else None
        return path is not None and self._write(path)

    def export(self) -> None:
        dialog = ExportDialog(self.window, self.session)
        if dialog.exec():
            kind = dialog.suffix
            if path := self._ask("Export figure", f"{kind.upper()} (*.{kind})", kind):
                self._attempt(lambda: dialog.save(self.window, path))
        dialog.deleteLater()

    def copy_figure(self) -> None:
        self._attempt(lambda: copy_picture(figure_image(self.session.document, self.session.run, scale=2)))

    def _write(self, path: Path) -> bool:
        if saved := self._attempt(lambda: write_scene(self.session.to_save, path, self.session.opened.original)):
            self.session.mark_saved(path)
            self.remember(path)
        return saved

    def _attempt(self, action: Callable[[], None]) -> bool:
        try:
            action()
        except Error as error:
            self.session.refuse(str(error))
            return False
        return True

    def _ask(self, title: str, kinds: str, new_suffix: str | None = None) -> Path | None:
        dialog = QFileDialog(self.window, title, str(self.settings.value("folder", "")), kinds)
        if new_suffix:
            path, document = self.session.opened.path, self.session.document
            subject = document.title or document.instruction or Path(code_name(document)).stem
            name = path.stem if path else re.sub(r"\W+", "-", subject or "scene").strip("-")
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            dialog.setDefaultSuffix(new_suffix)
            dialog.selectFile(f"{name.lower()[:60]}.{new_suffix}")
        else:
            dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
        dialog.deleteLater()
        if chosen:
            self.settings.setValue("folder", str(chosen.parent))
        return chosen


def message(
    parent: QWidget, text: str, icon: QMessageBox.Icon, buttons: _Button = _Button.Ok, details: str = ""
) -> int:
    box = QMessageBox(icon, "mmaviz", "", buttons, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    box.setDetailedText(details)
    answer = box.exec()
    box.deleteLater()
    return answer
