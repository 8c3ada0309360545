"""The layout check, on kernels whose faults were planted, and on mutants of the ladder."""

import numpy as np
import pytest

import mmaviz
from mmaviz.analysis.kernel import navigation
from mmaviz.analysis.kernel.moments import moment
from tests.analysis import ladder_mutants
from tests.ptx.recorded import KERNELS, described, launch

CORRECT = [name for name in KERNELS if "bug" not in described(name)]
PLANTED = {
    "bug_missing_trans": ("layout", "ldmatrix.sync.aligned.m8n8.x2.shared", "Missing .trans"),
    "bug_unswizzled_read": ("layout", "ldmatrix.sync.aligned.m8n8.x4.shared", "Swizzle mismatch"),
    "bug_epilogue_index": ("layout", "st.global", "Wrong epilogue index"),
    "bug_missing_barrier": ("race", "ldmatrix", "a barrier belongs"),
}


def run(name, ones=False, **changes):
    path, keywords = launch(name)
    if ones:
        keywords["args"] |= {label: np.ones_like(keywords["args"][label]) for label in "ab"}
    return mmaviz.run_kernel(path, **keywords | changes)


def edited(tmp_path, rung, old, new, times=1, **changes):
    path, keywords = launch(rung)
    assert old in path.read_text()
    (tmp_path / "k.ptx").write_text(path.read_text().replace(old, new, times))
    return mmaviz.run_kernel(tmp_path / "k.ptx", **keywords | {"expect": "c = a @ b"} | changes)


@pytest.mark.parametrize("ones", [False, True])
@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_fault_is_found_at_its_instruction(name, ones):
    kind, instruction, words = PLANTED[name]
    first = run(name, ones, expect="c = a @ b").findings[0]
    assert (first.kind, first.severity) == (kind, "error")
    assert instruction in launch(name)[0].read_text().split("\n")[first.ptx_line - 1]
    assert words in first.message
    assert ". " not in first.message


@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_kernel_gets_no_finding(name):
    assert run(name).findings == []


@pytest.mark.parametrize(
    ("name", "product"),
    [("gemm_wgmma", "c = a @ b"), ("triton_matmul_fp8_sm90", "c = a @ b.T"), ("triton_attention_sm80", None)],
)
def test_the_likely_product_is_inferred(name, product):
    assert run(name).product == product


def test_with_no_expectation_a_mismatch_is_a_warning():
    [finding] = run("bug_missing_trans").findings
    assert (finding.kind, finding.severity) == ("layout", "warning")
    assert "if c = a @ b is meant" in finding.message


def test_the_wrong_expectation_is_an_error():
    assert run("wmma_f16", expect=" c=a@b; ").findings == []
    for expect in ("c = a @ b.T", "c = a.T @ b", "c = b @ a"):
        assert [each.kind for each in run("wmma_f16", expect=expect).findings] == ["layout"]


def test_flat_arrays_take_their_shapes_from_their_sizes():
    args = launch("triton_matmul_f16_sm80")[1]["args"]
    flat = {label: each.ravel() if isinstance(each, np.ndarray) else each for label, each in args.items()}
    assert run("triton_matmul_f16_sm80", args=flat, expect="c = a @ b").findings == []


@pytest.mark.parametrize(
    ("expect", "cause"),
    [
        ("c = a * b", "must be a product"),
        ("d = a @ b", "Choose from: a, b, c"),
        ("c = a @ b.T", "b is 192×128"),
        (5, "must be"),
    ],
)
def test_a_bad_expectation_names_its_cause(expect, cause):
    with pytest.raises(mmaviz.Error, match=cause):
        run("gemm_plain", expect=expect)


def test_has_and_needs_show_the_transposed_blocks():
    kernel = run("bug_missing_trans", expect="c = a @ b")._kernel
    block = kernel.block(0)
    shown = moment(block, *navigation.of_finding(block, kernel.outcome.findings[0])).trace.mismatch
    assert np.array_equal(shown.has.reshape(2, 8, 8).swapaxes(1, 2).reshape(16, 8), shown.needs)
    assert block.outputs.matrices.name_of(shown.needs[9, 2]) == "b[9, 2]"


def test_a_skipped_range_of_k_is_named(tmp_path):
    path, keywords = launch("gemm_plain")
    args = keywords["args"]
    longer = args | {"b": np.r_[args["b"], args["b"][:64]], "a": np.c_[args["a"][:1], args["a"][:1, :64]]}
    longer["c"] = np.zeros((1, 128), np.float32)
    findings = mmaviz.run_kernel(path, **keywords | {"args": longer}, expect="c = a @ b").findings
    assert any("never gets k = 192–255" in each.message for each in findings)


def test_a_grid_that_is_too_small_leaves_results_missing():
    [finding] = run("gemm_plain", grid=(2, 1), expect="c = a @ b").findings
    assert "nothing is stored in c[64, 0]" in finding.message
    assert run("gemm_plain", grid=(2, 1)).findings == []


def test_a_fault_in_another_block_is_shown_in_that_block(tmp_path):
    first = edited(tmp_path, "gemm_plain", "%ctaid.y;", "0;").findings[0]
    assert (first.kind, "c[64, 0]" in first.message) == ("layout", True)


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("wmma_f16", "load.b.sync.aligned.row", "load.b.sync.aligned.col", "exchange row_major and col_major"),
        (
            "wmma_f16",
            "store.d.sync.aligned.row",
            "store.d.sync.aligned.col",
            "exchange mem_row_major and mem_col_major",
        ),
        ("triton_matmul_f16_sm80", "[%r165], {%r220, %r221}", "[%r165], {%r221, %r220}", "must lay the sums out"),
    ],
)
def test_a_mistake_is_named_at_the_edited_line(tmp_path, name, old, new, words):
    first = edited(tmp_path, name, old, new, times=-1).findings[0]
    assert words in first.message
    assert new in (tmp_path / "k.ptx").read_text().split("\n")[first.ptx_line - 1]


def test_a_wrong_leading_dimension_is_named():
    args = launch("gemm_plain")[1]["args"]
    n_for_k = {label: 128 if np.ndim(each) == 0 else each for label, each in args.items()}
    findings = run("gemm_plain", args=n_for_k, expect="c = a @ b").findings
    assert "takes the rows of a to be 128 apart, but they are 192" in findings[0].message


def test_mutants_of_the_ladder():
    mutants = ladder_mutants.mutants(seed=7, each_rung=20)
    results = [ladder_mutants.try_out(each) for each in mutants]
    assert len(mutants) >= 100
    assert [
        each for each, result in zip(mutants, results, strict=True) if result.is_harmful != bool(result.errors)
    ] == []
    assert sum(each.is_named for each in results) >= 0.9 * sum(each.is_harmful for each in results)
