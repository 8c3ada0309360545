"""Every offered fix is checked with Python's arithmetic and a bank count written out here."""

import random
import shutil
import subprocess

import numpy as np
import pytest

from mmaviz import Error, Scene, bank_access, load_scene
from mmaviz.analysis.fix_search import pitch_sweep
from mmaviz.isa.types import TYPES
from mmaviz.layout.tile import TileLayout
from mmaviz.machine.banks import Access
from mmaviz.machine.trace import Tile
from mmaviz.scene.build import build
from mmaviz.scene.edits import with_fix
from mmaviz.scene.fixed_code import fixed_code
from mmaviz.scene.fixing import scene_fixes
from tests.scenes import document_of, names

# Instruction, element type, bytes of an element, elements of a vector.
MOVES = [
    ("ldmatrix.x4", "f16", 2, 8),
    ("ldmatrix.x4.trans", "bf16", 2, 8),
    ("stmatrix.x4", "s8", 1, 16),
    ("ld.shared.f32", "f32", 4, 1),
    ("ld.shared.v2.f32", "f32", 4, 2),
    ("st.shared.v4.f32", "f32", 4, 4),
]


def evaluate(formula):
    """C and Python agree on these operators for numbers that are not negative."""
    return [eval(formula.replace("/", "//"), {"lane": lane}) for lane in range(32)]


