"""Expected answers come from the PTX manual's fragments, or from numpy's product of the same values."""

import json
import random
import subprocess
import sys
from itertools import permutations

import ml_dtypes
import numpy as np
import pytest

import mmaviz
from mmaviz.api.scenes import open_scene
from mmaviz.cli import main
from mmaviz.isa.catalogue import catalogue
from mmaviz.machine import formats
from mmaviz.scene.build import build
from mmaviz.scene.gallery import gallery
from mmaviz.scene.schema import Document

MMA = "mma.m16n8k16.f32.f16.f16.f32"
LOAD_A = {"run": "ldmatrix.x4", "tile": "A", "row": "lane % 16", "column": "lane / 16 * 8", "into": "fa"}
LOAD_B = {"run": "ldmatrix.x2.trans", "tile": "B", "row": "lane % 16", "column": 0, "into": "fb"}
MISTAKES = {
    "permuted-b1": "k-order",
    "wrong-addresses": "addresses",
    "missing-trans": "trans",
    "int8-trans": "trans-width",
    "misaligned-base": "base",
    "accumulator-as-a": "registers",
}


def gemm(load_a=None, load_b=None, mma=None, halves=(0, 8), values="ones", **tiles):
    shapes = {"A": {"shape": [16, 16]}, "B": {"shape": [16, 8]}} | tiles
    stores = [
        {"run": "st.shared.v2.f32", "tile": "Out", "row": f"lane / 4 + {row}", "column": "lane % 4 * 2", "from": part}
        for row, part in zip(halves, ("acc[0:2]", "acc[2:4]"), strict=False)
    ]
    multiply = {"run": MMA, "a": "fa", "b": "fb", "c": 0, "into": "acc"} | (mma or {})
    return mmaviz.Scene(
        tiles={name: {"dtype": "f16", "values": values} | keys for name, keys in shapes.items()}
        | {"Out": {"shape": [16, 8], "dtype": "f32"}},
        steps=[LOAD_A | (load_a or {}), LOAD_B | (load_b or {}), multiply, *stores],
    )


def errors(scene):
    return [finding for finding in scene.findings if finding.severity == "error"]


def stores_the_product(scene):
    trace = scene._opened.run.trace
    a, b = (formats.decode(each.patterns, each.dtype) for each in map(trace.matrices.named, "AB"))
    stored = trace.shared_after(len(trace.steps)).patterns(32)[trace.tiles["Out"].slots]
    return np.array_equal(stored.view(np.float32), a.astype(float) @ b.astype(float))


def mended(scene):
    """Every remedy of the only error leaves none."""
    [finding] = errors(scene)
    assert finding.remedies
    assert not any(errors(scene.remedied(remedy)) for remedy in finding.remedies)
    return finding


@pytest.mark.parametrize("name", gallery())
def test_only_the_gallery_scenes_of_mistakes_have_errors(name):
    assert [finding.kind for finding in errors(open_scene(name))] == ([MISTAKES[name]] if name in MISTAKES else [])


def test_no_default_chain_has_an_error():
    families = {}
    for form in catalogue():
        families.setdefault(form.family, []).append(form)
    for forms in families.values():
        for form in random.Random(4).sample(forms, min(2, len(forms))):
            run = build(Document(format=1, instruction=form.name))
            assert not [finding.message for finding in run.findings if finding.severity == "error"], form.name


@pytest.mark.parametrize("halves", [(0, 8), (8, 0)])
@pytest.mark.parametrize("b", [(0, 1), (1, 0)])
def test_an_order_of_registers_is_an_error_just_when_the_product_is_wrong(b, halves):
    right = 0
    for a in permutations(range(4)):
        mma = {"a": [f"fa[{at}]" for at in a], "b": [f"fb[{at}]" for at in b]}
        scene = gemm(mma=mma, halves=halves, values="integers")
        right += stores_the_product(scene)
        assert stores_the_product(scene) == all(each.severity == "note" for each in scene._opened.run.findings), a
    assert right == 1


@pytest.mark.parametrize(
    ("changes", "kind", "step", "misplaced"),
    [
        ({"load_b": {"run": "ldmatrix.x2"}}, "trans", 1, 112),
        ({"load_a": {"run": "ldmatrix.x4.trans"}}, "trans", 0, 224),
        ({"mma": {"a": ["fa[0]", "fa[2]", "fa[1]", "fa[3]"]}}, "registers", 2, 128),
        ({"mma": {"b": ["fb[1]", "fb[0]"]}}, "registers", 2, 128),
        ({"mma": {"a": ["fa[1]", "fa[0]", "fa[3]", "fa[2]"]}}, "registers", 2, 256),
        ({"load_a": {"row": "lane % 8 + lane / 16 * 8", "column": "lane / 8 % 2 * 8"}}, "block-order", 0, 128),
        (
            {
                "A": {"layout": "Sw<1,3,3> o (16,16):(16,1)"},
                "load_a": {"row": None, "column": None, "index": "lane % 16 * 16 + lane / 16 * 8"},
            },
            "swizzle",
            0,
            128,
        ),
    ],
)
def test_a_mistake_is_named_on_ones_and_its_remedy_gives_the_product(changes, kind, step, misplaced):
    finding = mended(gemm(**changes))
    assert (finding.kind, finding.step, finding.misplaced) == (kind, step, misplaced)
    scene = gemm(**changes, values="integers")
    assert not stores_the_product(scene)
    assert all(stores_the_product(scene.remedied(remedy)) for remedy in errors(scene)[0].remedies)


