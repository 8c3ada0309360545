"""An input past each documented limit. `python -m tests.fuzz.limits` times the refusals, in 2 GB of memory."""

import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest

import mmaviz
from kernels_ref.programs.frame import kernel
from kernels_ref.programs.hazards import WGMMA, WGMMA_WAIT
from tests.ptx.running import run_lines, run_text

_BLOCKED = "#ttg.blocked<{sizePerThread = [1, %d], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>"
_BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(10)
)
_MACROS = "#define M0 lane\n" + "".join(f"#define M{n + 1} (M{n} + M{n})\n" for n in range(40)) + "M40"
_CALLS = ".func f0() { ret; }\n" + "".join(f".func f{n + 1}() {{ call f{n}; call f{n}; ret; }}\n" for n in range(30))
_RECURSION = ".func f() { " + "call f; " * 8 + "ret; } --- call f;"
_ENDLESS = (
    "mov.b32 %r1, 1; mov.b64 %d1, 0; turn: {} add.u32 %r1, %r1, 2; setp.ne.u32 %p1, %r1, 0; @%p1 bra turn;".format
)
_MULTIPLY = f"wgmma.fence.sync.aligned; {WGMMA} {WGMMA_WAIT}"
_NOPS = "".join(f"/*{16 * n:04x}*/ NOP ;\n" for n in range(2002))
_SLICE = "#ttg.slice<{dim = 0, parent = "


def _file(text):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "scene.yaml").write_text(f"format: 1\n{text}")
        mmaviz.load_scene(Path(folder, "scene.yaml"))


def _index(text):
    mmaviz.Scene(instruction="ldmatrix.x4", index=text)


def _launch(grid=1, source=(32, 64)):
    run_text(kernel(""), grid=grid, block=1024, args={"source": np.zeros(source, np.uint32), "result": np.zeros(1)})


def _tour(**shot):
    mmaviz.Scene(instruction="movmatrix", shots=[shot])


def _export(ending, **options):
    with tempfile.TemporaryDirectory() as folder:
        mmaviz.Scene(instruction="m16n8k16").export(Path(folder, f"picture.{ending}"), **options)


def _arrays(number):
    args = {"fields": {f"a{n}": np.zeros(1) for n in range(number)}}
    run_text(f".entry k(.param .align 8 .b8 fields[{8 * number}]) {{ ret; }}", block=1, args=args)


