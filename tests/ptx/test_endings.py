"""What cannot finish ends with a message, and what can finishes."""

import time

import numpy as np
import pytest

import mmaviz
from mmaviz.ptx import loops
from tests.ptx.running import line_of, run_lines, run_text

PROMPT = 10
"""Seconds of processor time, with room for a slow machine."""
COUNTING = "mov.b32 %r1, 1;\nturn: add.u32 %r1, %r1, 2; setp.ne.u32 %p1, %r1, 0; @%p1 bra turn;"
MBARRIER = "setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [tile], {}; bar.sync 0;\n".format
WAIT = "wait: mbarrier.try_wait.parity.shared.b64 %p1, [tile], 0; @!%p1 bra wait;"
SPIN = "spin: ld.volatile.global.b32 %r1, [%result + 252]; setp.eq.u32 %p1, %r1, 0; @%p1 bra spin;"


@pytest.fixture(autouse=True)
def promptly():
    start = time.process_time()
    yield
    assert time.process_time() - start < PROMPT


@pytest.mark.parametrize("grid", [1, 300])
@pytest.mark.parametrize(
    "text",
    [
        "turn: bra turn;",
        "turn: add.u32 %r1, %r1, 1; out %r1; setp.ne.u32 %p1, %t, 99; @%p1 bra turn;",
        "turn: bar.sync 0; bra turn;",
        "setp.ne.u32 %p1, %t, 5; @%p1 ret; turn: bra turn;",
    ],
)
def test_a_loop_whose_turns_are_alike_is_found_at_once(text, grid):
    with pytest.raises(mmaviz.Error, match=f"PTX line {line_of(text, 'bra turn')}: This loop never ends"):
        run_lines(text, grid, 64)


def test_a_counting_loop_in_many_blocks_ends_at_the_limit():
    with pytest.raises(mmaviz.Error, match=f"PTX line {line_of(COUNTING, 'bra')}: .* limit of 200,000 instructions"):
        run_lines(COUNTING, 300, 64)


def _counted(turns):
    """Loops of so many turns. Each leaves that number in %r1."""
    start, body = "mov.b32 %r1, 0;", "turn: add.u32 %r1, %r1, 1;"
    return [
        f"{start} {body} setp.lt.u32 %p1, %r1, {turns}; @%p1 bra turn;",
        f"{start} {body} setp.eq.u32 %p1, %r1, {turns}; @%p1 bra end; bra turn; end:",
        f"{start} mov.b64 %d1, {3 * turns}; {body} sub.s64 %d1, %d1, 3; setp.eq.s64 %p1, %d1, 0; @!%p1 bra turn;",
        f"""{start} {body} ld.param.u64 %d1, [source]; sub.u64 %d1, %d1, %source; cvt.u32.u64 %r2, %d1;
        mov.b32 %r3, 0; inner: add.u32 %r3, %r3, 1; setp.lt.u32 %p2, %r3, 2; @%p2 bra inner;
        mov.u32 %r4, %ctaid.y; add.u32 %r2, %r2, %r4; add.u32 %r2, %r2, {turns}; setp.ne.u32 %p1, %r1, %r2;
        @%p1 bra turn;""",
    ]


@pytest.mark.parametrize("text", _counted(100_001))
def test_a_loop_that_counts_past_the_limit_is_refused_in_its_first_turns(text):
    start = time.process_time()
    with pytest.raises(mmaviz.Error, match=f"PTX line {line_of(text, 'bra turn')}: .* limit of 200,000"):
        run_lines(text, 2, 64)
    assert time.process_time() - start < 0.5


@pytest.mark.parametrize(
    "text",
    [
        *_counted(50),
        # Each looks endless to one who takes its first turns for all.
        """mov.b32 %r1, 0; mov.b32 %r2, 0; turn: add.u32 %r1, %r1, 1; setp.gt.u32 %p2, %r1, 40;
        @%p2 add.u32 %r2, %r2, 1; setp.lt.u32 %p1, %r2, 10; @%p1 bra turn;""",
        """mov.b32 %r1, 0; mov.b32 %r2, 0; turn: add.u32 %r1, %r1, 1; setp.le.u32 %p2, %r1, 40; @%p2 bra skip;
        mov.b32 %r2, %r1; skip: setp.ne.u32 %p1, %r2, 50; @%p1 bra turn;""",
        """mov.b32 %r1, 0; turn: mov.b32 %r2, 0; inner: add.u32 %r1, %r1, 1; add.u32 %r2, %r2, 1;
        setp.lt.u32 %p2, %r2, 2; @%p2 bra inner; setp.ne.u32 %p1, %r1, 50; @%p1 bra turn;""",
        """mov.b32 %r1, 0; turn: add.u32 %r1, %r1, 1; st.global.b32 [%out], %r1; ld.global.b32 %r2, [%out];
        setp.ne.u32 %p1, %r2, 50; @%p1 bra turn;""",
        """mov.b32 %r1, 0; mov.b64 %d1, 1; turn: add.u32 %r1, %r1, 1; shl.b64 %d1, %d1, 1;
        setp.ne.u64 %p1, %d1, 0x4000000000000; @%p1 bra turn;""",
    ],
)
def test_a_loop_that_ends_is_not_refused(text):
    assert (run_lines(f"{text} out %r1;").arrays["result"][:, 0] == 50).all()


