from PySide6.QtCore import Qt
from PySide6.QtTest import QTest


def test_a_double_click_turns_the_page_of_the_banks(start):
    user = start("register-banks")
    for wanted in (0xC0, 0xB0):
        QTest.mouseDClick(user.canvas, Qt.MouseButton.LeftButton, pos=user.cell("pages", 0, 0))
        assert user.session.run.shown.instruction.address == wanted
