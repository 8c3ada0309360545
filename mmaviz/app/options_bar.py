"""Shows the options of the step on view."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from mmaviz.app import style
from mmaviz.app.session import Session
from mmaviz.machine.trace import MoveStep
lazy from mmaviz.app.options import options_of

if TYPE_CHECKING:
    from mmaviz.app.options import Option


class OptionsBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.controls: dict[str, QComboBox | QLineEdit] = {}
        self._options: dict[str, Option] = {}
        self._row = QWidget()
        self._layout = style.boxed(self, self._row, margins=(0, 0, 0, 0))

    def refresh(self) -> bool:
        """Returns whether there are any. Controls are kept where they can be, and with them the focus."""
        session, options = self.session, {}
        if not isinstance(session.step, MoveStep) and not session.document.is_of_code:  # those have bars of their own
            options = {option.name: option for option in options_of(session.document, session.run, session.index)}
        if list(options) != list(self._options):
            self._rebuild(options)
        self._options = options
        for name, control in self.controls.items():
            option = options[name]
            if isinstance(control, QComboBox):
                control.clear()
                for value, text in (option.choices or {}).items():
                    control.addItem(text, value)
                style.choose(control, option.value)
            elif not self.session.problem:
                control.setText(option.value)
                control.setCursorPosition(0)
        self.setVisible(bool(options))
        return bool(options)

    def _rebuild(self, options: dict[str, Option]) -> None:
        self.controls = {name: self._control(option) for name, option in options.items()}
        parts = [part for name, control in self.controls.items() for part in (style.label(name, "note"), control)]
        row = style.strip("", *parts, QWidget(), 1, spacing=6)
        self._layout.replaceWidget(self._row, row)
        self._row.hide()
        self._row.deleteLater()
        self._row = row

    def _control(self, option: Option) -> QComboBox | QLineEdit:
        if option.choices is not None:
            combo = style.choice(option.name, {})
            combo.activated.connect(lambda: self._change(option.name, combo.currentData))
            return combo
        field = style.code_field(f"{option.name}: press Enter to apply", option.hint)
        field.setFixedWidth(option.width + 10)
        field.returnPressed.connect(partial(self._change, option.name, field.text))
        return field

    def _change(self, name: str, read: Callable[[], str]) -> None:
        with self.session.refusing():
            self.session.edit(name, self._options[name].change(read()))
