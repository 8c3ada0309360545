import csv
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mmaviz
from mmaviz.files import RESOURCES
from mmaviz.ptx.compiler import find_tool
from mmaviz.scene.opening import open_target

LOADS = RESOURCES / "listings/sixteen_loads.sm_86.sass"
LOOP = """
[B------:R-:W1:-:S02] /*0000*/ LDG.E R4, [R2.64] ;
[B-1----:R-:W-:-:S04] /*0010*/ FADD R5, R4, R5 ;
[B------:R-:W1:-:S02] /*0020*/ LDG.E R4, [R2.64+0x4] ;
[B------:R0:W-:-:S02] /*0030*/ STS [R7], R6 ;
[B0-----:R-:W-:-:S02] /*0040*/ MOV R6, RZ ;
[B------:R-:W-:-:S05] /*0050*/ @P0 BRA 0x10 ;
"""


def shown(text, **view):
    return mmaviz.Scene(listing={"text": text}, view=view)._opened.run.shown


def test_sixteen_loads_opens_at_the_wait_for_twelve():
    found = open_target(str(LOADS)).run.shown
    assert (found.instruction.address, found.said.headline) == (0x2A0, "It needs one load and waits for twelve.")
    assert [each.to.address for each in found.links] == list(range(0x160, 0x220, 16))
    assert [each.reason for each in found.links if each.reason] == ["gives R19"]


def test_arrows_follow_the_loop_and_name_a_source_still_being_read():
    assert [(each.to.address, each.reason) for each in shown(LOOP, address=0x10).links if each.scoreboard] == [
        (0x0, "gives R4"),
        (0x20, "gives R4"),
    ]
    assert [(each.to.address, each.reason) for each in shown(LOOP, address="40").links] == [(0x30, "still reads R6")]


def test_the_timeline_is_of_the_innermost_loop():
    found = shown(LOOP, address=0x30, show="timeline")
    assert [each.address for each in found.lines] == [0x10, 0x20, 0x30, 0x40, 0x50]
    assert "One turn of the loop" in found.said.detail


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 103), st.integers(1, 900))
def test_the_bank_rows_account_for_every_cycle_and_read(index, latency):
    found = shown(LOADS.read_text(), address=16 * index, show="banks", latency=latency)
    assert found.instruction in found.lines
    assert all(one.number + one.length == two.number for one, two in zip(found.cycles, found.cycles[1:], strict=False))
    from_banks = sum(read.cycle is not None for each in found.issues for read in each.reads)
    assert sum(len(each.reads) for each in found.cycles) == from_banks


def test_the_pages_of_the_banks_follow_each_other_through_the_run():
    text, seen = LOADS.read_text(), []
    page = shown(text, address=0x120, span=(0x120, 0x320), show="banks")
    while page.later:
        seen += [each.address for each in page.lines]
        page = shown(text, address=page.beyond[-1].address, span=(0x120, 0x320), show="banks")
    assert seen + [each.address for each in page.lines] == list(range(0x120, 0x330, 16))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"listing": {}}, "one of 'file', 'text' and 'ptx'"),
        ({"listing": {"text": "int main() {}"}}, "has no SASS"),
        ({"listing": {"file": "absent.sass"}}, "Cannot read"),
        ({"listing": {"text": LOOP}, "instruction": "m16n8k16"}, "takes no 'instruction'"),
        ({"listing": {"text": LOOP}, "view": {"address": "zz"}}, "is no address"),
        ({"listing": {"text": LOOP}, "view": {"address": 8}}, "No instruction is at 0x0008"),
        ({"listing": {"text": LOOP}, "view": {"function": "main"}}, "no function 'main'"),
        ({"listing": {"text": LOOP}, "view": {"show": "fragments"}}, "no fragments"),
        ({"listing": {"text": LOOP}, "view": {"show": "bank"}}, "Choose from: waits, banks"),
        ({"listing": {"text": LOOP}, "view": {"span": [32, 16]}}, "must run forwards"),
        ({"listing": {"file": str(LOADS)}, "arch": "sm_90"}, "is for sm_86, not sm_90"),
        ({"instruction": "m16n8k16", "view": {"latency": 5}}, "only with a scene that has a 'listing'"),
    ],
)
def test_a_bad_scene_names_its_cause(keys, cause):
    with pytest.raises(mmaviz.Error, match=re.escape(cause)):
        mmaviz.Scene(**keys)