@pytest.mark.parametrize(
    "changes",
    [
        {"mma": {"a": ["fa[2]", "fa[3]", "fa[0]", "fa[1]"], "b": ["fb[1]", "fb[0]"]}},
        {"mma": {"a": ["fa[1]", "fa[0]", "fa[3]", "fa[2]"]}, "halves": (8, 0)},
        {"mma": {"a": ["fa[1]", "fa[0]", "fa[3]", "fa[2]"], "into": ["acc[2]", "acc[3]", "acc[0]", "acc[1]"]}},
    ],
)
def test_a_permutation_that_leaves_the_product_right_is_harmless(changes):
    scene = gemm(**changes, values="integers")
    assert stores_the_product(scene)
    assert {(finding.kind, finding.severity) for finding in scene.findings} == {("harmless", "note")}


def test_an_operand_may_be_a_window_or_stored_transposed():
    window = {"row": "lane % 16 + 32", "column": "lane / 16 * 8 + 16"}
    by_n = {"run": "ldmatrix.x2", "row": "lane % 8 + 8", "column": "lane / 8 % 2 * 8 + 16"}
    scene = gemm(window, by_n, A={"shape": [64, 32]}, B={"shape": [32, 32]})
    assert [finding.message for finding in scene.findings] == ["Right for B if B is stored N×K."]


def test_stores_of_one_result_must_agree():
    [finding] = errors(gemm(halves=(8, 0)))
    assert (finding.step, finding.misplaced) == (3, 128)


@pytest.mark.parametrize(("read", "kinds"), [("lane / 16 ^ lane % 8", []), ("lane / 16", ["swizzle"])])
def test_a_writer_and_a_reader_must_agree_on_the_swizzle(read, kinds):
    scene = mmaviz.Scene(
        tiles={"A": {"shape": [16, 16], "dtype": "f16"}, "S": {"shape": [16, 64]}, "B": {}},
        steps=[
            {"run": "ld.shared.v4.b32", "tile": "A", "index": "lane * 8", "into": "v"},
            {
                "run": "st.shared.v4.b32",
                "tile": "S",
                "index": "lane / 2 * 64 + (lane % 2 ^ lane / 2 % 8) * 8",
                "from": "v",
            },
            {"run": "ldmatrix.x4", "tile": "S", "index": f"lane % 16 * 64 + ({read}) * 8", "into": "fa"},
            {"run": MMA, "a": "fa", "b": "B", "c": 0},
        ],
    )
    assert [finding.kind for finding in scene.findings] == kinds
    assert not kinds or mended(scene)


def test_unwritten_memory():
    [finding] = errors(gemm(B={"shape": [16, 8], "values": "empty"}))
    assert (finding.kind, finding.step, finding.misplaced) == ("unwritten", 1, 128)


def test_reversed_b1_registers_need_b_swapped_too():
    scene = open_scene("permuted-b1")
    remedy = mended(scene).remedies[0]
    assert remedy.keys == {"b": ("fb[1]", "fb[0]")}
    assert {finding.kind for finding in scene.remedied(remedy).findings} == {"harmless"}


def test_the_second_matrix_of_a_is_the_next_eight_rows():
    finding = mended(open_scene("wrong-addresses"))
    assert "Lanes 8–15 must point at rows 8–15, column 0." in finding.message
    assert "Right for B stored N×K" in finding.message


def test_unused_lanes_fault_only_on_sm_75():
    keys = {"instruction": "ldmatrix.x2", "index": "lane < 16 ? lane * 8 : 1000000"}
    with pytest.raises(mmaviz.Error, match=r"(?i)lane 16"):
        mmaviz.Scene(arch="sm_75", **keys)
    assert not mmaviz.Scene(arch="sm_80", **keys).findings


def test_trans_is_no_transpose_of_bytes():
    [alone] = mmaviz.Scene(instruction="ldmatrix.x4.trans", dtype="s8").findings
    assert "byte pairs stay together" in alone.message
    assert "byte pairs stay together" in errors(open_scene("int8-trans"))[0].message


