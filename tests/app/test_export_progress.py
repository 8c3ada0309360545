import pytest
from PIL import Image
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QPushButton, QWidget

from mmaviz import Error
from mmaviz.api.scenes import open_scene
from mmaviz.app.exporting import run_with_progress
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


@pytest.mark.parametrize("name, options", [("a.png", {"scale": 3}), ("a.svg", {}), ("a.csv", {})])
def test_a_still_is_the_file_that_a_script_gets(parent, tmp_path, name, options):
    assert exported(parent, tmp_path / name, **options)
    [scripted] = open_scene("start").export(tmp_path / f"scripted-{name}", **options)
    assert (tmp_path / name).read_bytes() == scripted.read_bytes()


def test_a_still_that_cannot_be_written_says_so(parent, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(Error, match=r"a\.png"):
        exported(parent, tmp_path / "file" / "a.png")
