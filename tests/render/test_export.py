from xml.etree import ElementTree

import pytest
from PIL import Image, ImageStat

import mmaviz
from mmaviz.scene.gallery import gallery

SVG = "{http://www.w3.org/2000/svg}"


def texts(path):
    return ["".join(each.itertext()) for each in ElementTree.parse(path).iter(f"{SVG}text")]


@pytest.mark.parametrize("name", gallery())
def test_gallery_scenes_export_as_well_formed_svg_with_real_text(qapp, name, tmp_path):
    scene = mmaviz.load_scene(gallery()[name])
    scene.export(tmp_path / "a.svg")
    assert scene.keys()["title"] in texts(tmp_path / "a.svg")
    assert not list(ElementTree.parse(tmp_path / "a.svg").iter(f"{SVG}image"))


@pytest.mark.parametrize("given, shown", [('<b>a & "b"</b> ]]> &amp;',) * 2, ("bell\x07", "bell")])
def test_users_text_stays_text(qapp, tmp_path, given, shown):
    steps = [{"run": "movmatrix", "from": "A", "caption": given}]
    mmaviz.Scene(title=given, tiles={"A": {}}, steps=steps).export(tmp_path / "a.svg")
    assert sum(shown in each for each in texts(tmp_path / "a.svg")) == 2


def test_scale_and_theme(qapp, tmp_path):
    scene = mmaviz.Scene(instruction="movmatrix")
    scene.export(tmp_path / "light.png")
    scene.export(tmp_path / "dark.png", theme="dark", scale=2)
    light, dark = (Image.open(tmp_path / f"{name}.png").convert("L") for name in ("light", "dark"))
    assert dark.size == (2 * light.width, 2 * light.height)
    assert ImageStat.Stat(dark).mean[0] < 128 < ImageStat.Stat(light).mean[0]


def test_import_loads_no_qt_and_export_needs_no_display(python, tmp_path):
    script = """
import sys, mmaviz
scene = mmaviz.Scene(instruction="ldmatrix.x4")
scene.save("a.yaml")
assert not {"PySide6", "shiboken6", "pyqtgraph"} & set(sys.modules)
for name in ("a.png", "a.svg", "b.png"):
    scene.export(name)
"""
    outcome = python("-c", script)
    assert (outcome.status, outcome.err) == (0, "")
    assert ImageStat.Stat(Image.open(tmp_path / "a.png").convert("L")).stddev[0] > 10
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()
    assert any("ldmatrix" in each for each in texts(tmp_path / "a.svg"))
