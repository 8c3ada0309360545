import pytest
from PIL import Image

import mmaviz
from tests.scenes import GEMM


def test_save_open_and_recent(start, tmp_path):
    path = tmp_path / "mine.yaml"
    user = start()
    user.formula("lane * 64")
    assert user.window.isWindowModified()
    user.answering("Ctrl+S", path)
    assert not user.window.isWindowModified()
    assert mmaviz.load_scene(path).keys()["index"] == "lane * 64"
    user.search("movmatrix")
    user.answering("Ctrl+O", path)
    assert "32 wavefronts" in user.verdict
    later = start()
    later.menu("File", "Open recent", str(path))
    assert "32 wavefronts" in later.verdict


def test_a_bad_file_names_its_line_and_the_picture_stays(user, tmp_path):
    (path := tmp_path / "bad.yaml").write_text(GEMM.replace("sm_80", "sm_12"))
    before = user.picture()
    user.answering("Ctrl+O", path)
    assert "line 3" in user.verdict
    assert user.picture() == before


@pytest.mark.parametrize(
    "answer, closes, saves", [("Cancel", False, False), ("Discard", True, False), ("Save", True, True)]
)
def test_unsaved_work_prompts(start, tmp_path, answer, closes, saves):
    (path := tmp_path / "gemm.yaml").write_text(GEMM)
    user = start(path)
    user.formula("lane % 8")
    user.answering("Ctrl+Q", answer)
    assert user.window.isVisible() != closes
    assert ("lane % 8" in path.read_text()) == saves
    assert "# registers may be permuted" in path.read_text()


def test_looking_around_does_not_prompt_and_the_geometry_is_remembered(start):
    user = start()
    user.window.resize(user.window.width(), 610)
    user.press("Right", "PgDown")
    user.answering("Ctrl+Q")
    assert not user.window.isVisible()
    assert start().window.height() == 610


@pytest.mark.parametrize("kind", ["png", "svg"])
def test_the_export_dialog_saves_the_figure(user, tmp_path, kind):
    def choose(dialog):
        user.choose(dialog.kind, kind)
        user.push(dialog, "Save")

    user.answering("Ctrl+E", choose, tmp_path / "figure")
    path = tmp_path / f"figure.{kind}"
    if kind == "png":
        assert 800 <= Image.open(path).width <= 1600
    else:
        assert "16 wavefronts" in path.read_text("utf-8")
