import errno
import os

import pytest

import mmaviz
from mmaviz.scene.gallery import gallery
from mmaviz.scene.schema import View
from mmaviz.scene.storage import read_scene, write_scene
from mmaviz.scene.tour import with_shots
from tests.scenes import GEMM, document_of


@pytest.fixture
def path(tmp_path):
    return tmp_path / "scene.yaml"


def refusal(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(mmaviz.Error) as caught:
        mmaviz.load_scene(path)
    return str(caught.value)


@pytest.mark.parametrize("name", gallery())
def test_gallery_scenes_round_trip(name, path):
    scene = mmaviz.load_scene(gallery()[name])
    scene.save(path)
    assert mmaviz.load_scene(path) == scene
    mmaviz.Scene(**scene.keys()).save(path)
    assert mmaviz.load_scene(path) == scene


@pytest.mark.parametrize("title", ["off", "8:1", "1e3", "null", "a: b # c", "größe ×2", "two\nlines", "'\"<&"])
def test_text_that_looks_like_other_yaml_stays_text(title, path):
    mmaviz.Scene(instruction="movmatrix", title=title).save(path)
    assert mmaviz.load_scene(path).keys()["title"] == title


@pytest.mark.parametrize("start, newline", [("", "\n"), ("\ufeff", "\r\n")], ids=["plain", "bom-crlf"])
def test_saving_an_edit_keeps_comments(start, newline, path):
    path.write_bytes((start + "# my note\n" + GEMM).replace("\n", newline).encode())
    keys = mmaviz.load_scene(path).keys() | {"arch": "sm_90"}
    assert keys["title"] == "One k step of a GEMM"
    write_scene(document_of(keys), path, read_scene(path).content)
    assert mmaviz.load_scene(path).keys() == keys
    assert "# my note" in path.read_text()
    assert "# registers may be permuted" in path.read_text()


def test_changing_the_view_from_python_keeps_comments(path):
    path.write_text(GEMM)
    mmaviz.load_scene(path).changed(color="bank").save(path)
    assert "# registers may be permuted" in path.read_text()


@pytest.mark.parametrize("failing", ["fsync", "replace"])
def test_a_failed_save_leaves_the_old_file_and_nothing_else(failing, path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path.write_text(GEMM)
    monkeypatch.setattr(os, failing, full)
    with pytest.raises(mmaviz.Error, match="No space left"):
        mmaviz.Scene(instruction="movmatrix").save(path)
    assert path.read_text() == GEMM
    assert list(path.parent.iterdir()) == [path]


def test_saving_keeps_links_and_permissions(path):
    path.write_text(GEMM)
    path.chmod(0o600)
    (link := path.with_name("link.yaml")).symlink_to(path)
    mmaviz.Scene(instruction="movmatrix").save(link)
    assert link.is_symlink()
    assert "movmatrix" in path.read_text()
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "good, bad, line, mention",
    [
        ("format: 1", "format: 2", 1, "newer"),
        ("title:", "titel:", 2, "titel"),
        ("sm_80", "sm_12", 3, "sm_12"),
        ("Sw<2,3,3> o", "Sw<2,3 o", 5, "Sw"),
        ("f16, values: ones", "f17, values: ones", 6, "f17"),
        ("[16, 8]", "[16, 0]", 6, "shape"),
        ("  B:", "\tB:", 6, "tab"),
        ("run: ldmatrix.x4", "run: ldmatrx.x4", 8, "ldmatrix"),
        ('row: "lane % 16"', 'row: "lane"', 8, "ane 16"),
        ("lane % 16 * 8", "lane % 16 * 8 + (lane == 3)", 9, "ane 3"),
        ("a: fa,", "a: fx,", 10, "fx"),
        ("step: 1", "step: 4", 11, "3 steps"),
        ("A[1,3]", "A[16,3]", 11, "16 rows"),
        ("color: lane", "color: pink", 11, "wavefront"),
    ],
)
def test_an_error_names_its_line(good, bad, line, mention, path):
    message = refusal(path, GEMM.replace(good, bad))
    assert f"{path}, line {line}:" in message
    assert mention in message


def steps(number):
    return "format: 1\nsteps:\n" + "- {run: movmatrix, from: A}\n" * number + "tiles: {A: {}}\n"


ALIASES = "format: 1\na0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(6))
LOAD = "format: 1\ninstruction: ldmatrix.x4\n"
REFUSED = {
    "empty": ("", "format: 1"),
    "not text": (b"\x89PNG\r\n\x1a\n\0", "UTF-8"),
    "python tag": (LOAD + "title: !!python/name:math.pi ''\n", "line 3"),
    "bytes": (LOAD + "#" * 256 * 1024, "256 KiB"),
    "values": (ALIASES, "100,000"),
    "depth": (LOAD + "view: " + "[" * 13 + "]" * 13, "12"),
    "steps": (steps(257), "256"),
    "tiles": (LOAD + "tiles:\n" + "".join(f"  T{n}: {{}}\n" for n in range(65)), "64"),
    "elements": (LOAD + "tiles: {A: {shape: [2048, 2048]}}", "2,097,152"),
    "shared memory": (LOAD + "tiles: {A: {shape: [512, 512]}}", "227"),
    "formula": (LOAD + "index: lane * 8" + " + 0" * 500, "2,?000"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_limits_and_files_that_are_no_scene(case, path):
    path.write_bytes(content if isinstance(content := REFUSED[case][0], bytes) else content.encode())
    with pytest.raises(mmaviz.Error, match=REFUSED[case][1]):
        mmaviz.load_scene(path)


def test_the_largest_number_of_steps_loads(path):
    path.write_text(steps(256))
    assert len(mmaviz.load_scene(path).keys()["steps"]) == 256


TOUR = """\
format: 1
instruction: ldmatrix.x4
shots:
  - caption: One  # first
    color: bank
  - caption: 'Two'  # second
  - caption: Three  # third
"""


@pytest.mark.parametrize("at", range(4))
def test_adding_a_shot_leaves_the_others_as_written(path, at):
    path.write_text(TOUR)
    file = read_scene(path)
    write_scene(with_shots(file.document, at, at, View(caption="New")), path, file.content)
    captions = ["One", "Two", "Three"]
    captions.insert(at, "New")
    assert [shot.caption for shot in read_scene(path).document.shots] == captions
    assert set(TOUR.splitlines()) <= set(path.read_text().splitlines())


def test_removing_a_shot_leaves_the_others_as_written(path):
    path.write_text(TOUR)
    file = read_scene(path)
    write_scene(with_shots(file.document, 1, 2), path, file.content)
    assert path.read_text().startswith(TOUR.replace("  - caption: 'Two'  # second\n", ""))