def test_a_figure_and_its_table_keep_the_text_as_text(tmp_path):
    scene = mmaviz.Scene(listing={"text": LOOP.replace("RZ", "`(<b>)")}, view={"show": "timeline", "address": 0x40})
    for kind in ("svg", "csv"):
        scene.export(tmp_path / f"out.{kind}")
    assert "(&lt;b&gt;)" in (tmp_path / "out.svg").read_text("utf-8")
    assert mmaviz.load_scene(tmp_path / "out.svg") == scene
    assert (
        list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8").splitlines()))[-1]["instruction"]
        == "'@P0 BRA 0x10"
    )


def test_a_listing_is_found_from_its_scene(tmp_path):
    (tmp_path / "a.sass").write_text(LOOP)
    mmaviz.Scene(listing={"file": str(tmp_path / "a.sass")}).save(tmp_path / "scenes" / "s.yaml")
    assert "../a.sass" in (tmp_path / "scenes" / "s.yaml").read_text()


def test_the_command_prints_every_line(cli):
    rows = json.loads(cli("sass", str(LOADS), "--json").out)["instructions"]
    [row] = [each for each in rows if each["address"] == 0x2A0]
    assert (row["wait_mask"], len(row["waits_for"])) == (1 << 5, 12)
    assert "0x02a0: It needs one load and waits for twelve." in cli("sass", str(LOADS)).out


def test_a_cubin_without_the_disassembler_says_what_it_needs(tmp_path, monkeypatch):
    for name in ("PATH", "CUDA_HOME", "CUDA_PATH"):
        monkeypatch.setenv(name, str(tmp_path))
    (tmp_path / "k.cubin").write_bytes(b"\x7fELF")
    with pytest.raises(mmaviz.Error, match="needs nvdisasm"):
        mmaviz.load_scene(tmp_path / "k.cubin")


def test_ptx_is_assembled_and_disassembled(monkeypatch):
    triton = pytest.importorskip("triton")
    monkeypatch.setenv("CUDA_HOME", f"{triton.__path__[0]}/backends/nvidia")
    assert find_tool("ptxas")
    run = mmaviz.Scene(listing={"file": "mmaviz:ladder/gemm_plain.ptx"})._opened.run
    assert any(each.name == "HMMA" and each.control for each in run.listing.listing.instructions)


@pytest.mark.parametrize(
    ("text", "headline"),
    [
        ("LDGSTS.E [R1], [R2.64] ;\nLDGDEPBAR ;\nDEPBAR.LE SB0, 0x1 ;", "all but the newest 1 group of copies"),
        (
            "HGMMA.64x8x16.F32 R24, gdesc[UR4], R24, gsb0 ;\nNOP ;\nWARPGROUP.DEPBAR.LE gsb0, 0x0 ;",
            "every group of multiplies",
        ),
    ],
)
def test_a_wait_for_groups_points_at_their_members(text, headline):
    found = shown(text, address=0x20)
    assert (found.said.headline, [each.to.address for each in found.links]) == (f"It waits for {headline}.", [0])


def test_a_read_scoreboard_is_no_wait_for_the_result():
    assert "to read its registers, not to finish" in shown(LOOP, address=0x40).said.headline


def test_arch_picks_among_the_targets_of_a_listing():
    text = "".join(f"code for sm_{arch}\nFunction : k\n/*0000*/ MOV R1, {arch:#x} ;\n" for arch in (80, 90))
    assert mmaviz.Scene(listing={"text": text}, arch="sm_90")._opened.run.shown.instruction.text == "MOV R1, 0x5a"


def test_a_wait_for_copies_is_timed_without_encodings():
    listing = mmaviz.read_sass("LDGSTS.E [R1], [R2.64] ;\nLDGDEPBAR ;\nDEPBAR.LE SB0, 0x0 ;")
    assert listing.cycles(0, 0x20, latency=700) - listing.cycles(0, 0x20, latency=300) == 400
