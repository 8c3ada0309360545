"""Probes of `wgmma` and `wgmma.sp`, with random descriptors and immediates."""

from collections.abc import Iterator

import numpy as np

from kernels_ref.case import Case
from kernels_ref.families.mma import blank_result, draw, register_words
from kernels_ref.families.sparse import random_metadata
from kernels_ref.probe import Probe, Vector
from mmaviz.arrays import Array
from mmaviz.isa.descriptor import PIECE, REACH, WIDTHS, Descriptor, operand_extent, operand_slots
from mmaviz.isa.wgmma import Wgmma
from mmaviz.machine import formats

_PATTERN = 1024
"""Bytes after which every swizzle repeats."""


def probes(form: Wgmma, rng: np.random.Generator, trials: int) -> Iterator[Probe]:
    """One for each swizzle of B. Half take A from registers."""
    for swizzle, described in zip(WIDTHS, rng.permutation(["b", "ab"] * 2), strict=True):
        kinds, matrices = draw(form, rng, trials)
        options = {name: int(rng.choice(values)) for name, values in form.immediates.items()}
        options["scale_d"] = int(rng.random() < 0.8)
        if "a" not in described:
            options.pop("transpose_a", None)
        shared = np.zeros((len(kinds), 0), np.uint8)
        for role in described:
            mn_major, width = bool(options.get(f"transpose_{role}")), swizzle if role == "b" else rng.choice(WIDTHS)
            descriptor = _random_descriptor(
                rng, shared.shape[1], int(width), mn_major, operand_extent(form, role, mn_major)
            )
            slots = operand_slots(form, role, descriptor, mn_major, REACH)
            shared = _appended(shared, slots, matrices.pop(role)[:, 0], form.a.bits)
            options[f"{role}_descriptor"] = descriptor.value
        inputs = register_words(form, matrices) | {"shared": shared}
        if form.sparse:
            inputs["metadata"] = random_metadata(form, rng, len(kinds))
        yield probe(form, Case(form.name, inputs, "d", blank_result(form, len(kinds)), kinds, options))


def probe(form: Wgmma, case: Case) -> Probe:
    """The case's shared memory must be a multiple of 1,024 bytes."""
    vectors = {name: Vector.holding(name, words) for name, words in case.inputs.items() if name != "shared"}
    body = _fill_shared(case.inputs["shared"].shape[1], form.threads)
    body += [line for vector in vectors.values() for line in vector.load()]
    for name in (name for name in case.options if name.endswith("_descriptor")):
        body += [f".reg .b64 %{name};", f"add.u64 %{name}, %origin, {case.options[name]:#x};"]
    operands = [vectors["c"], vectors.get("a", "%a_descriptor"), "%b_descriptor", *["%metadata0"] * bool(form.sparse)]
    operands += [case.options[name] for name in form.immediates if name in case.options]
    body += [
        "wgmma.fence.sync.aligned;",
        f"{form.name} {', '.join(map(str, operands))};",
        "wgmma.commit_group.sync.aligned;",
        "wgmma.wait_group.sync.aligned 0;",
        "mov.u64 %c_at, %d_at;",  # the result is in C's registers
        *vectors["c"].store(),
    ]
    return Probe(case, body, threads=form.threads, specific=True)


def _fill_shared(size: int, threads: int) -> list[str]:
    """Leaves in `%origin` what a descriptor must add for the place of the copy."""
    return [
        f".shared .align {_PATTERN} .b8 image[{size}];",
        ".reg .b64 %origin, %offset, %word;",
        ".reg .pred %more;",
        "mov.u64 %origin, image;",
        "mul.wide.u32 %offset, %lane, 8;",
        "copy:",
        "add.u64 %at, %shared_at, %offset;",
        "ld.global.b64 %word, [%at];",
        "add.u64 %at, %origin, %offset;",
        "st.shared.b64 [%at], %word;",
        f"add.u64 %offset, %offset, {8 * threads};",
        f"setp.lt.u64 %more, %offset, {size};",
        "@%more bra copy;",
        "fence.proxy.async;",
        "bar.sync 0;",
        f"and.b64 %origin, %origin, {REACH - 1};",
        "shr.u64 %origin, %origin, 4;",
    ]


def _random_descriptor(
    rng: np.random.Generator, after: int, swizzle: int, mn_major: bool, extent: tuple[int, int]
) -> Descriptor:
    """Atoms in either order, with gaps; the start and the base offset need not suit the swizzle."""
    width = swizzle or PIECE
    counts = extent[0] // 8, -(-extent[1] // width)
    inner, first = 8 * width + PIECE * int(rng.integers(4)), int(rng.integers(2))
    outer = inner * counts[first] + PIECE * int(rng.integers(4))
    next_lines, next_atom = (outer, inner) if first else (inner, outer)
    start = after + PIECE * int(rng.integers(_PATTERN // PIECE))
    return Descriptor.stepping(start, next_lines, next_atom, swizzle, mn_major, int(rng.integers(8)))


def _appended(shared: Array, slots: Array, matrices: Array, bits: int) -> Array:
    size = (int(slots.max()) * bits // 8 // _PATTERN + 1) * _PATTERN
    elements = formats.unpack(np.pad(shared, ((0, 0), (0, size - shared.shape[1]))), bits)
    elements[:, slots] = matrices
    return formats.pack(elements, bits)
