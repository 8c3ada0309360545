"""Grows random chains whose steps feed each other anything, and draws them: `python -m tests.fuzz.chains SEED N`."""

import random
import sys
import traceback
from contextlib import suppress

import mmaviz
from mmaviz.render.qt import painting

_TILES = [
    *({}, {}, {}, {}, {"layout": "column-major"}, {"shape": [16, 16]}, {"shape": [64, 64]}, {"shape": [32, 64]}),
    *({"layout": "Sw<3,3,3> o (64,64):(64,1)"}, {"layout": "(32,32):(40,1)"}, {"layout": "K-major 128B"}),
]
_TYPES = [None, None, None, "f16", "f16", "bf16", "f32", "s8", "e4m3", "s4", "f64"]
_PLACES = [{"address": "lane * 16"}, {"row": "lane % 16", "column": "lane / 16 * 8"}, {"index": "lane % 8 * 64"}]
_STEPS = {
    "tile place into": "ldmatrix.x4 ldmatrix.x2.trans ldmatrix.x1 ld.shared.v4.b32 ld.shared.u8 ld.shared.b64",
    "tile place from": "stmatrix.x4 stmatrix.x2.trans st.shared.v4.b32 st.shared.b16 st.shared.b32",
    "from into": "movmatrix cvt.f16x2.f32 cvt.bf16x2.f32 cvt.e4m3x2.f32",
    "a b c into": "m16n8k16 m16n8k8.tf32 m16n8k32.s8 m16n8k32.e4m3 m8n8k4.f64 m8n8k4.f16 mma.sp.m16n8k32.f16 "
    "m16n8k256.b1 wmma.mma.m16n16k16.row.col.f32.f32 wgmma.m64n32k16 wgmma.m64n8k32.e4m3",
    "a b": "tcgen05.mma.m128n64k16",
    "tile into": "wmma.load.a.m16n16k16.row.f16 wmma.load.b.m16n16k16.col.f16 wmma.load.c.m16n16k16.row.f32",
    "tile from": "wmma.store.d.m16n16k16.row.f32 wmma.store.d.m16n16k16.col.f16",
    "into": "tcgen05.ld.32x32b.x4 tcgen05.ld.16x256b.x1",
    "from": "tcgen05.st.32x32b.x4 tcgen05.st.16x256b.x1",
    "global tile box": "tma.load.2d tma.store.2d",
    "global tile place global_index": "cp.async.cg.16",
}
_RUNS = [(run, keys.split()) for keys, runs in _STEPS.items() for run in runs.split()]


def _step(rng):
    run, keys = rng.choice(_RUNS)
    tile, registers = (lambda: rng.choice("PQRS")), lambda: rng.choice("rs") + rng.choice(["", "", "[0]", "[0:2]"])
    makers = {
        **dict.fromkeys(("tile", "global"), tile),
        **dict.fromkeys("ab", lambda: rng.choice([tile, registers])()),
        "c": lambda: rng.choice([0, 0, tile(), registers()]),
        "from": registers,
        "into": lambda: rng.choice("rs"),
        "box": lambda: rng.choice([[8, 8], [16, 16], [64, 64]]),
        "global_index": lambda: "lane * 8",
    }
    place = rng.choice(_PLACES) if "place" in keys else {}
    return {"run": run, **place, **{key: makers[key]() for key in keys if key != "place"}}


def _use(scene, rng, steps):
    for finding in scene.findings:
        for remedy in finding.remedies:
            scene.remedied(remedy)
    for fix in scene.fixes()[:1]:
        scene.fixed(fix, compare=True)._repr_svg_()
    colour, label = rng.choice(["auto", "register", "bank", "value"]), rng.choice(["owner", "element", "value", "bits"])
    scene.changed(step=steps, time=rng.choice([None, 0.5, 1.5]), color=colour, label=label)._repr_svg_()


def chain_faults(seed, chains):
    """The shortest chain for each place that raises anything but an Error; and how many steps were drawn."""
    rng, found, drawn = random.Random(seed), {}, 0
    for _ in range(chains):
        tiles = {name: rng.choice(_TILES) | {"dtype": rng.choice(_TYPES)} for name in "PQRS"}
        steps = []
        for _ in range(20):
            tried = [*steps, _step(rng)]
            try:
                with suppress(mmaviz.Error):
                    scene = mmaviz.Scene(tiles=tiles, steps=tried)
                    steps = tried
                    _use(scene, rng, len(steps))
                    drawn += 1
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1][:2]
                if place not in found or len(tried) < len(found[place][1]):
                    found[place] = tiles, tried, "".join(traceback.format_exception(error, limit=-3))
                break
    return list(found.values()), drawn


if __name__ == "__main__":
    with painting():
        faults, drawn = chain_faults(int(sys.argv[1]), int(sys.argv[2]))
    for fault in faults:
        print(*fault, sep="\n")
    print(f"{drawn:,} steps drawn, {len(faults)} faults")
    sys.exit(bool(faults))
