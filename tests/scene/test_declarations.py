"""Code means the same in a scene's keys as when it is pasted into the window."""

from collections import Counter

import pytest

import mmaviz
from mmaviz.scene.build import build
from mmaviz.scene.pasting import with_code

LOOP = "__shared__ float t[16][32]; for (int k = 0; k < {}; k += 8) x = &t[lane % 16][k + lane / 16 * 4];"


def scenes(run, code):
    return (
        mmaviz.Scene(instruction=run, index=code),
        mmaviz.Scene(tiles={"A": {}}, steps=[{"run": run, "tile": "A", "index": code, "into": "r"}]),
    )


@pytest.mark.parametrize(
    "run, code, dtype, shape, row_bytes",
    [
        ("ldmatrix.x4", "__shared__ float t[16][32]; &t[lane % 16][lane / 16 * 4]", "f32", (16, 32), 128),
        ("ld.shared.b32", "__shared__ half t[32][64]; &t[lane][0]", "f16", (32, 64), 128),
        ("ldmatrix.x4", "__shared__ half t[32][40]; &t[lane % 16][lane / 16 * 8]", "f16", (32, 40), 80),
    ],
)
def test_a_declaration_gives_the_tile(run, code, dtype, shape, row_bytes):
    pasted = build(with_code(mmaviz.Scene(instruction=run)._opened.document, 0, code))
    for each in (pasted, *(scene._opened.run for scene in scenes(run, code))):
        step = each.trace.steps[0]
        assert (step.tile.dtype.name, step.tile.layout.shape) == (dtype, shape)
        assert step.access.addresses[:3].tolist() == [0, row_bytes, 2 * row_bytes]


@pytest.mark.parametrize(
    "key, code, message",
    [
        ("index", "(char*)smem + lane * 128", "counts bytes, so give it as 'address'"),
        ("index", "lane * 64 * sizeof(half)", "counts bytes, so give it as 'address'"),
        ("address", "__shared__ half t[32][64]; &t[lane][0]", "counts elements, so give it as 'index'"),
    ],
)
def test_code_under_the_key_of_the_other_unit_is_refused(key, code, message):
    with pytest.raises(mmaviz.Error, match=message):
        mmaviz.Scene(instruction="ldmatrix.x4", **{key: code})
    with pytest.raises(mmaviz.Error, match=message):
        mmaviz.Scene(tiles={"A": {}}, steps=[{"run": "ldmatrix.x4", "tile": "A", key: code, "into": "r"}])


@pytest.mark.parametrize("compare", [False, True])
def test_a_fix_keeps_the_type_and_the_loop_that_the_code_gave(compare):
    for scene in scenes("ldmatrix.x4", LOOP.format(32)):
        step = scene.fixed(scene.fixes()[0], compare=compare)._opened.run.trace.steps[0]
        assert step.tile.dtype.name == "f32"
        assert [access.wavefronts for access in step.variants] == [4] * 4


def test_editing_a_pasted_loop_changes_its_range():
    document = mmaviz.Scene(instruction="ldmatrix.x4")._opened.document
    for end, turns in ((16, 2), (32, 4)):
        document = with_code(document, 0, LOOP.format(end))
        assert len(build(document).trace.steps[0].variants) == turns