CASES = {
    "scene: bytes": lambda: _file("# " + "x" * (300 << 10)),
    "scene: aliases": lambda: _file(_BOMB),
    "scene: values": lambda: _file("tiles: {A: {values: [[" + "1," * 110_000 + "]]}}"),
    "scene: levels": lambda: _file("title: " + "[" * 100_000),
    "steps": lambda: mmaviz.Scene(steps=[{"run": "movmatrix"}] * 257),
    "tiles": lambda: mmaviz.Scene(instruction="movmatrix", tiles={f"T{n}": {} for n in range(65)}),
    "shots": lambda: mmaviz.Scene(instruction="movmatrix", shots=[{}] * 101),
    "a shot's zoom": lambda: _tour(zoom=["A[0,0]"] * 9),
    "a shot's caption": lambda: _tour(caption="x" * 1001),
    "a shot's call-outs": lambda: _tour(callouts=[{"select": "A[0,0]", "text": "x"}] * 5),
    "a call-out's text": lambda: _tour(callouts=[{"select": "A[0,0]", "text": "x" * 201}]),
    "export: width": lambda: _export("png", width=4001),
    "export: scale": lambda: _export("png", scale=9),
    "export: seconds": lambda: _export("gif", seconds=601),
    "a tile's elements": lambda: mmaviz.Scene(instruction="ldmatrix.x4", tiles={"A": {"shape": [1 << 20, 1 << 20]}}),
    "shared memory": lambda: mmaviz.Scene(instruction="ldmatrix.x4", tiles={"A": {"shape": [1024, 1024]}}),
    "block tile": lambda: mmaviz.Scene(instruction="m16n8k16", block={"shape": [4096, 4096, 4096]}),
    "block: warps": lambda: mmaviz.Scene(instruction="m16n8k16", block={"shape": [128, 128, 16], "warps": [8, 8]}),
    "block: registers": lambda: mmaviz.Scene(instruction="m16n8k16", block={"shape": [256, 256, 16], "warps": [1, 1]}),
    "variables: names": lambda: mmaviz.Scene(instruction="movmatrix", variables={f"k{n}": 1 for n in range(17)}),
    "a layout's threads": lambda: mmaviz.Scene(
        layout={"text": "(2048,2):(2,1)", "kind": "thread-value", "shape": [64, 64]}
    ),
    "a layout's slots": lambda: mmaviz.Scene(
        layout={"text": "(1024,512):(512,1)", "kind": "thread-value", "shape": [1024, 512]}
    ),
    "a tile's layout": lambda: mmaviz.Scene(
        instruction="ldmatrix.x4", tiles={"A": {"layout": "row * 64" + " + 0" * 600}}
    ),
    "variables": lambda: mmaviz.Scene(
        instruction="ldmatrix.x4", index="lane * 8 + k", variables={"k": {"from": 0, "to": 1 << 30}}
    ),
    "instruction": lambda: mmaviz.instruction("mma." * (1 << 20)),
    "C: characters": lambda: _index("lane" + " + 0" * 100_000),
    "C: levels": lambda: _index("(" * 900 + "lane" + ")" * 900),
    "C: shift": lambda: _index("lane << 99999999999"),
    "C: macros": lambda: _index(_MACROS),
    "C: recursion": lambda: _index("int f(int x) { return f(x) + f(x); } f(lane)"),
    "C: statements": lambda: mmaviz.read_layout("int x = 1; " * 65 + "row * 8 + column", (8, 8)),
    "CuTe: characters": lambda: mmaviz.read_layout("(8,8):(8," + "0" * 20_000 + "1)"),
    "CuTe: sizes": lambda: mmaviz.read_layout(":".join(["(" + ",".join("1" * 257) + ")"] * 2)),
    "CuTe: offset": lambda: mmaviz.read_layout("(4,4):(1,2147483647)"),
    "CuTe: elements": lambda: mmaviz.read_layout("(65536,65536):(65536,1)"),
    "CuTe: shift": lambda: mmaviz.read_layout("Sw<99999999999,3,99999999999> o (8,64):(64,1)"),
    "CuTe: levels": lambda: mmaviz.read_layout(":".join(["(" * 4000 + "2" + ")" * 4000] * 2)),
    "Triton: elements": lambda: mmaviz.read_layout(_BLOCKED % 4, (1 << 15, 1 << 15)),
    "Triton: characters": lambda: mmaviz.read_layout(_BLOCKED % 4 + " x" * 300_000, (64, 64)),
    "Triton: items": lambda: mmaviz.read_layout(_BLOCKED.replace("%d", "1, " * 64 + "1"), (64, 64)),
    "Triton: levels": lambda: mmaviz.read_layout(_SLICE * 17 + _BLOCKED % 4 + "}>" * 17, (64, 64)),
    "Triton: axes": lambda: mmaviz.read_layout(f"tensor<{'2x' * 7}f16, {_BLOCKED % 4}>"),
    "a paste": lambda: mmaviz.read_layout("(2,2):(1,2) " * 1_000_000),
    "threads": lambda: _launch(grid=1 << 20),
    "arrays": lambda: _launch(source=(1 << 20, 64)),
    "arrays: number": lambda: _arrays(251),
    "a block's threads": lambda: run_lines("", block=1025),
    "an endless loop": lambda: run_lines(_ENDLESS(""), grid=300, block=64),
    "an endless loop of wgmma": lambda: run_lines(_ENDLESS(_MULTIPLY), block=128),
    "PTX: recursion": lambda: run_lines(".func f() { call f; ret; } --- call f;"),
    "PTX: inlined recursion": lambda: run_lines(_RECURSION),
    "PTX: variables": lambda: run_lines(".global .b8 big[999999999]; --- ld.global.b32 %a, [big];"),
    "PTX: bytes": lambda: run_lines("// " + "x" * (17 << 20)),
    "PTX: inlining": lambda: run_lines(f"{_CALLS}--- call f30;"),
    "PTX: registers": lambda: run_lines(".reg .b32 %q<4000000000>; mov.u32 %q4000000001, 0;"),
    "PTX: local memory": lambda: run_lines(".local .b8 own[4000000000]; st.local.b32 [own], %a;"),
    "PTX: shared memory": lambda: run_lines(".shared .b8 own[4000000000]; st.shared.b32 [own], %a;"),
    "SASS: a span": lambda: mmaviz.Scene(
        listing={"text": _NOPS}, view={"show": "timeline", "address": "0x0", "span": ["0x0", hex(16 * 2001)]}
    ),
    "SASS: bytes": lambda: mmaviz.read_sass("NOP ;\n" * (6 << 20)),
    "SASS: instructions": lambda: mmaviz.read_sass("MOV R1, R2 ;\n" * 200_001),
}
LARGE_CASES = {
    "C: operations": lambda: _index(
        "int f0(int x) { return x + 1; } "
        + "".join(f"int f{n + 1}(int x) {{ return f{n}(f{n}(f{n}(x))); }} " for n in range(12))
        + "f12(lane)"
    ),
    "PTX: instructions": lambda: run_lines("add.u32 %a, %a, %b;\n" * 200_001),
    "export: pixels": lambda: _export("png", width=4000, scale=8),
    "Triton: tokens": lambda: mmaviz.read_layout(f"{_BLOCKED % 4} " * 4800, (64, 64)),
    "all tiles' elements": lambda: mmaviz.Scene(
        tiles={"S": {}} | {f"T{n}": {"shape": [1024, 2048]} for n in range(3)},
        steps=[{"run": "tma.load.2d", "box": [8, 8], "global": f"T{n}", "tile": "S"} for n in range(3)],
    ),
}
"""They take too long for the test suite."""

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    for name, case in (CASES | LARGE_CASES).items():
        start = time.process_time()
        with pytest.raises(mmaviz.Error) as raised:
            case()
        print(f"{time.process_time() - start:5.2f} s  {name}: {str(raised.value)[:120]}", flush=True)
