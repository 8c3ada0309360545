"""Random snippets, against what a C++ compiler makes of the same text."""

import random
import shutil
import subprocess

import numpy as np
import pytest

from mmaviz.errors import Error
from mmaviz.notation.c_index import evaluate
from mmaviz.notation.c_source import read_c

COMPILER = shutil.which("g++")
TYPES = ["int", "int", "unsigned", "uint32_t", "size_t", "long long", "short", "uint8_t", "auto", "bool"]
NUMBERS = ["1", "2", "3", "8", "16u", "31", "0x70", "0xFFFFFFFF", "5ll", "sizeof(half)", "P"]
OPERATORS = ["+", "+", "-", "*", "&", "|", "^", "<", "==", "&&", "||"]
PRELUDE = """
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#define __shared__ static
#define __device__ static
#define __cvta_generic_to_shared(p) ((size_t)((char*)(p) - (char*)tile))
struct half { short bits; };
struct float4 { float x, y, z, w; };
struct { unsigned x; } threadIdx;
int lane, k;
template <class T> long long shown(T x) { return x > 0 && x > 1ull << 62 ? 1ll << 62 : x; }
"""


def expression(rng, names, depth):
    if not depth:
        return rng.choice(rng.choice([names, names, NUMBERS]))
    x, y, z = (expression(rng, names, rng.randrange(depth)) for _ in range(3))
    kind, binary = rng.choice(TYPES[:-2]), f"{x} {rng.choice(OPERATORS)} {y}"
    by_constant = f"({x} {rng.choice(['/', '%', '<<', '>>'])} {rng.choice(['1', '2', '3u', '4'])})"
    others = [f"({kind}){x}", f"static_cast<{kind}>({x})", f"({rng.choice('-~!')}({x}))", f"({x} ? {y} : {z})"]
    return rng.choice([binary, f"({binary})", by_constant, by_constant, rng.choice(others), rng.choice(others)])


def snippet(rng):
    """The definitions, the statements, the index, and C++ that turns the index into a number."""
    names = ["lane", "lane", "threadIdx.x", "k"]
    head = f"#define P {rng.choice(['8', '(32 + 8)', '4u', '2 + 1'])}\n"
    head += f"#define MIX(a, b) {rng.choice(['((a) ^ (b))', '(a * b)', '((a) - (b) / 2)'])}\n"
    head += f"__device__ {rng.choice(TYPES)} f({rng.choice(TYPES[:-2])} x) {{ return {expression(rng, ['x'], 2)}; }}\n"
    body = ""
    for name in "abc"[: rng.randint(1, 3)]:
        x, y, z = (expression(rng, names, rng.randint(0, 2)) for _ in range(3))
        body += f"{rng.choice(TYPES)} {name} = {rng.choice([x, x, f'f({x})', f'MIX({x}, {y})'])};\n"
        update = f"{name} {rng.choice('+-^|&*')}= {z};\n"
        body += rng.choice(["", update, f"if ({y}) {update}", f"if ({y}) {update} else {name} = {x};\n"])
        names += [name, name]
    row, column = (f"(({expression(rng, names, 2)}) & 7)" for _ in range(2))
    if rng.random() < 0.6:
        return head, body, f"{names[-1]} + {expression(rng, names, 3)}", "shown({})"
    body += "__shared__ half tile[2][16][P * 8];\n"
    in_elements, in_bytes = "(half*)({}) - &tile[0][0][0]", "(char*)({}) - (char*)tile"
    endings = [
        (f"&tile[1][{row}][{column}]", in_elements),
        (f"tile[0][{row}] + {column}", in_elements),
        (f"reinterpret_cast<float4*>(tile[1][{row}]) + {column}", in_elements),
        (f"(char*)&tile[0][{row}][0] + {column}", in_bytes),
        (f"(uint32_t)__cvta_generic_to_shared(&tile[1][{row}][0]) + 2 + {column}", "{}"),
    ]
    return head, body, *rng.choice(endings)


@pytest.mark.skipif(not COMPILER, reason="no C++ compiler")
def test_agrees_with_a_compiler(tmp_path):
    rng, ours, functions = random.Random(0), [], []
    variables = {"k": np.array([[0], [5]]), "lane": np.arange(32)}
    for _ in range(700):
        head, body, index, number = snippet(rng)
        text = (head + body + index).replace("\n", rng.choice("\n\n "))
        read = read_c(text)
        try:
            values = evaluate(read.formula, variables)
        except Error as error:
            assert "overflows" in str(error), text
            continue
        if read.unit == "elements" and ("(char*)&" in index):  # a sum with zero leaves the offset in elements
            values = values * 2
        functions.append(
            f"namespace n{len(ours)} {{\n{head}long long run() {{\n{body}return {number.format(index)}; }} }}\n"
            "#undef P\n#undef MIX\n"
        )
        ours.append((f"{text}\n{read.formula}", values))
    assert len(ours) >= 600
    source, program = tmp_path / "oracle.cpp", tmp_path / "oracle"
    source.write_text(
        PRELUDE
        + "".join(functions)
        + f"long long (*all[])() = {{{', '.join(f'n{n}::run' for n in range(len(ours)))}}};\n"
        + "int main() { for (auto run : all) for (k = 0; k < 6; k += 5) for (lane = 0; lane < 32; lane++) {"
        + 'threadIdx.x = lane; printf("%lld ", run()); } }\n'
    )
    subprocess.run([COMPILER, "-w", "-std=c++17", source, "-o", program], check=True)
    printed = np.array(subprocess.check_output([program], text=True).split(), np.int64).reshape(-1, 2, 32)
    for (text, values), compiled in zip(ours, printed, strict=True):
        np.testing.assert_array_equal(values, compiled, text)
