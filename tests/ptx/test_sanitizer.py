"""mmaviz gives compute-sanitizer's verdicts, except where a reason is listed."""

import json
import zlib

import pytest

import mmaviz
from kernels_ref import fault_folders
from kernels_ref.sanitize import verdict
from tests.ptx import recorded
from tests.recordings import FOLDER

VERDICTS = {each["name"]: each for each in map(json.loads, (FOLDER / "sanitizer.jsonl").read_text().splitlines())}
KINDS = {
    "memcheck": ("bounds", "alignment"),
    "racecheck": ("race",),
    "synccheck": ("divergence",),
    "initcheck": ("uninitialized",),
}
DIFFERENCES = {
    # Readers free a buffer with bar.arrive. PTX orders the accesses before an arrival; racecheck reports the reads.
    ("cuda_named_barriers", "racecheck"): ("error", "clean"),
    # A lock of acquire and release atomics orders the accesses.
    ("spin_lock", "racecheck"): ("error", "clean"),
    # No barrier of both warps lies between the two accesses.
    ("atomic_and_read", "racecheck"): ("clean", "error"),
    ("outside_the_barrier", "racecheck"): ("clean", "error"),
    ("read_write", "racecheck"): ("clean", "error"),
    ("atomic_and_write", "racecheck"): ("clean", "error"),
    ("same_value_after_read", "racecheck"): ("clean", "error"),
    ("same_value_at_last", "racecheck"): ("clean", "error"),
    # Nothing waits for a TMA store or a wgmma.
    ("tma_store_early_reuse", "racecheck"): ("clean", "error"),
    ("wgmma_early_reuse", "racecheck"): ("clean", "error"),
    ("wgmma_result_before_wait", "racecheck"): ("clean", "error"),
    # The tool calls hazards within one warp warnings, but PTX leaves a copy undefined until its wait.
    ("copy_read_before_wait", "racecheck"): ("warning", "error"),
    # The tool has no check of the proxy fence, of single shared variables, or of unwritten shared memory.
    ("staged_wgmma", "racecheck"): ("clean", "warning"),
    ("wgmma_unfenced", "racecheck"): ("clean", "warning"),
    ("tma_store_unfenced", "racecheck"): ("clean", "warning"),
    ("atomic_unfenced", "racecheck"): ("clean", "warning"),
    ("fence_too_early", "racecheck"): ("clean", "warning"),
    ("into_the_next_array", "memcheck"): ("clean", "error"),
    ("short_k", "initcheck"): ("clean", "error"),
    ("unset_shared", "initcheck"): ("clean", "error"),
    # PTX leaves these undefined, and a GPU runs them with no fault.
    ("vote_outside_its_mask", "synccheck"): ("clean", "error"),
    ("shuffle_outside_its_mask", "synccheck"): ("clean", "error"),
    ("masks_overlap", "synccheck"): ("clean", "error"),
    ("map_copied_by_one_lane", "synccheck"): ("clean", "error"),
    ("vector_atomic_in_shared_memory", "memcheck"): ("clean", "error"),
    ("copy_from_8_bytes", "memcheck"): ("clean", "error"),
    ("bulk_of_24_bytes", "memcheck"): ("clean", "error"),
    ("wmma_at_16_bytes", "memcheck"): ("clean", "warning"),
    ("wmma_global_at_4_bytes", "memcheck"): ("clean", "warning"),
    ("wmma_stride_of_0", "memcheck"): ("clean", "warning"),
    ("wmma_sums_at_8_bytes", "memcheck"): ("clean", "warning"),
    # An ldmatrix in part of a warp: both report an error, of different kinds.
    ("ragged_rows", "memcheck"): ("error", "clean"),
    ("ragged_rows", "synccheck"): ("clean", "error"),
}
"""The tool's verdict, and that of mmaviz."""
# Warps meet at two different bar.sync instructions. The tool passes `one_named_barrier` and `two_unaligned_barriers`.
DIFFERENCES |= {
    (name, "synccheck"): ("error", "clean")
    for name in """two_named_barriers atomic_unfenced copy copy_barrier_without_wait copy_count_too_high
    copy_wait_before_commit fence_by_reader fence_by_writer fence_too_early read_barrier_write read_write
    tma_load_read_before_wait tma_store_early_reuse tma_store_then_reuse tma_store_unfenced wgmma_early_reuse
    wgmma_then_reuse wgmma_unfenced write_barrier_read write_barrier_write""".split()  # noqa: SIM905
}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("faults")
    fault_folders.main(root)
    return recorded.KERNELS | {each.name: each for each in root.iterdir()}


@pytest.mark.parametrize("name", VERDICTS)
def test_the_verdicts_agree(name, folders):
    path, launch = recorded.launch(name, folders)
    assert zlib.crc32(path.read_text().encode()) == VERDICTS[name]["ptx_crc32"], "The kernel has changed."
    findings = mmaviz.run_kernel(path, **launch).findings
    for tool in KINDS.keys() & VERDICTS[name].keys():
        theirs = VERDICTS[name][tool]
        ours = next((each.severity for each in findings if each.kind in KINDS[tool]), "clean")
        if theirs != "unfinished":  # the GPU stopped at a fault that another tool reports
            assert (theirs, ours) == DIFFERENCES.get((name, tool), (theirs, theirs)), tool


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        ("ERROR SUMMARY: 0 errors", "clean"),
        ("ERROR SUMMARY: 1 error", "error"),
        ("RACECHECK SUMMARY: 2 hazards displayed (2 errors, 0 warnings)", "error"),
        ("RACECHECK SUMMARY: 1 hazard displayed (0 errors, 1 warning)", "warning"),
        ("Target application returned an error\nERROR SUMMARY: 0 errors", "unfinished"),
        ("COMPUTE-SANITIZER", "unfinished"),
    ],
)
def test_a_log_is_read(log, expected):
    assert verdict(log) == expected
