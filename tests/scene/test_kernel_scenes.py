import shutil

import numpy as np
import pytest

import mmaviz
from kernels_ref import ladder
from mmaviz.ptx.compiler import compiler_name
from mmaviz.scene.kernels.arguments import argument_text, read_argument
from mmaviz.scene.schema import ArgumentKeys
from tests.ptx.recorded import KERNELS, arrays, described

SQUARE = {"shape": [64, 64], "dtype": "f16"}
ARGS = {"a": SQUARE, "b": SQUARE, "c": {"shape": [64, 64], "dtype": "f32", "values": "zeros"}, "n": 64, "k": 64}


@pytest.fixture
def folder(tmp_path):
    for name in ("gemm_plain.ptx", "gemm_plain.cu", "ptx.cuh"):
        shutil.copy(ladder.FOLDER / name, tmp_path)
    return tmp_path


def scene(folder, view=None, **changes):
    keys = {"file": folder / "gemm_plain.ptx", "grid": 1, "block": 128, "args": ARGS} | changes
    return mmaviz.Scene(kernel=keys, view=view or {})


def test_files_are_saved_relative_to_the_scene_and_move_with_it(folder, tmp_path_factory, qapp):
    np.save(folder / "a.npy", np.eye(64))
    saved = scene(folder, args=ARGS | {"a": {"file": folder / "a.npy", "dtype": "f16"}})
    saved.save(folder / "scenes" / "one.yaml")
    saved.export(folder / "scenes" / "one.png")
    assert "file: ../gemm_plain.ptx" in (folder / "scenes" / "one.yaml").read_text()
    moved = shutil.move(folder, tmp_path_factory.mktemp("elsewhere"))
    for name in ("one.yaml", "one.png"):
        again = mmaviz.load_scene(f"{moved}/scenes/{name}")
        assert np.array_equal(again.result("c"), again.result("b"))


def test_a_changed_file_is_run_again(folder):
    np.save(folder / "a.npy", np.zeros((64, 64), np.float16))
    args = ARGS | {"a": {"file": folder / "a.npy"}}
    assert not scene(folder, args=args).result("c").any()
    np.save(folder / "next.npy", np.ones((64, 64), np.float16))
    (folder / "next.npy").replace(folder / "a.npy")
    assert scene(folder, args=args).result("c").all()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"args": {"a": SQUARE}}, "takes 5 arguments"),
        ({"args": ARGS | {"n": SQUARE}}, "Argument 'n'"),
        ({"args": ARGS | {"n": 1.5}}, "whole number"),
        ({"args": ARGS | {"a": {"shape": [64, 64]}}}, "needs a 'shape' and a 'dtype'"),
        ({"args": ARGS | {"a": {"shape": [1 << 30, 1 << 30], "dtype": "f16"}}}, "limit of 64 MiB"),
        ({"args": ARGS | {"a": {"file": "missing.npy"}}}, "missing.npy"),
        ({"args": ARGS | {"a": SQUARE | {"size": 3}}}, "Unknown key 'size'"),
        ({"defines": {"A": 1}}, "takes no defines"),
        ({"flags": "-O3"}, "Unknown key 'flags'"),
        ({"name": "other"}, "gemm_plain"),
        ({"block": 2048}, "1,024"),
        ({"view": {"block": 1}}, "no block 1"),
        ({"view": {"warp": 4}}, "no warp 4"),
        ({"view": {"line": 2}}, "nothing on line 2"),
        ({"view": {"moment": 9999}}, "no moment 9,999"),
        ({"view": {"line": 37, "fix": 99}}, "no fix 99"),
    ],
)
def test_a_bad_launch_names_its_cause(folder, changes, cause):
    with pytest.raises(mmaviz.Error, match=cause):
        scene(folder, **changes)


def test_kernel_keys_and_other_keys_do_not_mix(folder):
    with pytest.raises(mmaviz.Error, match="takes no 'instruction'"):
        mmaviz.Scene(**scene(folder).keys(), instruction="movmatrix")
    with pytest.raises(mmaviz.Error, match="only with a scene that has a 'kernel'"):
        mmaviz.Scene(instruction="movmatrix", view={"warp": 1})


