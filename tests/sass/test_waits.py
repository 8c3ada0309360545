from mmaviz.files import RESOURCES
from mmaviz.sass.listing import Listing


def waits(*lines):
    """Each line is its wait mask, its read and write scoreboards, and its text. The results count lines."""
    text = "\n".join("[B{:-<6}:R{}:W{}:-:S01] {} ;".format(mask, *barriers, code) for mask, barriers, code in lines)
    return [[address // 16 for address in each.waits_for] for each in Listing(text).instructions]


def test_the_user_of_the_fourth_load_needs_one_and_waits_for_twelve():
    function = Listing((RESOURCES / "listings" / "sixteen_loads.sm_86.sass").read_text()).function()
    user = function.at(0x2A0)
    assert user.waits_for == list(range(0x160, 0x220, 16))
    assert {wait.scoreboard for wait in function.waits(user)} == {5}
    assert function.producers(user) == {function.at(0x160): ["R19"]}


def test_a_wait_clears_its_scoreboard():
    load = "-", "-0", "LDS R0, [R1]"
    assert waits(load, load, ("0", "-0", "LDS R0, [R0]"), ("0", "--", "NOP"), ("0", "--", "NOP"))[2:] == [
        [0, 1],
        [2],
        [],
    ]


def test_read_scoreboards_count():
    assert waits(("-", "1-", "STS [R1], R0"), ("-1", "--", "MOV R0, RZ")) == [[], [0]]


def test_a_loop_waits_for_its_last_turn():
    load = "-", "-0", "LDS R0, [R1]"
    assert waits(load, ("0", "--", "FADD R2, R2, R0"), load, ("-", "--", "@P0 BRA 0x10"))[1] == [0, 2]


def test_both_arms_count_and_an_exit_does_not():
    load, use = ("-", "-0", "LDS R0, [R1]"), ("0", "--", "MOV R2, R0")
    skip = "-", "--", "@P0 BRA 0x30"
    assert waits(skip, load, ("-", "--", "BRA 0x40"), load, use)[4] == [1, 3]
    assert waits(skip, load, ("-", "--", "EXIT"), load, use)[4] == [3]


def test_a_call_brings_back_what_its_function_left_pending():
    call, end = ("-", "--", "CALL.REL.NOINC 0x30"), ("-", "--", "EXIT")
    assert waits(call, ("0", "--", "NOP"), end, ("-", "-0", "LDS R0, [R1]"), ("-", "--", "RET.REL.NODEC R4 0x0"))[
        1
    ] == [3]


def test_only_a_depbar_to_zero_clears():
    group, after = ("-", "-0", "LDGDEPBAR"), ("0", "--", "NOP")
    assert waits(group, ("-", "--", "DEPBAR.LE SB0, 0x1"), after) == [[], [0], [0]]
    assert waits(group, ("-", "--", "DEPBAR.LE SB0, 0x0"), after) == [[], [0], []]
    assert waits(group, ("-", "--", "DEPBAR {5,0}"), after) == [[], [0], []]


def test_a_register_is_followed_to_any_part_of_a_vector():
    lines = """HGMMA.64x64x16.F32 R24, gdesc[UR4], R24
        LDG.E.128 R4, [R2.64]
        IADD3 R8, P1, R9, R10, RZ
        @P1 FFMA R0, R55, R7, R56"""
    *_, last = Listing(lines).instructions
    found = {each.index: names for each, names in last.function.producers(last).items()}
    assert found == {0: ["R55"], 1: ["R7"], 2: ["P1"]}
