"""Right of the picture: the inspector, the values and the charts."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from mmaviz.app import style
from mmaviz.app.bank_chart import BankChart
from mmaviz.app.error_chart import ErrorChart
from mmaviz.app.inspector import Inspector
from mmaviz.app.session import Session
from mmaviz.app.values import Values
from mmaviz.figure.theme import Theme
from mmaviz.machine.trace import LaneStep, ListingStep, MoveStep, MultiplyStep
lazy from mmaviz.app.write_dialog import WriteDialog


class SidePanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.inspector, self.values = Inspector(session), Values(session)
        self.bank_chart, self.error_chart = BankChart(), ErrorChart()
        self.why = style.button("Why these bits?", "Show how the selected element of D was rounded (Ctrl+D)")
        self.write = style.button("As code…", "Write a layout of this step as C, CuTe or Triton (Ctrl+K)")
        buttons = style.strip("", self.why, self.write, spacing=5)
        parts = self.inspector, 1, buttons, self.values, self.bank_chart, self.error_chart
        self.column = style.boxed(self, *parts, margins=(12, 8, 10, 6), vertical=True, spacing=8)
        self.setObjectName("side")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setMinimumWidth(250)
        self.write.clicked.connect(self.write_as_code)

    def refresh(self, theme: Theme) -> None:
        session = self.session
        # A listing has no values to round.
        multiply = session.step if isinstance(session.step, MultiplyStep) and not session.document.listing else None
        move = session.step if isinstance(session.step, MoveStep) and not session.run.before else None
        self.bank_chart.show_access(move.access if move else None, theme)
        self.error_chart.show_step(multiply, theme)
        self.why.setVisible(multiply is not None)
        self.why.setText("Back to the layout" if session.view.explain else "Why these bits?")
        self.values.setVisible(not session.document.is_of_code)
        self.write.setVisible(not isinstance(session.step, LaneStep | ListingStep))

    def write_as_code(self) -> None:
        if not isinstance(self.session.step, LaneStep | ListingStep):
            WriteDialog(self.window(), self.session.step).open()