@pytest.mark.parametrize(
    "loop, strides",
    [
        ("int i = 1; i <= 32; i *= 2", [1, 2, 4, 8, 16, 32]),
        ("int i = 16; i > 0; i >>= 1", [16, 8, 4, 2, 1]),
        ("int i = 20; i; i = i / 4", [20, 5, 1]),
        ("int i = 3; i < 50; i <<= 2", [3, 12, 48]),
        ("int i = 1; i < 8; i = i + 3", [1, 4, 7]),
    ],
)
def test_a_counter_takes_just_the_values_of_its_loop(loop, strides):
    code = f"__shared__ float s[2048]; for ({loop}) x = s[lane * i];"
    pasted = build(with_code(mmaviz.Scene(instruction="ld.shared.b32")._opened.document, 0, code))
    for run in (pasted, mmaviz.Scene(instruction="ld.shared.b32", index=code)._opened.run):
        assert [access.addresses[1] // 4 for access in run.trace.steps[0].variants] == strides


@pytest.mark.parametrize("loop", ["int i = 1; i < 90; i *= 3", "int i = 1; i < n; i *= 2", "int i = 1; i < 9; i ^= 2"])
def test_a_counter_that_cannot_be_followed_is_refused(loop):
    with pytest.raises(mmaviz.Error, match="counter i cannot be followed"):
        with_code(mmaviz.Scene(instruction="ld.shared.b32")._opened.document, 0, f"for ({loop}) x = lane * i;")


def strided(stride, lanes=32):
    return {lane: lane * stride for lane in range(lanes)}


GUARDED = {
    "if (lane < 2) x = s[lane * 32];": [strided(32, 2)],
    "if (lane >= 2 || row >= M) return; x = s[lane * 32];": [strided(32, 2)],
    "if (lane < 4 && row < M) x = s[lane * 32];": [strided(32, 4)],
    "if (lane < 16) x = s[lane]; else x = s[lane * 2];": [{lane: lane * (1 + (lane >= 16)) for lane in range(32)}],
    "for (int k = 1; k < 32; k *= 2) { int i = 2 * k * lane; if (i < 32) x = s[i]; }": [
        strided(2 * k, 16 // k) for k in (1, 2, 4, 8, 16)
    ],
    "for (int k = 1; k < 8; k++) { if (k == 4) continue; x = s[lane * k]; }": [strided(k) for k in (1, 2, 3, 5, 6, 7)],
    "for (int k = 1; k < 8; k++) { if (k > 3) break; x = s[lane * k]; }": [strided(k) for k in (1, 2, 3)],
    "for (int i = 1; i < 4; i++) for (int j = i; j < 4; j++) x = s[lane * (i + j + 1)];": [
        strided(i + j + 1) for i in range(1, 4) for j in range(i, 4)
    ],
    "for (int i = 0; i < 4; i++) for (int j = 0; j < i; j++) x = s[lane * (i + j + 3)];": [
        strided(i + j + 3) for i in range(4) for j in range(i)
    ],
    "for (int i = lane; i < 40; i += 32) x = s[i];": [strided(1), {lane: lane + 32 for lane in range(8)}],
}


@pytest.mark.parametrize("body", GUARDED)
def test_only_the_lanes_and_passes_that_reach_an_access_make_it(cli, body):
    code, words = f"__shared__ float s[2048]; {body}", GUARDED[body]
    pasted = build(with_code(mmaviz.Scene(instruction="ld.shared.b32")._opened.document, 0, code))
    for run in (pasted, mmaviz.Scene(instruction="ld.shared.b32", index=code)._opened.run):
        step = run.trace.steps[0]
        made = {
            tuple((lane, each.addresses[lane] // 4) for lane in range(32) if each.active[lane])
            for each in step.variants or [step.access]
        }
        assert made == {tuple(each.items()) for each in words}
    deepest = max(max(Counter(word % 32 for word in set(each.values())).values()) for each in words)
    assert cli("banks", "ld.shared.f32", "--index", code, "--json").json()["wavefronts"] == deepest


def test_a_fix_keeps_the_guard():
    scene = mmaviz.Scene(instruction="ld.shared.b32", index="__shared__ float s[8][32]; if (lane < 8) x = s[lane][0];")
    access = scene.fixed(scene.fixes()[0])._opened.run.trace.steps[0].access
    assert (access.active.sum(), access.wavefronts) == (8, 1)


def test_a_break_that_cannot_be_followed_is_refused():
    code = "__shared__ float s[512]; for (int k = 1; k < 8; k++) { if (k == 4) break; x = s[lane * k]; }"
    with pytest.raises(mmaviz.Error, match="break cannot be followed"):
        mmaviz.Scene(instruction="ld.shared.b32", index=code)


def test_check_goes_on_after_a_bad_file(cli):
    outcome = cli("check", "none.yaml", "missing-trans", "other.yaml")
    assert (outcome.status, outcome.err.count("mmaviz: ")) == (2, 2)
    assert "missing .trans" in outcome.out


def test_a_loop_with_no_end_in_reach_gives_no_range():
    with pytest.raises(mmaviz.Error, match="Give k under 'variables'"):
        mmaviz.Scene(instruction="ld.shared.b32", index="for (long k = 0; k < 0x7fffffffffffffff; k++) x = lane * k;")
