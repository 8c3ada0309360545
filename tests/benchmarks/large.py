"""Inputs ten times the usual size, or more: through Python, the command line and the window."""

import tempfile
from pathlib import Path

import mmaviz
from tests.benchmarks import ms, process_seconds, row, seconds
from tests.benchmarks.driving import open_window
from tests.benchmarks.frames import frames_of

STEP = (
    "  - {{run: ldmatrix.x4, tile: A, row: lane % 16 + {0} * 16, column: lane / 16 * 8 + {1} * 16, into: a{0}_{1}}}\n"
)
STEP += "  - {{run: m16n8k16, a: a{0}_{1}, b: B, c: 0, into: d}}\n"
SCENES = {
    "A chain of 64 steps on a 128×64 tile": "tiles: {A: {shape: [128, 64]}, B: {}}\nsteps:\n"
    + "".join(STEP.format(down, across) for down in range(8) for across in range(4)),
    "A 256×256×128 block": "instruction: m16n8k16\nblock: {shape: [256, 256, 128], warps: [4, 4]}",
    "A 256×256 swizzled tile": "layout: 'Sw<3,3,3> o (256,(64,4)):(64,(1,16384))'",
}

if __name__ == "__main__":
    window = open_window()
    with tempfile.TemporaryDirectory() as folder:
        for at, (name, keys) in enumerate(SCENES.items()):
            path, figure = Path(folder, f"{at}.yaml"), f"{folder}/figure.png"
            path.write_text(f"format: 1\n{keys}\n")
            loading = seconds(lambda path=path: mmaviz.load_scene(path))
            command = process_seconds(["-m", "mmaviz", "render", str(path), "-o", figure])
            row(f"{name}: `load_scene`; `mmaviz render`", f"{ms(loading)}; {ms(command)}")
            frames_of(window, "The same in the window", path, 100)
