import json
import random
import re
from pathlib import Path

import pytest

from mmaviz.analysis.listing.details import describe_control
from mmaviz.sass.explain import explain
from mmaviz.sass.instruction import Control
from mmaviz.sass.listing import Listing
from mmaviz.sass.truth_tables import formula


def said(text, arch=86):
    return explain(Listing(f"code for sm_{arch}\n/*0000*/ {text} ;").instructions[0])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("IMAD.SHL.U32 R0, R0, 0x10, RZ", "Shifts R0 left by 4 into R0, on the multiplier, which leaves the ALU free."),
        ("IMAD.MOV.U32 R1, RZ, RZ, R2", "Copies R2 into R1, on the multiplier"),
        ("IMAD.IADD R4, R5, 0x1, -R4", "Adds R5 and -R4 into R4, on the multiplier"),
        ("IMAD.WIDE.U32 R2, R0, R3, R6", "Sets R2–R3 to R0 × R3 + R6–R7, in 64 bits, unsigned."),
        ("IMAD.HI R2, R0, R3, RZ", "the upper word of R0 × R3"),
        ("@!P1 IADD3 R8, P0, R0, -0x10, RZ", "Where P1 is false, sets R8 to R0 - 16, with the carry in P0."),
        ("@!PT LDS RZ, [RZ]", "Never runs"),
        ("LOP3.LUT R0, R1, R2, R3, 0x96, !PT", "R1 ^ R2 ^ R3"),
        ("LOP3.LUT P0, RZ, R2, 0x1, RZ, 0xc0, !PT", "Sets P0 to whether R2 & 1 is not 0."),
        ("PLOP3.LUT P0, PT, P1, !P2, PT, 0x80, 0x0", "Sets P0 to P1 & !P2."),
        ("LEA R5, R8, R2, 0x2", "(R8 << 2) + R2"),
        ("SHF.R.S32.HI R8, RZ, 0x1f, R4", "Shifts R4 right by 31 into R8, keeping the sign."),
        ("SHF.L.U64.HI R5, R4, 0x8, R6", "R6:R4 left by 8, and puts the upper word in R5"),
        ("FSETP.GEU.OR P2, PT, |R6|, 1, P0", "|R6| ≥ 1 (or either is NaN) or P0"),
        ("SEL R0, R1, RZ, !P0", "R1 where P0 is false, else to 0"),
        ("PRMT R0, R1, 0x5410, R2", "R1.b0, R1.b1, R2.b0 and R2.b1"),
        ("S2R R0, SR_CTAID.Y", "blockIdx.y"),
        ("R2UR P0, UR4, R6", "Copies R6 into UR4."),
        ("MOV R0, c[0x0][0x168]", "byte 8 of the kernel's parameters"),
        ("LDG.E.128 R8, desc[UR8][R10.64+-0x10]", "16 bytes a lane from global memory at R10–R11 - 0x10 into R8–R11"),
        ("STS.U16 [R3.X4+UR4], R0", "2 bytes a lane from R0 to shared memory at R3 × 4 + UR4"),
        ("LDGSTS.E.64 [R1], [R4.64]", "8 bytes a lane from global memory at R4–R5 to shared memory at R1"),
        ("BAR.ARV 0x1, 0x100", "Arrives at barrier 1"),
        ("DEPBAR.LE SB0, 0x1", "scoreboard 0 has at most 1 pending"),
        ("MUFU.RSQ R0, R1", "1 / sqrt(R1)"),
        ("F2I.S64.TRUNC R2, R0", "R0 from f32 to s64 into R2–R3, rounding toward zero"),
        (
            "HMMA.16816.F32 R8, R4, R12, RZ",
            "Sets R8–R11 to R4–R7 × R12–R13: 16×16 f16 times 16×8 f16 into f32, 4,096 FLOP",
        ),
        ("POPC R0, R1", "Counts set bits: reads R1, and writes R0."),
        ("FROB R0, R1", "FROB is an unknown opcode"),
    ],
)
def test_words(text, words):
    assert words in said(text)


def test_parameters_start_where_the_compiler_loads_the_first():
    text = Path(__file__).with_name("listings").joinpath("sums.cuobjdump.sass").read_text()
    for function in Listing(text).functions[::2]:  # each has one parameter
        assert sum("is byte 0 of the kernel's parameters" in explain(each) for each in function.instructions) == 1
        assert "stack" in explain(function.instructions[0])


def test_every_table_has_a_true_formula():
    for table in range(256):
        for operands in (("a", "b", "c"), ("a", "0", "c"), ("a", "~a", "c")):
            scope = {"a": 0xF0, "b": 0xCC, "c": 0xAA}
            a, b, c = (eval(each, scope) for each in operands)
            bits = [table >> ((a >> at & 1) * 4 + (b >> at & 1) * 2 + (c >> at & 1)) & 1 for at in range(8)]
            assert eval(formula(table, operands), scope) & 0xFF == sum(bit << at for at, bit in enumerate(bits))


def test_no_formula_has_fewer_operands():
    sizes = [set(), {0xF0, 0xCC, 0xAA, 0x0F, 0x33, 0x55}]
    for size in range(2, 6):
        pairs = [(x, y) for left in range(1, size) for x in sizes[left] for y in sizes[size - left]]
        sizes.append({each ^ flip for x, y in pairs for each in (x & y, x | y, x ^ y) for flip in (0, 0xFF)})
    for table in range(1, 255):
        assert len(re.findall("[abc]", formula(table, "abc"))) == [table in each for each in sizes].index(True)


def test_odd_operands_still_get_a_sentence():
    rng = random.Random(0)
    rows = Path(__file__).with_name("listings").joinpath("life_ranges.jsonl").read_text().splitlines()
    pool = [
        "R1",
        "RZ",
        "PT",
        "!P0",
        "UR4",
        "0x10",
        "-1.5",
        "[R2.64]",
        "[",
        "c[0x0][R1]",
        "gdesc[UR4]",
        "{0}",
        "|",
        "0x",
    ]
    for each in (Listing(json.loads(row)["line"]).instructions[0] for row in rows):
        assert re.fullmatch(r"[A-Z].*\.", explain(each))
        for size in range(8):
            assert re.fullmatch(r"[A-Z].*\.", said(f"{each.opcode} {', '.join(rng.choices(pool, k=size))}", 90))


def test_control_rows():
    rows = dict(describe_control(Control(4, False, 2, None, 0b100001, 0b010)))
    assert rows["stall"].startswith("4 cycles")
    assert (rows["yield"], rows["waits on"]) == ("no", "scoreboards 0 and 5")
    assert rows["holds"] == "scoreboard 2 until its result is written"
    assert "slot 2" in rows["reuse"]
    assert "-hex" in describe_control(None)[0][1]
