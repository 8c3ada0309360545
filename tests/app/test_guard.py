from PySide6.QtWidgets import QWidget

from mmaviz.app.guard import guarded


def test_an_exception_in_a_handler_is_reported_and_survived(qtbot):
    @guarded
    class Faulty(QWidget):
        def showEvent(self, event):
            len()

    widget = Faulty()
    qtbot.addWidget(widget)
    with qtbot.captureExceptions() as caught:
        widget.show()
    assert [kind for kind, _, _ in caught] == [TypeError]
    assert widget.isVisible()
