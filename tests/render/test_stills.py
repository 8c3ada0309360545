import csv
import io
import json
import subprocess
from shutil import which
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

import mmaviz
from mmaviz.figure.theme import load_theme

needs_poppler = pytest.mark.skipif(not which("pdftoppm"), reason="needs poppler-utils")
pytestmark = pytest.mark.usefixtures("qapp")


@pytest.fixture(scope="module")
def scene():
    return mmaviz.Scene(instruction="ldmatrix.x2", title="Строки <a> & b", view={"select": "lane 5"})


def exported(scene, path, **options):
    scene.export(path, **options)
    return path


def pixels(path, mode="RGB"):
    return np.asarray(Image.open(path).convert(mode), int)


def poppler(*words):
    done = subprocess.run(words, capture_output=True, check=True)
    assert not done.stderr
    return done.stdout


def rendered(path):
    if path.suffix == ".pdf":
        return pixels(io.BytesIO(poppler("pdftoppm", "-r", "96", "-aaVector", "no", path)))
    renderer = QSvgRenderer(str(path))
    image = QImage(renderer.defaultSize(), QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        renderer.render(painter)
    image.save(str(path.with_name("rendered.bmp")))
    return pixels(path.with_name("rendered.bmp"))


def grown(mask, reach):
    steps = range(-reach, reach + 1)
    wide = np.any([np.roll(mask, step, 1) for step in steps], axis=0)
    return np.any([np.roll(wide, step, 0) for step in steps], axis=0)


@pytest.mark.parametrize("kind", ["svg", pytest.param("pdf", marks=needs_poppler)])
def test_raster_and_vector_have_the_same_geometry(scene, tmp_path, kind):
    scene = scene.changed(select=None)
    raster, vector = pixels(exported(scene, tmp_path / "a.png")), rendered(exported(scene, tmp_path / f"a.{kind}"))
    assert np.abs(np.subtract(raster.shape, vector.shape)).max() <= 1
    height, width, _ = np.minimum(raster.shape, vector.shape)
    raster, vector = (each[:height, :width] @ [1 << 16, 1 << 8, 1] for each in (raster, vector))
    for color in load_theme("light").shades[:, 2]:
        for one, other in ((raster == color, vector == color), (vector == color, raster == color)):
            assert one.sum() > 500
            assert (one & ~grown(other, 2)).sum() < 0.01 * one.sum()
    ink = [each >> 8 & 255 < 150 for each in (raster, vector)]
    for one, other in (ink, ink[::-1]):
        assert (one & ~grown(other, 3)).sum() < 0.03 * one.sum()


@needs_poppler
def test_pdf_has_real_text_and_no_bitmaps(scene, tmp_path):
    path = exported(scene, tmp_path / "a.pdf")
    text = poppler("pdftotext", "-layout", path, "-").decode()
    assert "Строки <a> & b" in text
    assert "T31" in text
    assert b"/Subtype /Image" not in path.read_bytes()
    assert b"/Type3" not in path.read_bytes()


def test_another_process_gives_the_same_bytes(python, tmp_path):
    script = "import sys, mmaviz\nfor kind in ('png', 'svg', 'pdf'):\n"
    script += "    mmaviz.Scene(instruction='movmatrix').export(f'{sys.argv[1]}.{kind}')"
    for name in "ab":
        assert python("-c", script, name).status == 0
    for kind in ("png", "svg", "pdf"):
        assert (tmp_path / f"a.{kind}").read_bytes() == (tmp_path / f"b.{kind}").read_bytes()
    assert b"Date" not in (tmp_path / "a.pdf").read_bytes()


@pytest.mark.parametrize("width, scale, across", [(600, 0.25, 150), (1000, 1.5, 1500), (2000, 1, 2000)])
def test_width_and_scale(scene, tmp_path, width, scale, across):
    assert Image.open(exported(scene, tmp_path / "a.png", width=width, scale=scale)).width == across


def test_transparent_figure_lets_the_page_through_its_faded_cells(scene, tmp_path):
    clear = pixels(exported(scene, tmp_path / "clear.png", transparent=True), "RGBA")
    alpha = clear[..., 3:] / 255
    assert alpha[0, 0] == 0
    assert np.isclose(alpha, 1 - load_theme("light").fade, atol=0.01).mean() > 0.05
    on_white = clear[..., :3] * alpha + 255 * (1 - alpha)
    assert (np.abs(on_white - pixels(exported(scene, tmp_path / "solid.png"))).max(axis=-1) > 4).mean() < 0.04
    assert b"<rect" not in exported(scene, tmp_path / "a.svg", transparent=True).read_bytes()


def linear(colors):
    channels = (np.asarray(colors)[..., None] >> np.array([16, 8, 0]) & 255) / 255
    return np.where(channels > 0.04045, ((channels + 0.055) / 1.055) ** 2.4, channels / 12.92)


def luminance(colors):
    return linear(colors) @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize("name", ["print", "colorblind"])
def test_labels_meet_the_wcag_contrast(name):
    theme = load_theme(name)
    assert (luminance(theme.shades).min() + 0.05) / (luminance(theme.ink) + 0.05) >= 4.5


def test_print_tells_neighbouring_hues_apart_in_grey():
    lightness = 116 * np.cbrt(luminance(load_theme("print").shades))
    assert np.abs(np.diff(lightness, axis=0)).min() > 10
    assert (np.diff(lightness, axis=1) < -2).all()


# Machado, Oliveira and Fernandes (2009), at full severity.
@pytest.mark.parametrize(
    "eye",
    [
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
        [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
    ],
    ids=["protanopia", "deuteranopia", "tritanopia"],
)
def test_colorblind_keeps_all_eight_hues_apart(eye):
    seen = 255 * (linear(load_theme("colorblind").shades[:, 2]) @ np.transpose(eye)).clip(0, 1) ** (1 / 2.2)
    assert np.linalg.norm(seen[:, None] - seen, axis=-1)[np.triu_indices(8, 1)].min() > 25


def test_tables_follow_the_manuals_layout(tmp_path):
    scene = mmaviz.Scene(instruction="m16n8k16", view={"operand": "a"})
    cells = json.loads(exported(scene, tmp_path / "a.json").read_bytes())["cells"]
    tile = {(each["row"], each["column"]): each["lane"] for each in cells if each["panel"] == "tile a"}
    assert tile == {(row, k): row % 8 * 4 + k % 8 // 2 for row in range(16) for k in range(16)}
    lines = list(csv.DictReader(exported(scene, tmp_path / "a.csv").read_text("utf-8").splitlines()))
    assert [(int(each["lane"]), float(each["value"])) for each in lines] == [(e["lane"], e["value"]) for e in cells]


@pytest.mark.parametrize("title", ['=1+1, "<b>" &', "+a", "-a", "@a"])
def test_users_text_stays_text_in_tables(tmp_path, title):
    scene = mmaviz.Scene(instruction="movmatrix", title=title)
    lines = csv.DictReader(exported(scene, tmp_path / "a.csv").read_text("utf-8").splitlines())
    assert {each["figure"] for each in lines} == {f"'{title}"}
    assert json.loads(exported(scene, tmp_path / "a.json").read_bytes())["figure"] == title


@pytest.mark.parametrize("name", ["a.png", "a.SVG"])
def test_a_picture_brings_back_its_scene_and_is_not_saved_over(scene, tmp_path, name):
    before = exported(scene, tmp_path / name).read_bytes()
    assert mmaviz.load_scene(tmp_path / name) == scene
    with pytest.raises(mmaviz.Error, match="saved as YAML"):
        mmaviz.load_scene(tmp_path / name).save(tmp_path / name)
    assert (tmp_path / name).read_bytes() == before


def test_a_picture_with_no_scene_or_a_damaged_one(scene, tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "photo.png")
    (tmp_path / "drawing.svg").write_text("<svg/>")
    (tmp_path / "cut.png").write_bytes(exported(scene, tmp_path / "a.png").read_bytes()[:80])
    for name, said in (("photo.png", "no scene"), ("drawing.svg", "no scene"), ("cut.png", "damaged")):
        with pytest.raises(mmaviz.Error, match=said):
            mmaviz.load_scene(tmp_path / name)


@pytest.mark.parametrize("options", [{"width": 10}, {"scale": 0}, {"theme": "sepia"}, {"width": 4000, "scale": 8}])
def test_a_failed_export_leaves_the_file(scene, tmp_path, options):
    (tmp_path / "a.png").write_bytes(b"old")
    with pytest.raises(mmaviz.Error):
        scene.export(tmp_path / "a.png", **options)
    assert [each.read_bytes() for each in tmp_path.glob("*.*")] == [b"old"]


def test_a_table_does_not_replace_its_scene(tmp_path):
    (path := tmp_path / "a.json").write_text('{"format": 1, "instruction": "movmatrix"}')
    with pytest.raises(mmaviz.Error, match="the scene itself"):
        mmaviz.load_scene(path).export(path)


def test_a_changed_view_reaches_every_shot_of_a_tour(tmp_path):
    def frames(scene, name):
        return [path.read_bytes() for path in scene.export(tmp_path / (name + "{n}.pdf"))]

    def tour(**keys):
        return mmaviz.Scene(instruction="ldmatrix.x4", shots=[{"caption": text, **keys} for text in "ab"])

    assert frames(tour().changed(panels=["banks"]), "a") == frames(tour(panels=["banks"]), "b") != frames(tour(), "c")


def test_numpy_numbers_serve_as_options(tmp_path):
    scene = mmaviz.Scene(instruction="ldmatrix.x4")
    (plain,) = scene.export(tmp_path / "a.png", width=900, scale=0.5)
    (from_numpy,) = scene.export(tmp_path / "b.png", width=np.int64(900), scale=np.float32(0.5))
    assert plain.read_bytes() == from_numpy.read_bytes()


@pytest.mark.parametrize(("name", "panels"), [("ldmatrix.x4", ["memory", "banks"]), ("m16n8k16", ["tiles"])])
def test_a_narrow_page_has_fewer_panels(name, panels, tmp_path):
    scene = mmaviz.Scene(instruction=name)
    (narrow,) = scene.export(tmp_path / "a.pdf", width=600)
    (chosen,) = scene.changed(panels=panels).export(tmp_path / "b.pdf", width=600)
    assert narrow.read_bytes() == chosen.read_bytes()


def test_a_figure_says_at_which_value_of_a_free_name_the_operand_was_checked():
    index = "lane % 16 * 24 + lane / 16 * 8 + k * 8"
    scene = mmaviz.Scene(instruction="ldmatrix.x4", index=index, variables={"k": {"from": 0, "to": 1}})
    assert "With k = 0, the mma gets" in " ".join(ElementTree.fromstring(scene._repr_svg_()).itertext())
