import pytest
from PIL import Image
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QPushButton, QWidget

from mmaviz import Error
from mmaviz.app.animation_export import run_with_progress
from mmaviz.render.options import Options
from mmaviz.scene.opening import open_target


@pytest.fixture
def parent(qtbot):
    qtbot.addWidget(widget := QWidget())
    return widget


def exported(parent, path, **options):
    opened = open_target("start", None)
    return run_with_progress(parent, opened.document, opened.run, path, Options(**options))


def test_the_file_is_written(parent, tmp_path):
    assert exported(parent, tmp_path / "a.gif", seconds=1, fps=2)
    with Image.open(tmp_path / "a.gif") as image:
        assert image.n_frames == 2


@pytest.mark.parametrize("how", ["button", "close"])
def test_cancelling_midway_leaves_the_file_alone(how, parent, tmp_path):
    def watch():
        if (bar := parent.findChild(QProgressBar)).value() > 0:
            timer.stop()
            parent.findChild(QPushButton).click() if how == "button" else bar.window().close()

    (tmp_path / "a.gif").write_bytes(b"old")
    timer = QTimer(parent, interval=1)
    timer.timeout.connect(watch)
    timer.start()
    assert not exported(parent, tmp_path / "a.gif")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def test_a_failure_reaches_the_caller(parent, tmp_path):
    with pytest.raises(Error, match="too short"):
        exported(parent, tmp_path / "a.gif", seconds=0.01)
