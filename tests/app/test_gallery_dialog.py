from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from mmaviz.scene.gallery import gallery


def opened(user):
    user.click(user.window.toolbar.gallery)
    dialog = QApplication.activeModalWidget()
    dialog.activateWindow()
    user.qtbot.waitUntil(lambda: QApplication.focusWidget() is dialog.cards)
    return dialog


def test_it_opens_before_its_pictures_and_then_draws_them_all(user):
    dialog = opened(user)
    assert len(dialog.waiting) > len(gallery()) / 2
    assert "fragment" in dialog.about.text()
    user.qtbot.waitUntil(lambda: not dialog.waiting, timeout=30_000)
    cards = [card for card in map(dialog.cards.item, range(dialog.cards.count())) if not card.icon().isNull()]
    assert len({card.text() for card in cards}) == len(gallery())
    for card in cards:
        image = card.icon().pixmap(dialog.cards.iconSize()).toImage()
        assert len({image.pixel(x, y) for x in range(0, 200, 7) for y in range(0, 110, 7)}) > 5, card.text()
    user.press("Esc")
    assert user.session.document.title == "From shared memory to an mma"


def test_arrows_pass_the_headings_and_enter_opens(user):
    dialog = opened(user)
    user.press("Up", "Right")
    assert dialog.about.text().startswith("No lane holds a whole row")
    for _ in range(5):
        user.press("Down")
        assert dialog.cards.currentItem().toolTip()
    assert dialog.cards.currentRow() > 9
    title = dialog.cards.currentItem().text()
    user.press("Return")
    assert user.session.document.title == title
    assert QApplication.activeModalWidget() is None


def test_a_double_click_opens(user):
    cards = opened(user).cards
    at = cards.visualItemRect(cards.item(2)).center()
    user.click(cards.viewport(), at)
    QTest.mouseDClick(cards.viewport(), Qt.MouseButton.LeftButton, pos=at)
    user.wait_for_files()
    assert user.session.document.title == "The fragments of m16n8k16"
