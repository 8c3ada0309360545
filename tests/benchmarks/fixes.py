"""The search for fixes, with the re-execution of each."""

from functools import partial

from mmaviz import Scene
from tests.benchmarks import ms, row, typical

_LOADS = {
    "": "lane % 16 * 128 + lane / 16 * 8",
    ", solved over GF(2)": "(lane % 2 + lane / 2 % 2 * 4 + lane / 4 % 2 * 32) * 128 + lane / 8 * 8",
}

for kind, load in _LOADS.items():
    steps = [
        {"run": "st.shared.v4.b32", "tile": "A", "index": "lane * 8"},
        {"run": "ldmatrix.x4.trans", "tile": "A", "index": load},
    ]
    scene = Scene(tiles={"A": {"shape": [128, 128], "dtype": "f16"}}, steps=steps)
    row(f"Fixes for a 128×128 tile with two accesses{kind}", ms(typical(partial(scene.fixes, 2), 9)), "limit: 200 ms")