def test_a_loop_may_use_nearly_all_of_the_limit(monkeypatch):
    monkeypatch.setattr(loops, "MAX_STEPS", 3000)
    assert run_lines(f"{_counted(990)[0]} out %r1;").arrays["result"][0, 0] == 990


@pytest.mark.parametrize(
    "text",
    [
        COUNTING,
        "outer: mov.b32 %r2, 0; inner: add.u32 %r2, %r2, 1; setp.lt.u32 %p1, %r2, 3; @%p1 bra inner;"
        "add.u32 %r1, %r1, 2; setp.ne.u32 %p1, %r1, 1; @%p1 bra outer;",
        "setp.lt.u32 %p1, %t, 7; @%p1 bra two; one: add.u32 %r1, %r1, 1;"
        "two: add.u32 %r1, %r1, 1; setp.ne.u32 %p2, %r1, -1; @%p2 bra one;",
        "turn: atom.global.add.u32 %r1, [%out], 2; setp.ne.u32 %p1, %r1, 1; @%p1 bra turn;",
        "turn: mov.u32 %r1, %clock; setp.ne.u32 %p1, %r1, 0; @%p1 bra turn;",
    ],
    ids=["counting", "nested", "two entries", "through memory", "clock"],
)
def test_any_other_endless_loop_ends_at_the_limit(text, monkeypatch):
    monkeypatch.setattr(loops, "MAX_STEPS", 2000)
    with pytest.raises(mmaviz.Error, match=f"PTX line {line_of(text, 'bra')}: .* limit of 2,000 instructions"):
        run_lines(text, 2)


@pytest.mark.parametrize("grid", [1, 300])
@pytest.mark.parametrize(
    ("text", "piece", "message"),
    [
        ("bar.sync 1, 96;", "bar.sync", "expects 96 threads, and only 64 arrive"),
        ("shr.u32 %r1, %t, 5; bar.sync %r1;", "bar.sync", "threads of warp 1 never reach it"),
        (MBARRIER(65) + "mbarrier.arrive.shared.b64 _, [tile];\n" + WAIT, "try_wait", "lacks 1 of its 65 arrivals"),
        (MBARRIER(1) + "@%p0 mbarrier.arrive.expect_tx.shared.b64 _, [tile], 64;\n" + WAIT, "try_wait", "64 bytes"),
        (f"{MBARRIER(1)}@!%p0 bra end;\n{WAIT}\nend: bar.sync 0;", "try_wait", "lacks 1 of its 1 arrival"),
        (SPIN, "ld.volatile", "spins for ever"),
        (f"setp.lt.u32 %p2, %t, 32; @%p2 bra end;\n{SPIN}\nend: bar.sync 0;", "ld.volatile", "spins for ever"),
        ("take: atom.global.exch.b32 %r1, [%result], 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra take;", "atom", "spins"),
    ],
)
def test_a_deadlock_names_its_line_and_its_cause(text, piece, message, grid):
    run = run_lines(text, grid, 64)
    finding = run.findings[0]
    assert (finding.kind, finding.severity, finding.ptx_line) == ("deadlock", "error", line_of(text, piece))
    assert message in finding.message and f"line {finding.ptx_line}" in finding.message
    with pytest.raises(mmaviz.Error, match="did not finish"):
        run.arrays  # noqa: B018


@pytest.mark.parametrize("release_in_loop", [False, True])
def test_a_spin_lock_lets_every_thread_through(release_in_loop):
    take = "take: atom.global.cas.b32 %r1, [%result], 0, 1; setp.ne.u32 %p1, %r1, 0;"
    work = """ld.volatile.global.b32 %r2, [%result + 4]; add.u32 %r2, %r2, 1; st.volatile.global.b32 [%result + 4], %r2;
        atom.global.exch.b32 %r3, [%result], 0;"""
    text = f"{take} @%p1 bra next; {work} next: @%p1 bra take;" if release_in_loop else f"{take} @%p1 bra take; {work}"
    assert run_lines(text, 2, 40).arrays["result"][0, :2].tolist() == [0, 80]


