"""The code of the fix that was just applied."""

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from mmaviz.app import style
from mmaviz.app.pitch_chart import PitchChart
from mmaviz.app.session import Session
from mmaviz.figure.theme import Theme
from mmaviz.render.fonts import qt_font
from mmaviz.scene.fixed_code import fixed_code
lazy from mmaviz.analysis.kernel.fixes import fix_code

_MOST_LINES = 6


class FixBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.sweep = session, PitchChart()
        self.code = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.code.setObjectName("code")
        self.code.setFont(qt_font(12, False, True))
        style.described(self.code, "The code to paste")
        self.copy = style.button("Copy code", "Copy the new indices and the CuTe layout")
        self.stop = style.button(
            "Stop comparing", "Show one picture again. A scene keeps its fix; Ctrl+Z takes it back"
        )
        buttons = style.strip("", self.copy, self.stop, vertical=True, spacing=4)
        style.boxed(self, self.code, 1, buttons, margins=(0, 0, 0, 0)).setAlignment(buttons, Qt.AlignmentFlag.AlignTop)
        self.copy.clicked.connect(self._copy)
        self.stop.clicked.connect(self._stop)

    def refresh(self, theme: Theme) -> None:
        run = self.session.run
        self.setVisible(run.before is not None)
        self.sweep.hide()
        if run.moment and run.moment.fix:
            self.code.setPlainText(fix_code(run.moment.fix))
        elif run.before and run.other:
            self.code.setPlainText(fixed_code(run, run.trace.tiles[run.before.tile]))
            self.sweep.show_fix(run.other.trace, run.trace, run.before.tile, theme)
        self.code.setFixedHeight(min(self.code.blockCount(), _MOST_LINES) * self.code.fontMetrics().lineSpacing() + 20)
        self.copy.setText("Copy code")

    def _stop(self) -> None:
        if self.session.run.kernel:
            self.session.restyle("comparison", fix=None)
        else:
            self.session.edit("comparison", replace(self.session.document, compare=None))

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.code.toPlainText())
        self.copy.setText("Copied")
