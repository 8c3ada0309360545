"""Where a caption and call-outs are typed."""

from collections.abc import Callable

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QLineEdit, QWidget

from mmaviz.app import style
from mmaviz.app.tour import Tour
from mmaviz.errors import Error
from mmaviz.scene.schema import MAX_CALLOUT_TEXT, MAX_CALLOUTS, MAX_CAPTION, Callout, View
from mmaviz.scene.spots import check_spots


class ShotDialog(QDialog):
    def __init__(self, parent: QWidget, tour: Tour) -> None:
        super().__init__(parent)
        self.session = session = tour.session
        self.view = view = session.view
        self.setWindowTitle("Caption and call-outs")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(640)
        self.caption = _text_field("Caption", view.caption or "", MAX_CAPTION)
        self.rows: list[tuple[QLineEdit, QLineEdit]] = []
        offered = [*((each.select, each.text) for each in view.callouts), (view.select or "", "")]
        for select, text in (offered + [("", "")] * MAX_CALLOUTS)[:MAX_CALLOUTS]:
            target = style.code_field("What it points at", "A[1,3] in tiles")
            target.setText(select)
            target.setFixedWidth(210)
            self.rows.append((target, _text_field("What it says", text, MAX_CALLOUT_TEXT)))
        self.play = QCheckBox("Play the step when the shot comes up")
        self.play.setChecked(view.play)
        self.problem = style.label(bold=True)
        self.problem.setWordWrap(True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.rejected.connect(self.reject)
        role, touring = QDialogButtonBox.ButtonRole.AcceptRole, bool(session.document.shots)
        self.keep = buttons.addButton(f"Update shot {session.shot + 1}" if touring else "Apply", role)
        self.keep.clicked.connect(lambda: self._finish(tour.update if touring else self._apply))
        self.keep.setDefault(True)
        self.add = buttons.addButton("Add as shot", role)
        self.add.clicked.connect(lambda: self._finish(tour.add))
        style.boxed(
            self,
            style.label("Caption", bold=True),
            self.caption,
            style.label("Call-outs", bold=True),
            *(style.strip("", target, text, 1) for target, text in self.rows),
            self.play,
            self.problem,
            buttons,
            margins=(14, 12, 14, 12),
            vertical=True,
        )
        self.caption.setFocus()

    def _apply(self, view: View) -> None:
        self.session.rewrite("caption and call-outs", replace(self.session.document, view=view))

    def _finish(self, use: Callable[[View], None]) -> None:
        typed = [(target.text().strip(), text.text().strip()) for target, text in self.rows]
        callouts = tuple(Callout(select=select, text=text) for select, text in typed if text)
        caption = self.caption.text().strip() or None
        view = replace(self.view, caption=caption, callouts=callouts, play=self.play.isChecked())
        try:
            check_spots(view, self.session.trace)
        except Error as error:
            self.problem.setText(str(error))
            return
        use(view)
        self.accept()


def _text_field(name: str, text: str, longest: int) -> QLineEdit:
    field = QLineEdit(text, maxLength=longest, placeholderText=name)
    field.setStyleSheet('font-family: "IBM Plex Sans";')
    field.setCursorPosition(0)
    style.described(field, name)
    return field
