"""A slider for each free name in the formulas."""

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QSlider, QWidget

from mmaviz.app import style
from mmaviz.app.session import Session
from mmaviz.scene.schema import Variable
from mmaviz.scene.typed import read_range
from mmaviz.scene.variables import value_of, values_of


class VariableControl(QWidget):
    def __init__(self, session: Session, name: str) -> None:
        super().__init__()
        self.session, self.name = session, name
        self.value = style.label()
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setPageStep(1)
        self.slider.setFixedWidth(150)
        style.described(self.slider, f"The value of {name}")
        self.span = style.code_field(f"The range of {name}, such as 0 to 48 by 16, or one value: press Enter")
        self.span.setFixedWidth(140)
        self.all = QCheckBox("all")
        style.described(self.all, f"The verdict covers every value of {name}")
        style.boxed(self, self.value, self.slider, self.span, self.all, margins=(0, 0, 12, 0), spacing=6)
        self.slider.valueChanged.connect(self._slid)
        self.span.returnPressed.connect(self._ranged)
        self.all.clicked.connect(lambda: self._set(replace(self._variable(), all=self.all.isChecked())))

    def _variable(self) -> Variable:
        own = self.session.run.expanded.variables[self.name]
        return own if isinstance(own, Variable) else Variable(first=own, last=own)

    def refresh(self) -> None:
        own = self._variable()
        self.value.setText(f"{self.name} = {value_of(own)}")
        self.value.setMinimumWidth(self.value.fontMetrics().horizontalAdvance(f"{self.name} = {own.last}0"))
        self.all.setChecked(own.all)
        if not self.session.problem:
            self.span.setText(f"{own.first} to {own.last}" + f" by {own.step}" * (own.step > 1))
            self.slider.blockSignals(True)
            self.slider.setRange(0, min(len(values_of(own)), 1 << 30) - 1)
            self.slider.setValue(values_of(own).index(value_of(own)))
            self.slider.blockSignals(False)

    def _slid(self, at: int) -> None:
        self._set(replace(self._variable(), value=values_of(self._variable())[at]), sliding=True)

    def _ranged(self) -> None:
        with self.session.refusing():
            self._set(replace(read_range(self.span.text()), all=self._variable().all))

    def _set(self, variable: Variable, sliding: bool = False) -> None:
        document = self.session.document
        self.session.edit(
            f"value of {self.name}", replace(document, variables=document.variables | {self.name: variable}), sliding
        )


class VariablesBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.controls: dict[str, VariableControl] = {}
        self._layout = style.boxed(self, QWidget(), 1, margins=(0, 0, 0, 0))

    def refresh(self) -> None:
        names = self.session.run.expanded.variables
        for name in self.controls.keys() - names.keys():
            control = self.controls.pop(name)
            control.hide()
            control.deleteLater()
        for name in names:
            if name not in self.controls:
                self.controls[name] = VariableControl(self.session, name)
                self._layout.insertWidget(self._layout.count() - 1, self.controls[name])
            self.controls[name].refresh()
        self.setVisible(bool(names))