def wavefronts(addresses, width):
    """For distinct addresses: each 128 bytes of requests take as many turns as their busiest bank."""
    lanes = 128 // width
    phases = [[each // 4 % 32 for each in addresses[at : at + lanes]] for at in range(0, 32, lanes)]
    return sum(max(map(banks.count, banks)) for banks in phases)


def conflicting(seed):
    rng = random.Random(seed)
    name, dtype, size, vector = MOVES[seed % len(MOVES)]
    rows, pitch = rng.choice([8, 16, 32]), rng.choice([64, 128, 192, 256, 512]) // size
    return name, dtype, size, vector, rows, pitch


@pytest.mark.parametrize("unit", ["index", "address"])
@pytest.mark.parametrize("seed", range(24))
def test_offered_formulas_are_one_to_one_and_cost_what_they_say(cli, seed, unit):
    name, dtype, size, vector, rows, pitch = conflicting(seed)
    given, scale = (1, size) if unit == "index" else (size, 1)
    formula = f"lane % {rows} * {pitch * given} + lane / {rows} * {vector * given}"
    answer = cli("banks", name, f"--{unit}", formula, "--dtype", dtype, "--json").json()
    assert answer["wavefronts"] == wavefronts([each * scale for each in evaluate(formula)], size * vector)
    costs = [fix["wavefronts"] for fix in answer["fixes"]]
    assert costs == sorted(costs)
    assert costs[0] == answer["ideal"]
    for fix in answer["fixes"]:
        moved = [each * scale for each in evaluate(fix["index"])]
        assert len(set(moved)) == 32
        assert all(each >= 0 and each % (size * vector) == 0 for each in moved)
        assert wavefronts(moved, size * vector) == fix["wavefronts"] < answer["wavefronts"]
        again = cli("banks", name, f"--{unit}", fix["index"], "--dtype", dtype, "--json").json()
        assert again["wavefronts"] == fix["wavefronts"]


@pytest.mark.parametrize("style", ["instruction", "index", "row"])
@pytest.mark.parametrize("seed", range(18))
def test_an_applied_fix_delivers_the_same_elements(seed, style):
    name, dtype, _, vector, rows, pitch = conflicting(seed)
    place = {"index": f"lane % {rows} * {pitch} + lane / {rows} * {vector}"}
    if style == "row":
        place = {"row": f"lane % {rows}", "column": f"lane / {rows} * {vector}"}
    tiles = {"A": {"shape": [rows, pitch], "dtype": dtype, "values": "random"}}
    keys = {"tiles": tiles, "steps": [{"run": name, "tile": "A", **place}]}
    document = document_of({"instruction": name, "dtype": dtype, **place} if style == "instruction" else keys)
    run = build(document)
    before = run.trace.steps[0]
    fixes = scene_fixes(document, run, before.tile).fixes
    assert fixes
    for fix in fixes:
        trace = build(with_fix(document, run, fix)).trace
        after = trace.steps[0]
        assert len(set(after.tile.layout.offsets.flat)) == after.tile.layout.offsets.size
        assert after.access.wavefronts == fix.wavefronts
        assert names(trace, after.held.elements) == names(run.trace, before.held.elements)
        assert after.held.patterns.tolist() == before.held.patterns.tolist()


def banks(cli, name, index, *more, dtype="f16"):
    return cli("banks", name, "--index", index, "--dtype", dtype, "--json", *more).json()


@pytest.mark.parametrize(("pitch", "expected", "padding"), [(32, 16, 8), (40, 4, None), (48, 8, 8)])
def test_ldmatrix_over_pitches(cli, pitch, expected, padding):
    answer = banks(cli, "ldmatrix.x4", f"(lane % 16) * {pitch} + (lane / 16) * 8")
    assert answer["wavefronts"] == expected
    padded = [fix["cute"] for fix in answer["fixes"] if fix["title"].startswith("Pad")]
    assert padded[0].endswith(f":({pitch + padding},1)") if padding else not answer["fixes"]


@pytest.mark.parametrize(("bits", "expected"), [(0, 32), (1, 16), (2, 8), (3, 4)])
def test_a_swizzle_with_too_few_bits_is_replaced(cli, bits, expected):
    plain = "(lane % 16 * 64 + lane / 16 * 8)"
    answer = banks(cli, "ldmatrix.x4", f"{plain} ^ ({plain} >> 3 & {8 * 2**bits - 8})")
    assert answer["wavefronts"] == expected
    if bits < 3:
        best = answer["fixes"][0]
        assert best["cute"].startswith("Sw<3,3,3> o")
        assert best["mode"].startswith("TMA SWIZZLE_128B and wgmma mode 1")
        assert evaluate(best["index"]) == [lane % 16 * 64 + (lane // 16 ^ lane % 8) * 8 for lane in range(32)]


@pytest.mark.parametrize(("address", "expected"), [("16 * (lane / 2)", 2), ("16 * (lane % 8)", 4)])
def test_wide_loads_that_share_addresses_need_no_fix(cli, address, expected):
    answer = cli("banks", "ld.shared.v4.b32", "--address", address, "--json").json()
    assert (answer["wavefronts"], answer["conflicts"], answer["fixes"]) == (expected, 0, [])


@pytest.mark.parametrize(
    ("index", "said"),
    [
        ("lane % 16 * 32 + lane / 16 * 8", "phase 1 of 4 (lanes 0–7), rows are 64 bytes apart, so lanes 0, 2, 4 and 6"),
        ("lane == 21 ? 16 * 8 + 512 : lane * 8", "phase 3 of 4 (lanes 16–23), lanes 16 and 21 need 2 different words"),
    ],
)
def test_the_sentence_names_phase_lanes_and_bank(cli, index, said):
    explanation = banks(cli, "ldmatrix.x4", index)["explanation"]
    assert said in explanation
    assert "bank 0" in explanation


@pytest.mark.parametrize(("pitch", "mode"), [(16, "32B and wgmma mode 3"), (32, "64B and wgmma mode 2"), (128, None)])
def test_a_store_and_a_transposed_load_are_fixed_together(cli, pitch, mode):
    also = "st.shared.v4.b32 lane * 8"
    answer = banks(cli, "ldmatrix.x4.trans", f"lane % 16 * {pitch} + lane / 16 * 8", "--also", also)
    best = answer["fixes"][0]
    assert (best["wavefronts"], best["growth"]) == (8, 0)
    assert mode in best["mode"] if mode else best["mode"] is None
    for fix in answer["fixes"]:
        moved = [[2 * each for each in evaluate(text)] for text in (fix["index"], *fix["also"])]
        assert sum(wavefronts(each, 16) for each in moved) == fix["wavefronts"]


SCATTERED = "(lane % 2 + lane / 2 % 2 * 4 + lane / 4 % 2 * 32) * 64 + lane / 8 * 8"
"""The eight rows of a phase differ in bits 0, 2 and 5, which no one field of three bits covers."""


def test_a_case_that_only_a_solved_xor_cures(cli, tmp_path):
    assert banks(cli, "ldmatrix.x4", SCATTERED)["fixes"][0]["cute"] is None
    scene = Scene(instruction="ldmatrix.x4", index=SCATTERED)
    best, *others = scene.fixes()
    assert (best.title, best.before, best.wavefronts) == ("Apply a custom XOR", 32, 4)
    assert all(fix.wavefronts > 4 for fix in others)
    fixed = scene.fixed(best, compare=True)
    assert wavefronts([2 * each for each in evaluate(fixed.keys()["index"])], 16) == 4
    fixed.save(tmp_path / "fixed.yaml")
    assert load_scene(tmp_path / "fixed.yaml") == fixed
    run = build(document_of(fixed.keys()))
    assert run.other.trace.steps[0].access.wavefronts == 32
    after, before = (names(each.trace, each.trace.steps[0].held.elements) for each in (run, run.other))
    assert after == before
    with pytest.raises(Error, match="not one of this scene's"):
        fixed.fixed(best)


def test_a_case_with_no_cure_says_why(cli):
    # Every lane reads the first word of a 16-byte vector, and only 8 banks hold such words.
    answer = banks(cli, "ld.shared.f32", "lane * 4", "--also", "st.shared.v4.f32 lane * 4", dtype="f32")
    assert (answer["wavefronts"], answer["fixes"]) == (4, [])
    assert "16-byte vectors must stay whole" in answer["note"]


def copied(copy, pitch, dtype="f16", **own):
    """A 16-row tile that the copy fills, read down its columns."""
    vector = {"f16": 8, "u8": 16}[dtype]
    load = {"run": "ldmatrix.x4", "tile": "A", "index": f"lane % 16 * {pitch} + lane / 16 * {vector}"}
    tiles = {"G": {"shape": [16, pitch], "dtype": dtype}, "A": own}
    return Scene(tiles=tiles, steps=[*({"global": "G", "tile": "A", **each} for each in copy), load])


def assert_same_loads(scene, fix, size=2):
    keys = scene.fixed(fix).keys()
    old, new = (build(document_of(each)).trace for each in (scene.keys(), keys))
    assert (new.steps[-1].held.elements >= 0).all()
    assert names(new, new.steps[-1].held.elements) == names(old, old.steps[-1].held.elements)
    assert wavefronts([size * each for each in evaluate(keys["steps"][-1]["index"])], 16) == fix.wavefronts
    return keys


def note_of(scene):
    run = build(document := document_of(scene.keys()))
    return scene_fixes(document, run, run.trace.tiles["A"]).note


@pytest.mark.parametrize(("width", "dtype", "size"), [(32, "f16", 2), (64, "f16", 2), (128, "f16", 2), (128, "u8", 1)])
@pytest.mark.parametrize("is_declared", [False, True])
def test_a_tile_that_tma_writes_gets_the_swizzle_of_its_rows(width, dtype, size, is_declared):
    box = [16, width // size]
    scene = copied([{"run": "tma.load.2d", "box": box}], box[1], dtype, **{"shape": box} if is_declared else {})
    [fix] = scene.fixes()
    assert fix.wavefronts == 4
    assert assert_same_loads(scene, fix, size)["steps"][0]["swizzle"] == width
    run = build(document_of(scene.fixed(fix, compare=True).keys()))
    after, before = (each.trace.steps[1] for each in (run, run.other))
    assert before.access.wavefronts == width // 4
    assert names(run.trace, after.held.elements) == names(run.other.trace, before.held.elements)


@pytest.mark.parametrize(
    ("pitch", "own", "why"), [(128, {}, "only rows of 32, 64 or 128"), (64, {"base": 128}, "other elements")]
)
def test_tma_is_given_no_swizzle_that_it_would_lay_out_otherwise(pitch, own, why):
    scene = copied([{"run": "tma.load.2d", "box": [16, pitch]}], pitch, **own)
    assert not scene.fixes()
    assert why in note_of(scene)


def test_cp_async_follows_a_swizzle_and_a_padding():
    places = [f"lane * 8 + {start}" for start in (0, 256)]
    scene = copied([{"run": "cp.async.cg.16", "index": at, "global_index": at} for at in places], 32, shape=[16, 32])
    fixes = scene.fixes()
    assert {fix.title for fix in fixes if fix.wavefronts == 4} >= {"Apply Swizzle<2,3,3>", "Pad rows by 8 (+25%)"}
    for fix in fixes:
        assert_same_loads(scene, fix)
    run = build(document_of(scene.fixed(fixes[0], compare=True).keys()))
    after, before = (names(each.trace, each.trace.steps[-1].held.elements) for each in (run, run.other))
    assert after == before
    assert "int index1 = swizzle(lane * 8 + 0);  // cp.async.cg.16" in fixed_code(run, run.trace.tiles["A"])


@pytest.mark.parametrize(
    "other",
    [
        {"run": "cp.async.cg.16", "global": "G", "index": "lane * 4", "global_index": "lane * 4"},
        {"run": "wmma.store.d.row.m16n16k16.f32", "from": 0},
    ],
    ids=["cp.async", "wmma"],
)
def test_a_column_of_words_is_spread_only_as_far_as_16_byte_pieces_allow(other):
    tiles = {name: {"shape": [32, 32], "dtype": "f32", "values": "random"} for name in "AG"}
    steps = [{"tile": "A", **other}, {"run": "ld.shared.f32", "tile": "A", "index": "lane * 32"}]
    scene = Scene(tiles=tiles, steps=steps)
    fixes = scene.fixes()
    # The first words of 16-byte pieces lie in 8 banks, which 32 lanes share.
    assert fixes[0].wavefronts == 4
    assert "would take 1 wavefront, but step 1" in note_of(scene)
    for fix in fixes:
        assert fix.padding % 4 == 0
        assert fix.padding or "cp.async" in other["run"]
        old, new = (build(document_of(each.keys())).trace for each in (scene, scene.fixed(fix)))
        assert names(new, new.steps[1].held.elements) == names(old, old.steps[1].held.elements)
        assert wavefronts(new.steps[1].access.addresses.tolist(), 4) == fix.wavefronts


@pytest.mark.parametrize("name", ["ld.shared.u8", "st.shared.b16", "ld.shared.v2.b32", "ld.shared.v4.b32"])
def test_the_search_counts_shared_words_and_paired_phases_as_the_banks_do(name):
    rng, width = np.random.default_rng(0), bank_access(name, [0] * 32).form.width
    tile = Tile("A", TYPES["u8"], TileLayout.row_major(8, 64), 32)
    accesses = [
        bank_access(name, 32 + rng.integers(512 // width, size=32 // each).repeat(each) * width, int(mask))
        for each in (1, 2, 4)
        for mask in (0xFFFFFFFF, 0xFFFFFF00, 0xFF00FF00, rng.integers(1 << 32), 0)
    ]
    for fix in pitch_sweep(tile, accesses)[:9]:
        moved = [Access(each.form, fix.addresses(each), each.active) for each in accesses]
        assert fix.wavefronts == sum(each.wavefronts for each in moved)


def test_a_padding_that_would_overlap_the_next_tile_is_not_offered():
    tiles = {"A": {"shape": [16, 64], "base": 0}, "B": {"shape": [16, 64], "base": 2048}}
    steps = [{"run": "ldmatrix.x4", "tile": name, "index": "lane % 16 * 64 + lane / 16 * 8"} for name in "AB"]
    fixes = Scene(tiles=tiles, steps=steps).fixes(1)
    assert fixes
    assert not any(fix.padding for fix in fixes)


@pytest.mark.parametrize("more", [("--shape", "8x64"), ("--shape", "big"), ("--also", "st.shared.b32")])
def test_bad_options_are_refused(cli, more):
    assert cli("banks", "ldmatrix.x4", "--index", "lane * 64", "--dtype", "f16", *more).status == 2


@pytest.mark.parametrize("seed", range(24))
def test_every_fix_of_a_writer_and_a_reader_runs_as_stated(seed):
    rng = random.Random(seed)
    writer, reader = (rng.choice(["st.shared.v4.b32", "stmatrix.x4"]), rng.choice(["ldmatrix.x4", "ldmatrix.x4.trans"]))
    steps = []
    for name in (writer, reader):
        places = rng.sample(range(3, 12), 5)
        index = " + ".join(f"lane / {2**bit} % 2 * {2**place}" for bit, place in enumerate(places))
        steps.append({"run": name, "tile": "A", "index": index})
    scene = Scene(tiles={"A": {"shape": [64, 64], "dtype": "f16", "values": "random"}}, steps=steps)
    fixes, old = scene.fixes(), build(document_of(scene.keys())).trace
    # Two subspaces of three dimensions always have a common complement, so a swizzle with no conflict exists.
    assert fixes[0].wavefronts == 8 if fixes else all(step.access.wavefronts == 4 for step in old.steps)
    assert fixes == sorted(fixes, key=lambda fix: (fix.wavefronts, fix.growth))
    for fix in fixes:
        keys = scene.fixed(fix).keys()
        moved = [[2 * each for each in evaluate(step["index"])] for step in keys["steps"]]
        assert sum(wavefronts(each, 16) for each in moved) == fix.wavefronts
        new = build(document_of(keys)).trace
        assert names(new, new.steps[1].held.elements) == names(old, old.steps[1].held.elements)


@pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")
@pytest.mark.parametrize("layout", ["(64,64):(64,1)", "((8,8),64):((64,512),1)"])
def test_the_code_to_paste_compiles_and_gives_the_scene_s_offsets(layout, tmp_path):
    steps = [
        {"run": "st.shared.v4.b32", "tile": "A", "row": "lane / 8", "column": "lane % 8 * 8"},
        {"run": "ldmatrix.x4", "tile": "A", "index": SCATTERED},
    ]
    scene = Scene(tiles={"A": {"layout": layout, "dtype": "f16"}}, steps=steps)
    run = build(document_of(scene.fixed(scene.fixes()[0], compare=True).keys()))
    tile = run.trace.tiles["A"]
    (tmp_path / "fix.cpp").write_text(
        'extern "C" int printf(const char*, ...);\nint main() { for (int lane = 0; lane < 32; lane++) {\n'
        f"int row = lane * 2, column = lane;\n{fixed_code(run, tile)}\n"
        'printf("%d %d %d ", index1, index2, index); } }'
    )
    subprocess.run(["c++", "fix.cpp", "-o", "fix"], cwd=tmp_path, check=True)
    printed = [int(each) for each in subprocess.check_output([tmp_path / "fix"]).split()]
    for at, step in enumerate(run.trace.steps):
        assert [2 * each for each in printed[at::3]] == step.access.addresses.tolist()
    assert printed[2::3] == [tile.layout.offsets[2 * lane, lane] for lane in range(32)]


@pytest.mark.parametrize(
    "matrices, where", [(1, "In the warp's one phase"), (2, "In phase 1 of 2"), (4, "phase 1 of 4")]
)
def test_ldmatrix_has_a_phase_for_each_matrix(cli, matrices, where):
    assert where in cli("banks", f"ldmatrix.x{matrices}", "--address", "lane * 128").out
