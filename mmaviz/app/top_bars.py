"""Above the picture: the verdict, and whichever bars edit the step on view."""

from functools import partial

from PySide6.QtWidgets import QWidget

from mmaviz.app import style
from mmaviz.app.address_bar import AddressBar
from mmaviz.app.compare_bar import CompareBar
from mmaviz.app.options_bar import OptionsBar
from mmaviz.app.session import Session
from mmaviz.app.side_panel import SidePanel
from mmaviz.app.verdict_bar import VerdictBar
from mmaviz.figure.theme import Theme
from mmaviz.machine.trace import MultiplyStep
lazy from mmaviz.app.fix_bar import FixBar
lazy from mmaviz.app.layout_bar import LayoutBar
lazy from mmaviz.app.questions import settle
lazy from mmaviz.app.variables_bar import VariablesBar


class TopBars(QWidget):
    """The rarer bars are built when first needed."""

    def __init__(self, session: Session, canvas: QWidget, side: SidePanel) -> None:
        super().__init__()
        self.session, self._canvas, self._side = session, canvas, side
        self.verdict, self.address = VerdictBar(session), AddressBar(session)
        self.options, self.compare = OptionsBar(session), CompareBar(session)
        self.fix: FixBar | None = None
        self.reading: LayoutBar | None = None
        self.variables: VariablesBar | None = None
        parts = self.verdict, self.address, self.options, self.compare
        self.column = style.boxed(self, *parts, margins=(12, 6, 12, 0), vertical=True, spacing=5)
        self.verdict.applied.connect(canvas.setFocus)
        for field in (self.address.formula, self.address.column, self.address.active):
            field.returnPressed.connect(canvas.setFocus)

    def refresh(self, theme: Theme) -> None:
        step = self.session.step
        self._add_what_is_needed()
        self.verdict.refresh(theme)
        for bar in (self.address, self.compare, self.reading, self.variables):
            if bar:
                bar.refresh()
        displaced = self.options.refresh() and not (isinstance(step, MultiplyStep) and step.mma.can_be_tiled)
        self.address.setVisible(not displaced and self.address.target() is not None)
        if self.fix:
            self.fix.refresh(theme)

    def _add_what_is_needed(self) -> None:
        session = self.session
        if session.document.layout is not None and self.reading is None:
            self.reading = LayoutBar(session, partial(settle, self))
            self.column.insertWidget(self.column.indexOf(self.verdict) + 1, self.reading)
            self.reading.access.activated.connect(lambda: self._canvas.setFocus())
        if session.run.expanded.variables and self.variables is None:
            self.variables = VariablesBar(session)
            self.column.insertWidget(self.column.indexOf(self.address) + 1, self.variables)
        if session.run.before and self.fix is None:
            self.fix = FixBar(session)
            self.fix.stop.clicked.connect(self._canvas.setFocus)
            self.column.addWidget(self.fix)
            self._side.column.addWidget(self.fix.sweep)
