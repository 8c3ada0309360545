import pytest
from PIL import Image, ImageSequence
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication
from PySide6.QtWidgets import QDialogButtonBox

import mmaviz


@pytest.fixture
def user(start):
    return start("movmatrix")


def test_the_dialog_saves_with_its_options(user, tmp_path):
    def choose(dialog):
        dialog.page_width.setEditText("9")
        assert "from 400 to 4000" in dialog.preview.text()
        assert not dialog.buttons.button(QDialogButtonBox.StandardButton.Save).isEnabled()
        dialog.page_width.setEditText("900")
        user.choose(dialog.scale, "1.5")
        user.choose(dialog.theme, "print")
        user.click(dialog.transparent)
        assert dialog.size_note.text().startswith("1350 × ")
        user.push(dialog, "Save")

    user.answering("Ctrl+E", choose, tmp_path / "a")
    image = Image.open(tmp_path / "a.png")
    assert (image.width, image.getpixel((0, 0))[3]) == (1350, 0)


@pytest.mark.parametrize(
    "kind, name, opening", [("pdf", "a.pdf", b"%PDF"), ("csv", "a.csv", b"figure,"), ("frames", "a-1.png", b"\x89PNG")]
)
def test_the_dialog_saves_each_format(user, tmp_path, kind, name, opening):
    def choose(dialog):
        user.choose(dialog.kind, kind)
        user.push(dialog, "Save")

    user.answering("Ctrl+E", choose, tmp_path / "a")
    assert (tmp_path / name).read_bytes().startswith(opening)


def test_the_dialog_saves_a_gif_and_offers_no_mp4_without_ffmpeg(user, tmp_path, monkeypatch):
    def choose(dialog):
        assert dialog.kind.findData("mp4") == -1
        user.choose(dialog.kind, "gif")
        dialog.seconds.setEditText("1")
        user.push(dialog, "Save")

    def wait(progress):
        user.qtbot.waitUntil(progress.isHidden)

    monkeypatch.setenv("PATH", str(tmp_path))
    user.answering("Ctrl+E", choose, tmp_path / "a", wait)
    assert sum(frame.info["duration"] for frame in ImageSequence.Iterator(Image.open(tmp_path / "a.gif"))) == 1000


def test_copying(user):
    clipboard = QGuiApplication.clipboard()
    user.press("Ctrl+Shift+C")
    assert clipboard.image().width() >= 1600

    def copy(dialog):
        user.choose(dialog.page_width, "600")
        user.click(dialog.copy_button)
        assert clipboard.image().width() == 600
        user.choose(dialog.kind, "csv")
        user.click(dialog.copy_button)
        assert clipboard.text().startswith("figure,")
        user.push(dialog, "Cancel")

    user.answering("Ctrl+E", copy)


def test_a_picture_opens_live_and_save_asks_for_a_name(user, tmp_path):
    for name in ("a.png", "b.svg"):
        mmaviz.Scene(instruction="movmatrix", title=name).export(tmp_path / name)
    before = (tmp_path / "a.png").read_bytes()
    user.answering("Ctrl+O", tmp_path / "a.png")
    user.answering("Ctrl+S", tmp_path / "a")
    assert (tmp_path / "a.png").read_bytes() == before
    assert mmaviz.load_scene(tmp_path / "a.yaml").keys()["title"] == "a.png"
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(tmp_path / "b.svg")])
    plain = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    user.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, *plain))
    user.wait_for_files()
    assert user.session.document.title == "b.svg"


def test_the_theme_menu(user):
    before = user.picture()
    user.menu("View", "Theme", "Colorblind")
    assert user.picture() != before
    user.menu("View", "Theme", "System")


def test_existing_frames_are_not_replaced_unasked(user, tmp_path):
    def choose(dialog):
        user.choose(dialog.kind, "frames")
        user.push(dialog, "Save")

    (tmp_path / "a-1.png").write_bytes(b"old")
    user.answering("Ctrl+E", choose, tmp_path / "a", lambda box: user.push(box, "Cancel"))
    assert (tmp_path / "a-1.png").read_bytes() == b"old"
