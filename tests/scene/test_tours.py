"""Tours as files and as exported figures."""

import json
import runpy
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import numpy as np
import pytest
from ruamel.yaml import YAML

import mmaviz
from mmaviz.cli import main
from mmaviz.figure.page import Page
from mmaviz.figure.shapes import Boxes, Labels, Outlines, Text
from mmaviz.figure.theme import load_theme
from mmaviz.render.fonts import measure
from mmaviz.scene.gallery import gallery
from mmaviz.scene.opening import open_file

FORMATS = sorted((Path(__file__).parent / "formats").glob("*.yaml"))
WORDS = "=1 < 2 & <b>矩阵</b> матрица"
TOUR = f"""format: 1
instruction: ldmatrix.x4
shots:
  - caption: first
  - caption: "{WORDS}"
    zoom: A[0:4,0:4] in tiles
    callouts:
      - select: A[1,3]
        text: "{WORDS}!"
"""


def written(folder, text, name="tour.yaml"):
    (folder / name).write_bytes(text.encode())
    return folder / name


def laid_out(path, shot, width=None):
    opened = open_file(path)
    return Page(opened.document, opened.run, opened.document.shots[shot], load_theme("light"), measure, 1, width)


def test_the_scene_of_format_1_still_opens_and_draws(qapp, tmp_path):
    scene = mmaviz.load_scene(FORMATS[0])
    expected = np.full((16, 8), 16 * 1 * 2.0)
    expected[1] += (2.5 - 1) * 2
    assert (scene.result() == expected).all()
    for number in range(1, 5):
        scene.shot(number).export(tmp_path / "shot.svg")
    scene.save(tmp_path / "again.yaml")
    assert mmaviz.load_scene(tmp_path / "again.yaml") == scene


def test_a_newer_format_is_refused_before_its_keys_are_read(tmp_path):
    with pytest.raises(mmaviz.Error, match=r"line 1: .*newer mmaviz: upgrade"):
        mmaviz.load_scene(written(tmp_path, "format: 2\nholograms: 3\n"))


def test_a_scene_saved_on_windows_draws_the_same(qapp, tmp_path):
    windows = "\ufeff" + TOUR.replace("\n", "\r\n").replace("ldmatrix.x4", "LDMatrix.X4")
    one, other = (laid_out(written(tmp_path, text), 1).picture(None) for text in (TOUR, windows))
    np.testing.assert_equal(one.shapes, other.shapes)


def test_render_takes_a_shot_and_its_words_stay_text(qapp, tmp_path, capsys):
    arguments = ["render", str(written(tmp_path, TOUR)), "-o", str(tmp_path / "a.svg"), "--shot"]
    assert main([*arguments, "2"]) == 0
    texts = {each.text for each in ElementTree.parse(tmp_path / "a.svg").iter()}
    assert {WORDS, f"{WORDS}!"} <= texts
    assert "first" not in texts
    assert main([*arguments, "3"]) == 2
    assert "no shot 3: the scene has 2 shots" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("caption: first", "step: 9", "line 4: Shot 1: .*step 9"),
        ("caption: first", "captoin: first", "line 4: Unknown key 'captoin'.*caption"),
        ("in tiles", "in tyles", "line 6: Shot 2: .*panel"),
        ("A[1,3]", "A[99,3]", "line 8: Shot 2: .*outside"),
        ("text:", "says:", "line 9: Unknown key 'says'.*select, text"),
    ],
)
def test_an_error_in_a_shot_names_its_line(tmp_path, old, new, message):
    with pytest.raises(mmaviz.Error, match=message):
        mmaviz.load_scene(written(tmp_path, TOUR.replace(old, new)))


def test_a_shot_of_an_operand_that_its_step_lacks_names_its_line(tmp_path):
    with pytest.raises(mmaviz.Error, match=r"line 4: Shot 1: .*operand"):
        mmaviz.load_scene(written(tmp_path, "format: 1\ninstruction: ld.shared.b32\nshots:\n  - operand: b\n"))


