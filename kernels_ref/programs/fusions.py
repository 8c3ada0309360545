"""Random float arithmetic with no rounding modifiers, which ptxas is free to fuse."""

import random

import numpy as np

from kernels_ref.programs.frame import BLOCK, GRID, WORDS
from mmaviz.arrays import Array

TYPES = {"f32": ("%r", np.float32), "f64": ("%d", np.float64), "f16": ("%h", np.float16), "f16x2": ("%r", np.float16)}
_INPUTS = 6


def source(kind: str, rng: np.random.Generator) -> Array:
    dtype: np.dtype = np.dtype(TYPES[kind][1])
    return rng.normal(size=(GRID * BLOCK, 4 * WORDS // dtype.itemsize)).astype(dtype).view(np.uint32)


def program(kind: str, rng: random.Random) -> str:
    """No expression comes twice, as ptxas would merge the two."""
    prefix = f"{TYPES[kind][0]}v"
    bits = {"%rv": 32, "%dv": 64, "%hv": 16}[prefix]
    roots = {f"{prefix}{n}": f"{prefix}{n}" for n in range(_INPUTS)}
    lines = [f".reg .b{bits} {prefix}<32>;"]
    lines += [f"ld.global.b{bits} {name}, [%in + {16 + 8 * n}];" for n, name in enumerate(roots)]
    products, used, seen = list[str](), set[str](), set[object]()
    for step in range(rng.randint(4, 14)):
        action = rng.choice(
            ["mul"] * 4 + (["add"] * 4 + ["sub", "sub", "neg"] + ["div.full"] * (kind == "f32")) * (step > 1)
        )
        is_product, likely = action in ("mul", "div.full"), 0.15 if action == "mul" else 0.6
        sources = [rng.choice(products if products and rng.random() < likely else list(roots)) for _ in "ab"]
        sources = sources[: 1 if action in ("neg", "div.full") else 2]
        key = is_product, frozenset(roots[each] for each in sources)
        if key in seen or len(key[1]) < len(sources):
            continue
        name = f"{prefix}{len(roots)}"
        roots[name] = roots[sources[0]] if action == "neg" else name
        seen.add(key)
        used.update(sources)
        products += [name] * (is_product or (action == "neg" and sources[0] in products))
        sources += [f"{rng.uniform(1, 9):.2f}"] * (action == "div.full")
        lines.append(f"{action}.{kind} {name}, {', '.join(sources)};")
    return "\n".join(
        lines + [f"out {name};" for name in list(roots)[_INPUTS:] if name not in used or rng.random() < 0.08]
    )


DIVISIONS = {
    f"division_{name}": f"ld.global.b32 %r3, [%in + 8]; {body} out %r1;"
    for name, body in {
        "by_constant": "div.full.f32 %r1, %a, 0f40400000; out %r1; div.approx.f32 %r1, %b, 0f40E00000;",
        "by_constant_then_add": "div.full.f32 %r2, %a, 0f40400000; add.f32 %r1, %r2, %b;",
        "by_constant_in_register": "mov.b32 %r4, 0f42C80000; div.full.f32 %r2, %a, %r4; out %r2; "
        "div.full.f32 %r2, %b, %r4; add.f32 %r1, %r2, %r3;",
        "then_add": "div.full.f32 %r2, %a, %r3; add.f32 %r1, %r2, %b;",
        "approximate_then_sub": "div.approx.f32 %r2, %a, %r3; sub.f32 %r1, %b, %r2;",
    }.items()
}
