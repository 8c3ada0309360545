"""Scenes built from typed keys and arrays, and shown in a notebook."""

from xml.etree import ElementTree

import ml_dtypes
import numpy as np
import pytest

import mmaviz
from mmaviz import Callout, Scene, Shot, Step, Tile, View

LOAD = [Step(run="ldmatrix.x1", tile="A", row="lane", column=0)]
WGMMA = "wgmma.m64n256k16.f32.f16.f16"


def whole(shape, dtype):
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(dtype)


def reloaded(scene, tmp_path):
    scene.save(tmp_path / "scene.yaml")
    return mmaviz.load_scene(tmp_path / "scene.yaml")


def test_structs_stand_for_dicts():
    typed = Scene(
        tiles={"A": Tile(shape=(8, 8), dtype="f16"), "B": {}},
        steps=[
            Step(run="ldmatrix.x1", tile="A", index="lane * 8", into="r"),
            Step(run="stmatrix.x1", tile="B", index="lane * 8", source="r"),
        ],
        view=View(step=2),
        shots=[Shot(callouts=(Callout(select="lane 5", text="Here"),))],
    )
    assert typed == Scene(
        tiles={"A": {"shape": [8, 8], "dtype": "f16"}, "B": {}},
        steps=[
            {"run": "ldmatrix.x1", "tile": "A", "index": "lane * 8", "into": "r"},
            {"run": "stmatrix.x1", "tile": "B", "index": "lane * 8", "from": "r"},
        ],
        view={"step": 2},
        shots=[{"callouts": [{"select": "lane 5", "text": "Here"}]}],
    )


@pytest.mark.parametrize(
    "instruction, k, dtype, name",
    [
        ("m16n8k16", 16, np.float16, "f16"),
        ("m16n8k16", 16, np.float64, None),
        ("m16n8k16", 16, np.int64, None),
        ("m16n8k16 bf16", 16, ml_dtypes.bfloat16, "bf16"),
        ("m16n8k8 tf32", 8, np.float32, "f32"),
        ("m16n8k32 e4m3", 32, ml_dtypes.float8_e4m3fn, "e4m3"),
        ("m16n8k32 e5m2", 32, ml_dtypes.float8_e5m2, "e5m2"),
        ("m16n8k32 s8", 32, np.int8, "s8"),
        ("m16n8k64 s4", 64, ml_dtypes.int4, "s4"),
    ],
)
def test_arrays_are_operands(tmp_path, instruction, k, dtype, name):
    a, b = whole((16, k), dtype), whole((k, 8), dtype)
    scene = Scene(instruction=instruction, tiles={"A": a, "B": Tile(values=b), "C": {"values": np.ones((16, 8))}})
    assert [scene.keys()["tiles"][tile].get("dtype") for tile in "AB"] == [name, name]
    assert np.array_equal(reloaded(scene, tmp_path).result(), a.astype(float) @ b.astype(float) + 1)


def test_a_tile_takes_its_shape_from_the_array_and_keeps_its_own_type():
    scene = Scene(steps=LOAD, tiles={"A": Tile(values=np.full((8, 24), 1.001, "f4"), dtype="bf16")})
    assert scene.result("A").tolist() == [[1.0] * 24] * 8


def test_a_whole_accumulator_saves_exactly(qapp, tmp_path):
    c = np.random.default_rng(0).standard_normal((64, 256)).astype(np.float32)
    c[0, :5] = -0.0, np.inf, np.nan, 1e-45, -np.inf
    tiles = {"A": whole((64, 16), np.float16), "B": whole((16, 256), np.float16), "C": c}
    scene = Scene(instruction=WGMMA, tiles=tiles)
    again = reloaded(scene, tmp_path)
    scene.export(tmp_path / "figure.png")
    assert again == scene == mmaviz.load_scene(tmp_path / "figure.png")
    assert again.result("C").tobytes() == c.tobytes()
    assert np.array_equal(again.result("B"), tiles["B"])


def test_packed_values_are_little_endian_rows():
    # 00 3c is 1.0 in f16, and 00 c0 is -2.0.
    scene = Scene(layout="(1,2):(2,1)", tiles={"T": {"values": "base64 1x2 f16 ADwAwA=="}})
    assert scene.result("T").tolist() == [[1, -2]]


def test_a_sparse_array_is_never_pruned():
    a = np.tile(np.float16([0, 1, 0, 2]), (64, 8))
    scene = Scene(instruction="wgmma.sp.m64n8k32.f32.f16.f16", tiles={"A": a, "B": np.ones((32, 8))})
    assert (scene.result() == 24).all()


@pytest.mark.parametrize(
    "tile, mention",
    [
        (np.zeros((2, 16, 16)), "must be a matrix"),
        (np.zeros((16, 16), complex), "real numbers"),
        (np.zeros((16, 8), np.float16), "16×8 f16, but the operand is 16×16"),
        (np.zeros((16, 16), ml_dtypes.bfloat16), "bf16, but the operand is 16×16 f16"),
        ({"values": "base64 16x16 f16 AAAA"}, "just that many"),
        ({"values": "base64 1x2 f16 ADwAwA=="}, "16 rows of 16"),
        (object(), "not a object"),
    ],
)
def test_bad_tiles(tile, mention):
    with pytest.raises(mmaviz.Error, match=mention):
        Scene(instruction="m16n8k16", tiles={"A": tile})


def test_a_load_has_no_result():
    with pytest.raises(mmaviz.Error, match="no multiply"):
        Scene(steps=LOAD, tiles={"A": np.ones((8, 8))}).result()


@pytest.mark.parametrize(
    "make, word",
    [
        (lambda: Scene(instruction="movmatrix", title="Mine"), "Mine"),
        (lambda: mmaviz.instruction("m16n8k8", "sm_75"), "sm_75"),
        (lambda: mmaviz.read_layout("(8,8):(8,1)", dtype="bf16"), "bf16"),
        (lambda: mmaviz.read_layout("((4,8),2):((16,1),8)", (8, 8), kind="thread-value"), "8×8"),
    ],
)
def test_notebooks_get_a_picture(qapp, make, word):
    root = ElementTree.fromstring(make()._repr_svg_())
    assert word in "".join(text for node in root.findall(".//{*}text") for text in node.itertext())


def test_a_layout_too_large_to_draw_falls_back_on_text():
    assert mmaviz.read_layout("(1024,1024):(1024,1)")._repr_svg_() is None


@pytest.mark.parametrize(
    "tag",
    [
        "!!python/object/apply:os.mkdir [ran]",
        "!!python/object/new:logging.FileHandler [ran]",
        "!<tag:yaml.org,2002:python/object/apply:os.mkdir> [ran]",
    ],
)
def test_a_scene_file_never_runs_code(tmp_path, monkeypatch, tag):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scene.yaml").write_text(f"format: 1\ninstruction: m16n8k16\ntitle: {tag}\n")
    with pytest.raises(mmaviz.Error, match="line 3"):
        mmaviz.load_scene("scene.yaml")
    assert not (tmp_path / "ran").exists()