@pytest.mark.parametrize("base", [128, 256, 896, 1024])
def test_a_tile_relative_xor_needs_an_aligned_base(base):
    keys = open_scene("misaligned-base").keys()
    keys["tiles"]["S"]["base"] = base
    scene = mmaviz.Scene(**keys)
    if base == 1024:
        assert not scene.findings
    else:
        assert mended(scene).remedies[0].base == 1024


def test_swapped_accumulators_misplace_half_of_a():
    scene = open_scene("accumulator-as-a")
    assert "128 of 256" in mended(scene).message


def test_four_movmatrix_transpose_only_with_the_swap():
    scene = open_scene("transpose-16x16")
    assert [finding.message for finding in scene.findings] == ["Tile T gets the transpose of A."]
    keys = scene.keys()
    keys["steps"][-1]["from"] = "t"
    assert mended(mmaviz.Scene(**keys)).remedies[0].title == "Swap t[1] and t[2]"


@pytest.mark.parametrize("formula", ["lane * 64", "lane * 8", "lane / 2 * 32 + lane % 2 * 8"])
def test_a_bank_question_gets_no_error(formula):
    assert not errors(mmaviz.Scene(instruction="ldmatrix.x4", index=formula))


def test_the_command_exits_1_on_an_error(capsys):
    assert main(["check", "start"]) == 0
    assert capsys.readouterr().out == "start: no findings\n"
    assert main(["check", "start", "missing-trans", "--json"]) == 1
    [row] = json.loads(capsys.readouterr().out)
    assert (row["scene"], row["step"], row["kind"]) == ("missing-trans", 1, "trans")


def test_a_right_chain_loads_no_diagnosis():
    code = (
        "import sys; from mmaviz.scene.opening import open_target; open_target('start').run.findings;"
        "sys.exit('mmaviz.analysis.chain' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def scrambled(chance, size):
    """C for a lane's offset that takes the lane's bits to random powers of two below `size`, some XORed together."""
    terms = [
        f"(lane >> {bit} & 1) * {chance.choice([0, *(1 << at for at in range(size.bit_length() - 1))])}"
        for bit in range(5)
    ]
    return f"({' ^ '.join(terms)})"


def test_random_loads_are_errors_when_the_product_is_wrong_and_remedies_mend_them():
    chance = random.Random(4)
    for _ in range(60):
        load = {"run": chance.choice(["ldmatrix.x4", "ldmatrix.x4.trans"]), "row": scrambled(chance, 16)}
        scene = gemm(load | {"column": f"{scrambled(chance, 2)} * 8"}, values="integers")
        found = errors(scene)
        assert found or stores_the_product(scene), load
        assert all(stores_the_product(scene.remedied(remedy)) for each in found for remedy in each.remedies), load


@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("f16", np.float16),
        ("bf16", ml_dtypes.bfloat16),
        ("e4m3", ml_dtypes.float8_e4m3fn),
        ("e5m2", ml_dtypes.float8_e5m2),
    ],
)
def test_cvt_rounds_to_nearest_and_keeps_identity(name, oracle):
    keys = open_scene("convert").keys()
    keys["steps"] = [*keys["steps"][:2], {"run": f"cvt.{name}x2.f32", "from": ["left", "right"], "into": "p"}]
    source, packed = mmaviz.Scene(**keys)._opened.run.trace.steps[2].registers.values()
    assert packed.patterns.tobytes() == source.patterns.view(np.float32).astype(oracle).tobytes()
    assert np.array_equal(packed.elements, source.elements)


def test_an_f32_accumulator_needs_a_cvt_and_its_order():
    keys = open_scene("convert").keys()
    assert not mmaviz.Scene(**keys).findings
    keys["steps"][3]["a"] = ["p[0]", "p[2]", "p[1]", "p[3]"]
    assert mended(mmaviz.Scene(**keys)).misplaced == 128
    keys["steps"][3]["a"] = "left"
    assert [finding.kind for finding in errors(mmaviz.Scene(**keys))] == ["type"]


@pytest.mark.parametrize("at", [(0, 0), (4, 32), (12, 32), (16, 0), (-4, 8)])
@pytest.mark.parametrize(
    "base, index, kind",
    [(128, "lane % 16 * 64 + (lane / 16 ^ lane % 8) * 8", "base"), (0, "lane % 16 * 64 + lane / 16 * 8", "swizzle")],
)
def test_a_mistake_is_named_wherever_the_box_of_a_copy_lies(at, base, index, kind):
    scene = mmaviz.Scene(
        tiles={"G": {"shape": [24, 128]}, "S": {"base": base}, "B": {}},
        steps=[
            {"run": "tma.load.2d", "global": "G", "tile": "S", "box": [16, 64], "at": at, "swizzle": 128},
            {"run": "ldmatrix.x4", "tile": "S", "index": index, "into": "fa"},
            {"run": "m16n8k16", "a": "fa", "b": "B", "into": "d"},
        ],
    )
    [error] = errors(scene)
    assert error.kind == kind
    assert errors(scene.remedied(error.remedies[0])) == []