def test_a_zoom_shows_its_elements_whole_and_keeps_to_its_frame(qapp, tmp_path):
    page = laid_out(written(tmp_path, TOUR), 1)
    [side] = page.sides
    grid = next(each for each in side.sheet.grids if each.place == "tile a")
    [[x, y, width, height]] = side.camera.rects(grid.rects(*np.array([[0], [0], [3], [3]])))
    assert 0 <= x < x + width <= side.camera.width
    assert 0 <= y < y + height <= side.camera.height
    assert side.camera.scale > 2
    for shape in page.picture(0.5).shapes:
        if isinstance(shape, Boxes | Labels):
            corners = shape.points if isinstance(shape, Labels) else shape.rects[:, :2]
            assert (corners >= side.corner).all()


def test_an_exported_zoom_has_only_its_cells_with_their_axes_heading_and_legend(qapp, tmp_path):
    page = laid_out(written(tmp_path, TOUR.replace("0:4,0:4", "1:3,2:6")), 1)
    shapes = page.picture(None).shapes
    cells, *axes = (list(each.texts) for each in shapes if isinstance(each, Labels))
    assert axes == [["2", "3", "4", "5"], ["1", "2"]]
    assert [text.split()[0] for text in cells] == ["T5", "T5", "T6", "T6", "T9", "T9", "T10", "T10"]
    assert len(next(each for each in shapes if isinstance(each, Boxes)).rects) == 8
    assert {"A[1:3,2:6] in tiles", "Lane"} <= {each.text for each in shapes if isinstance(each, Text)}


def test_an_exported_zoom_on_a_panel_has_no_other(qapp, tmp_path):
    [side] = laid_out(written(tmp_path, TOUR.replace("A[0:4,0:4] in tiles", "banks")), 1).sides
    assert [grid.place for grid in side.sheet.grids] == ["banks"]


@pytest.mark.parametrize("zoom", ["banks", "A[0,0] in banks"])
def test_a_zoom_on_a_panel_that_the_step_lacks_names_those_it_has(qapp, tmp_path, capsys, zoom):
    assert main(["render", "m16n8k16", "--zoom", zoom, "-o", str(tmp_path / "zoom.svg")]) != 0
    assert "no banks panel to zoom on. It has: registers, tiles." in capsys.readouterr().err


@pytest.mark.parametrize("width", [400, 1200])
@pytest.mark.parametrize("text", ["short", "word " * 40, "矩" * 200], ids=["short", "long", "unbroken"])
def test_call_outs_stay_on_the_page_and_off_the_picture(qapp, tmp_path, width, text):
    callouts = [{"select": each, "text": text} for each in ("A[0,15]", "A[15,15]", "lane 0", "bank 31")]
    keys = {"format": 1, "instruction": "ldmatrix.x4", "shots": [{"callouts": callouts}]}
    page = laid_out(written(tmp_path, json.dumps(keys, ensure_ascii=False)), 0, width)
    around, [side] = page.surround(None), page.sides
    cards = sorted(each.rects[0].tolist() for each in around.shapes if isinstance(each, Outlines) and each.width == 1)
    assert len(cards) == 4
    edges = [0, *(edge for x, _, across, _ in cards for edge in (x, x + across)), width]
    assert edges == sorted(edges)
    for x, y, across, down in cards:
        assert side.camera.y + side.sheet.height * side.camera.scale < y < y + down < around.height
        lines = [each for each in around.shapes if isinstance(each, Text) and y < each.y < y + down]
        lines = [each for each in lines if x < each.x < x + across]
        assert "".join(each.text for each in lines).replace(" ", "") == text.replace(" ", "")
        assert all(each.x + measure(each.text, each.font) < x + across for each in lines)


def test_the_json_schema_is_current_and_takes_every_shipped_scene(capsys):
    assert main(["schema"]) == 0
    printed = capsys.readouterr().out
    script = Path(__file__).parents[2] / "tools" / "scene_schema.py"
    assert printed == runpy.run_path(str(script))["schema_text"](), "run make docs"
    validator = jsonschema.Draft202012Validator(json.loads(printed))
    for path in (*gallery().values(), *FORMATS):
        validator.validate(YAML(typ="safe").load(path))
    assert not validator.is_valid({"format": 1, "shots": [{"captoin": "x"}]})
    assert not validator.is_valid({"format": 2})