@pytest.mark.parametrize("setter", [0, 40, 255])
def test_a_flag_reaches_other_warps_and_blocks(setter):
    text = f"setp.eq.u32 %p2, %id, {setter}; @%p2 bra set; {SPIN} out %r1; ret; set: st.global.b32 [%result + 252], 7;"
    assert run_lines(text, 4, 64).arrays["result"][:, 0].tolist() == [7 * (each != setter) for each in range(256)]


def test_blocks_may_wait_each_for_the_one_before():
    text = """setp.eq.u32 %p2, %id, 0; mov.b32 %r1, 0; @%p2 bra go;
        spin: ld.volatile.global.b32 %r1, [%out + -256]; setp.eq.u32 %p1, %r1, 0; @%p1 bra spin;
        go: add.u32 %r1, %r1, 1; out %r1;"""
    assert run_lines(text, 70, 1).arrays["result"][:, 0].tolist() == list(range(1, 71))


@pytest.mark.parametrize("others", ["", "@!%p0 bra end;"], ids=["all threads", "one thread"])
def test_a_test_of_an_mbarrier_may_fail_many_times(others):
    text = f"""{MBARRIER(1)} mov.b32 %r1, 200; {others} mov.b32 %r1, 0;
        turn: mbarrier.test_wait.parity.shared.b64 %p1, [tile], 0; @%p1 bra end;
        add.u32 %r1, %r1, 1; setp.lt.u32 %p2, %r1, 200; @%p2 bra turn; end: bar.sync 0; out %r1;"""
    assert (run_lines(text, 2, 64).arrays["result"][:, 0] == 200).all()


def test_a_long_loop_finishes_in_every_block(monkeypatch):
    monkeypatch.setattr(loops, "_SCOUT_AFTER", 100)
    text = "mov.b32 %r1, 0; turn: bar.sync 0; add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, 300; @%p1 bra turn; out %r1;"
    assert (run_lines(text, 3, 64).arrays["result"][:, 0] == 300).all()


DOUBLING = "".join(f".func f{n}() {{ call f{n + 1}; call f{n + 1}; }}\n" for n in range(30)) + ".func f30() { ret; }"


@pytest.mark.parametrize(
    ("outside", "directive", "body", "launch", "message"),
    [
        ("", "", "", {"block": 1025}, "limit of 1,024"),
        ("", "", "", {"block": (32, 32, 2)}, "limit of 1,024"),
        ("", "", "", {"grid": (65535, 65535)}, "limit of 16,777,216"),
        ("", "", "", {"grid": 0}, "grid must be"),
        ("", "", "", {"block": None}, "Give the block"),
        ("", "", "", {"dynamic_shared": 1 << 20}, "sm_90's limit"),
        ("", "", "", {"dynamic_shared": -1}, "number of bytes"),
        ("", ".maxntid 16, 1, 1", "", {}, "launch bounds.* of 16"),
        ("", ".reqntid 64", "", {}, "block of 64"),
        ("", ".reqnctapercluster 2, 1, 1", "", {}, "clusters"),
        ("", "", ".local .b8 big[99999];  ld.local.b8 %r, [big];", {}, "limit of 32,768"),
        (".shared .b8 big[999999];", "", "mov.u32 %r, big;", {}, "sm_90's limit"),
        (".global .b8 big[999999999];", "", "ld.global.b8 %r, [big];", {}, "limit of 64 MiB"),
        (".func f() { call f; }", "", "call f;", {}, "limit of 8 recursions"),
        (DOUBLING, "", "call f0;", {}, "limit of 2,000 instructions"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_launch_past_a_limit_names_it(outside, directive, body, launch, message, monkeypatch):
    monkeypatch.setattr("mmaviz.ptx.syntax.MAX_INSTRUCTIONS", 2000)
    with pytest.raises(mmaviz.Error, match=message):
        run_text(f"{outside}\n.entry k() {directive} {{ .reg .b32 %r; {body} ret; }}", **{"block": 32} | launch)


def test_arrays_past_the_limit_are_refused():
    with pytest.raises(mmaviz.Error, match="limit of 64 MiB"):
        run_lines("", source=np.broadcast_to(np.float32(0), 1 << 30))
