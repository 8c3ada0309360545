import random
import shutil
import subprocess
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mmaviz.errors import Error
from mmaviz.notation.c_index import per_lane

COMPILER = shutil.which("gcc") or shutil.which("cc")
BINARY = ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "<", "<=", ">", ">=", "==", "!=", "&&", "||"]
UNARY = ["-", "+", "~", "!", "(unsigned)", "(int)", "(short)", "(uint8_t)", "(int8_t)", "(long long)", "(size_t)"]
LEAVES = ["lane"] * 6 + [
    "threadIdx.x",
    "1",
    "2",
    "3",
    "7",
    "16",
    "8u",
    "017",
    "0x1F",
    "0xFFFFFFFF",
    "5ll",
    "3000000000",
]
EXAMPLES = [
    "(lane % 16) * 40 + (lane / 16) * 8",
    "lane * 64 ^ (lane & 7) << 3",
    "(lane - 16) / 3 + (lane - 16) % 3",
    "(lane - 16) >> 1",
    "lane - 16 < 0u",
    "threadIdx.x - 1",
    "lane ? 64 / lane : -1",
    "lane && 64 % lane",
    "lane /* row */ * 8",
]
PROGRAM = """
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#define SHOW(e) for (int lane = 0; lane < 32; lane++) { \\
    struct { unsigned x; } threadIdx = {lane}; \\
    printf("%lld ", (e) > 1ll << 62 ? 1ll << 62 : (long long)(e)); }
"""


def random_expression(rng, depth):
    if not depth:
        return rng.choice(LEAVES)
    x, y, z = (random_expression(rng, rng.randrange(depth)) for _ in range(3))
    binary = f"{x} {rng.choice(BINARY)} {y}"
    return rng.choice([binary, binary, f"({binary})", f"({binary})", f"{rng.choice(UNARY)} {x}", f"({x} ? {y} : {z})"])


@pytest.mark.skipif(not COMPILER, reason="no C compiler")
def test_agrees_with_a_c_compiler(tmp_path):
    rng = random.Random(0)
    values = {text: per_lane(text) for text in EXAMPLES}
    for text in (random_expression(rng, 5) for _ in range(500)):
        try:
            values[text] = per_lane(text)
        except Error as error:
            assert any(undefined in str(error) for undefined in ("divides by zero", "shifts by", "overflows"))
    assert len(values) > 300
    source, program = tmp_path / "oracle.c", tmp_path / "oracle"
    source.write_text(PROGRAM + "int main(void) {\n" + "".join(f"SHOW({text})\n" for text in values) + "}\n")
    subprocess.run([COMPILER, "-w", source, "-o", program], check=True)
    printed = np.array(subprocess.check_output([program], text=True).split(), np.int64).reshape(-1, 32)
    for (text, ours), compiled in zip(values.items(), printed, strict=True):
        np.testing.assert_array_equal(ours, compiled, text)


@pytest.mark.parametrize("name", ["lane", "lane_id", "laneid", "LANE_ID", "tid", "threadIdx.x"])
def test_the_lane_has_several_names(name):
    assert per_lane(f"min({name}, 30) * 2;").tolist() == [*range(0, 62, 2), 60]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("64 / (lane - 5)", "divides by zero at lane 5"),
        ("1 << lane + 1", "shifts by .* at lane 31"),
        ("lane * 0x10000000", "overflows a 32-bit int at lane 8"),
        ("row * 8", "uses 'row', but it knows only lane"),
        ("lane * 1.5", "not an integer"),
        ("(float)lane", "not an integer type"),
        ("(lane + 1", "unbalanced"),
        ("lane +", "not valid C"),
        ("lane; int x = 1", "one C expression"),
        ("sqrt(lane)", "may use only"),
        (" ", "empty"),
        pytest.param("(" * 900 + "1" + ")" * 900, "nested too deeply", id="deep"),
        pytest.param("1+" * 2000 + "1", "limited to", id="long"),
    ],
)
def test_a_bad_formula_is_explained(text, message):
    with pytest.raises(Error, match=message):
        per_lane(text)


def test_a_lane_that_is_not_live_cannot_fault():
    assert per_lane("64 / lane", live=np.arange(32) > 0)[1:].tolist() == [64 // lane for lane in range(1, 32)]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*BINARY, *UNARY, *LEAVES, *"()?:,;[]{}#'\"\\.=@"]), max_size=8).map(" ".join))
def test_any_text_gives_values_or_a_message(text):
    with suppress(Error):
        assert per_lane(text).shape == (32,)