def test_each_shot_of_a_tour_is_its_own_moment(folder, qapp):
    tour = mmaviz.Scene(**scene(folder).keys(), shots=[{"line": 37}, {"line": 45, "warp": 3}])
    first, second = (path.read_text() for path in tour.export(folder / "{n}.svg"))
    assert "ldmatrix_x4(fa, &amp;a_tile" in first
    assert "warp 3, 32 lanes" in second


@pytest.mark.parametrize(
    "given",
    [
        3,
        -1.5,
        ArgumentKeys(shape=(8,), dtype="f16"),
        ArgumentKeys(file="my data/a.npy", dtype="bf16"),
        ArgumentKeys(shape=(4, 8), dtype="u8", values="ones", box=(4, 8), swizzle=32),
    ],
)
def test_an_argument_is_read_as_it_is_printed(given):
    assert read_argument(argument_text(given)) == given


def test_the_report_has_the_measured_counts_and_saves_the_recorded_bits(cli, tmp_path):
    for name, array in arrays("transpose_pad0", "before").items():
        np.save(tmp_path / f"{name}.npy", array)
    given = [f"--arg={each}" for each in ("in=in.npy", "out=out.npy", "rows=50", "columns=70")]
    command = "run", KERNELS["transpose_pad0"] / "kernel.ptx", "--grid", "3,2", "--block", "32x8", *given
    report, measured = cli(*command, "--json", "--save", "after.npz").json(), described("transpose_pad0")["measured"]
    assert [report[key] for key in ("load_wavefronts", "store_wavefronts")] == [3500, measured["store_wavefronts"]]
    assert sum(line["excess"] for line in report["lines"]) == 3650 - measured["source_view_ideal"]
    assert (report["lines"][0]["instruction"], report["guessed"]) == ("ld.shared.f32", [])
    assert any(fix["title"].startswith("Pad rows by 1") for fix in report["lines"][0]["fixes"])
    assert np.array_equal(np.load("after.npz")["out"], arrays("transpose_pad0", "after")["out"])
    assert cli(*command, "--max-excess", "100").status == 1


def test_an_error_prints_with_its_file_and_line_and_exits_1(cli):
    outcome = cli("run", "gemm-plain", "--arg", "c=64x128 f32")
    assert outcome.status == 1
    assert "gemm_plain.cu:57: error: " in outcome.out
    assert cli("run", "start").status == 2


def test_a_launch_is_guessed_from_the_signature(cli, folder):
    report = cli("run", "gemm_plain.ptx", "--json").json()
    assert report["launch"][5::2] == [
        "a=128x128 f16 random",
        "b=128x128 f16 random",
        "c=128x128 f32 zeros",
        "n=128",
        "k=128",
    ]
    assert (report["guessed"], report["findings"]) == (["grid", "block", "args"], [])


@pytest.mark.parametrize("name", ["triton_matmul_fp8_sm90", "triton_transpose", "wmma_f16", "transpose_pad0"])
def test_with_no_source_the_guess_has_the_real_types(cli, name):
    guessed = cli("run", KERNELS[name] / "kernel.ptx", "--json").json()["launch"]
    types = {"float16": "f16", "float32": "f32", "float8_e4m3fn": "e4m3"}
    real = [types[each["dtype"]] if "array" in each else None for each in described(name)["args"]]
    found = [[*each.split(), None][1] for each in guessed if "=" in each]
    assert [each is None for each in found] == [each is None for each in real]
    assert found == real or name == "triton_transpose"  # which only moves bits


@pytest.mark.skipif(not compiler_name(), reason="needs nvcc or NVRTC")
def test_a_cu_file_takes_defines_and_includes(cli, tmp_path):
    (tmp_path / "inc").mkdir()
    (tmp_path / "inc" / "twice.h").write_text("#define TWICE(x) (2 * (x))\n")
    (tmp_path / "k.cu").write_text('#include "twice.h"\n__global__ void k(int* out) { out[threadIdx.x] = TWICE(V); }\n')
    assert (
        cli("run", "k.cu", "-D", "V=21", "-I", "inc", "--block", "4", "--arg", "out=4 s32", "--save", "o.npz").status
        == 0
    )
    assert np.load("o.npz")["out"].tolist() == [42] * 4
