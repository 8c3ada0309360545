"""listings/sums.*.sass are what CUDA 13's tools print for listings/sums.cu."""

import time
from pathlib import Path

import pytest

from mmaviz import Error
from mmaviz.files import RESOURCES
from mmaviz.sass.instruction import Control
from mmaviz.sass.listing import Listing


def printed(kind):
    return Path(__file__).with_name("listings").joinpath(f"sums.{kind}.sass").read_text()


def lines(text):
    return [(each.address, each.text, each.control) for each in Listing(text).instructions]


def test_cuobjdump_gives_every_function_of_every_architecture():
    listing = Listing(text := printed("cuobjdump"))
    found = [(each.name, each.arch) for each in listing.functions]
    assert found == [("clear", 75), ("sum", 75), ("clear", 120), ("sum", 120)]
    assert len(listing.instructions) == text.count(";")
    assert all(each.control and each.known for each in listing.instructions)


@pytest.mark.parametrize("kind", ["nvdisasm", "hex_lines", "life_ranges"])
def test_nvdisasm_agrees_with_cuobjdump(kind):
    ours, theirs = Listing(printed(kind)).function("sum"), Listing(printed("cuobjdump")).function("sum")
    assert ours.arch == 75
    assert [ours.target(ours.at(address)) for address in (0x70, 0x110)] == [0x12, 0xA]
    assert len(ours.instructions) == printed(kind).partition(".text.sum:")[2].count(";")
    for one in ours.instructions:
        other = theirs.at(one.address)
        assert one.name == "BRA" or one.text == other.text
        assert one.control == (other.control if kind == "hex_lines" else None)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: "\n".join(" ".join(line.split()) for line in text.split("\n")),
        lambda text: "\n".join(f"> {line}\n" for line in text.split("\n")),
        lambda text: text.replace("MOV", "\x1b[1;32mMOV\x1b[0m"),
        lambda text: f"Why is\nFFMA R0, R1, R2, R3\nslow?\n```\n{text}```\n/*0100*/ I think it waits.\nEXIT",
    ],
)
def test_pasting_changes_nothing(damage):
    assert lines(damage(printed("cuobjdump"))) == lines(printed("cuobjdump"))


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("\tk\n1\t00007f00 0000a000\t      LDS R0, [R1] \n2\t00007f00 0000a010\t@!P1  EXIT \t12\t3%", 0x7F000000A000),
        (
            '"#","Address","Source"\n"1","0x7f000000a000","  LDS R0, [R1]","4"\n"2","0x7f000000a010","@!P1  EXIT"',
            0x7F000000A000,
        ),
        ("0x7f000000a000      LDS R0, [R1]\n0x7f000000a010 @!P1 EXIT", 0x7F000000A000),
        ("#\tSource\n1\t   LDS R0, [R1]\t32\n2\t@!P1 EXIT\t32", 0),
        ("LDS is slow here:\n  LDS R0, [R1] ; // a load\n@!P1 EXIT\nMOV R0 is what I expected", 0),
        ('/*0020*/ LDS R0, [R1] (*"SpillRefill"*);\n/*0030*/ @!P1 EXIT &req={0} ?trans5;', 0x20),
    ],
)
def test_formats_with_no_encodings(text, first):
    assert lines(text) == [(first, "LDS R0, [R1]", None), (first + 16, "@!P1 EXIT", None)]


@pytest.mark.parametrize("address", ["", "/*0000*/"])
def test_cuassembler_prefixes(address):
    assert lines(f" [B0----5:R1:W2:Y:S04] {address} LDS R0, [R1] ;")[0][2] == Control(4, True, 2, 1, 0b100001, 0)
    assert lines(f"[-R--:B------:R-:W-:-:S12] {address} NOP ;")[0][2] == Control(12, False, None, None, 0, 0b10)


@pytest.mark.parametrize("name", ["gemm_swizzled.sm_90", "m8n8k4.sm_70", "sixteen_loads.sm_86"])
def test_control_bits_fit_the_text(name):
    for each in Listing((RESOURCES / "listings" / f"{name}.sass").read_text()).instructions:
        assert each.known
        assert each.control.reuse.bit_count() == each.text.count(".reuse")
        if each.name in ("FFMA", "IMAD", "LOP3", "IADD3"):  # their latency is fixed
            assert each.control.write_scoreboard is each.control.read_scoreboard is None
        if each.name == "S2R":
            assert each.control.write_scoreboard is not None


def test_an_unknown_opcode_is_kept():
    (only,) = Listing("/*0000*/ FROB.X R1, R2 ;").instructions
    assert (only.known, only.operands.written, only.operands.read) == (None, ["R1"], ["R2"])


def test_code_before_volta_is_refused_unless_there_is_newer():
    old = "code for sm_52\nFunction : old\n/*0008*/ MOV R1, c[0x0][0x20] ;\n"
    with pytest.raises(Error, match="before sm_70"):
        Listing(old)
    assert lines(old + printed("cuobjdump")) == lines(printed("cuobjdump"))


@pytest.mark.parametrize("start", ["", "/*0000*/ MOV", "MOV R0", "1 0x7f000000a000 MOV", "Function"])
@pytest.mark.parametrize("piece", [" ", "\t", ",", "[", ".A", "R1", "/*", "/*0000*/", '"', "1", "&", "\x1b["])
def test_long_odd_lines_are_quick(start, piece):
    began = time.process_time()
    listing = Listing(f'{start}{piece * 1900}"x\n{start}{piece * 50_000}\n/*fff0*/ EXIT ;')
    assert [each.operands for each in listing.instructions]
    assert listing.instructions[-1].text == "EXIT"
    assert time.process_time() - began < 0.5


def test_twenty_thousand_instructions_are_read_quickly():
    text = (RESOURCES / "listings" / "gemm_swizzled.sm_90.sass").read_text() * 29

    def seconds():
        began = time.process_time()
        assert len(Listing(text).instructions) > 20_000
        return time.process_time() - began

    assert any(seconds() < 0.3 for _ in range(5))


def test_a_text_with_no_code_is_refused():
    with pytest.raises(Error, match="no SASS"):
        Listing("MOV the data first.\nA B C")
