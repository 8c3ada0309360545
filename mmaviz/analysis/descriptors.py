"""From where an operand lies in shared memory to the descriptor that reads it, or to why there is none."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.isa.descriptor import PIECE, REACH, WIDTHS, Descriptor, lines_are_rows, operand_shape, swizzled
from mmaviz.isa.mma import Mma
from mmaviz.layout.swizzle import NO_SWIZZLE, Swizzle
from mmaviz.layout.tile import TileLayout


def find_descriptor(form: Mma, role: str, slots: Array, tcgen05: bool = False) -> tuple[Descriptor, bool]:
    """The descriptor, and whether it is MN-major, for `slots` as `operand_slots` gives them."""
    name, bits, shape = role.upper(), getattr(form, role).bits, operand_shape(form, role)
    if slots.shape != shape:
        given = "×".join(map(str, slots.shape))
        raise Error(f"{form.short_name} reads {shape[0]}×{shape[1]} elements of {name}, not {given}.")
    if slots.min() < 0 or int(slots.max()) * bits // 8 >= REACH:
        raise Error(f"No descriptor fits {name}: it must lie within the first {REACH:,} bytes of shared memory.")
    for mn_major in (False, True):
        lines = slots if lines_are_rows(role, mn_major) else slots.T
        if (starts := _piece_starts(lines.astype(np.int64), bits)) is None:
            continue
        noun = "row" if lines_are_rows(role, mn_major) else "column"
        if mn_major and f"transpose_{role}" not in form.immediates:
            raise Error(
                f"No descriptor fits {name}: its {noun}s are contiguous, which is MN-major, but {form.short_name} "
                "reads only K-major operands. Store it transposed, with k contiguous."
            )
        _check_alignment(name, noun, starts * bits)
        pieces = starts * bits // 8
        for descriptor in _candidates(pieces, mn_major, tcgen05):
            if np.array_equal(_read(descriptor, mn_major, pieces), pieces):
                return descriptor, mn_major
        raise Error(f"No descriptor fits {name}: {_why_not(pieces, mn_major, noun)}")
    direction = "k, or along M or N" if f"transpose_{role}" in form.immediates else "k"
    raise Error(
        f"No descriptor fits {name}: it is not made of contiguous {PIECE}-byte pieces. Keep every "
        f"{PIECE * 8 // bits} elements along {direction} together and in order; a swizzle may move only whole pieces."
    )


def canonical_layout(shape: tuple[int, int], bits: int, lines_are_rows: bool, swizzle_bytes: int) -> TileLayout:
    """Atoms of 8 lines, repeated down the lines and then along them. The tile starts at a multiple of 1,024 bytes."""
    if swizzle_bytes not in WIDTHS:
        raise Error(f"A swizzle is 32, 64 or 128 bytes wide, or 0 for none, not {swizzle_bytes}.")
    lines, length = shape if lines_are_rows else shape[::-1]
    width = (swizzle_bytes or PIECE) * 8 // bits
    if lines % 8 or length % width:
        atom = f"8×{width}" if lines_are_rows else f"{width}×8"
        what = f"atoms of the {swizzle_bytes}-byte swizzle" if swizzle_bytes else "core matrices"
        raise Error(f"A {shape[0]}×{shape[1]} tile of {bits}-bit elements does not divide into {atom} {what}.")
    swizzle = Swizzle(_log2(swizzle_bytes // PIECE), _log2(PIECE * 8 // bits), 3) if swizzle_bytes else NO_SWIZZLE
    repeats = ((length // width, lines * width),) if length != width else ()
    layout = TileLayout(((lines, width),), ((width, 1), *repeats), swizzle)
    return layout if lines_are_rows else layout.transposed()


def _log2(number: int) -> int:
    return number.bit_length() - 1


def _piece_starts(lines: Array, bits: int) -> Array | None:
    """[line, piece] in elements, if every piece is contiguous."""
    size = PIECE * 8 // bits
    if lines.shape[1] % size:
        return None
    pieces = lines.reshape(len(lines), -1, size)
    return pieces[..., 0] if (np.diff(pieces) == 1).all() else None


def _check_alignment(name: str, noun: str, bit_addresses: Array) -> None:
    for line, piece in np.argwhere(bit_addresses % (PIECE * 8)):
        what = f"piece {piece} of {noun} {line}" if piece else f"{noun} {line}" if line else "it"
        raise Error(
            f"No descriptor fits {name}: {what} starts at byte {bit_addresses[line, piece] / 8:,g}, which is "
            f"misaligned. The start, and any padding, must be a multiple of {PIECE} bytes."
        )


def _candidates(pieces: Array, mn_major: bool, tcgen05: bool = False) -> Iterator[Descriptor]:
    """For each mode, the only descriptor that could fit: undo the swizzle, and read the strides off."""
    for base_offset, swizzle in product(range(8), WIDTHS):
        linear, width = swizzled(pieces, swizzle, base_offset), swizzle or PIECE
        steps = (linear - linear[0, 0]) % REACH
        next_lines = int(steps[8, 0]) if len(steps) > 8 else 8 * width
        next_atom = int(steps[0, width // PIECE]) if steps.shape[1] * PIECE > width else 8 * width
        found = Descriptor.stepping(int(linear[0, 0]), next_lines, next_atom, swizzle, mn_major, base_offset, tcgen05)
        yield found.tidied(mn_major, (len(pieces), pieces.shape[1] * PIECE))


def _read(descriptor: Descriptor, mn_major: bool, pieces: Array) -> Array:
    return descriptor.addresses(mn_major, (len(pieces), pieces.shape[1] * PIECE))[:, ::PIECE]


def _why_not(pieces: Array, mn_major: bool, noun: str) -> str:
    right = max((_read(each, mn_major, pieces) == pieces for each in _candidates(pieces, mn_major)), key=_first_lines)
    pitches = set(np.diff(pieces[:8, 0]).tolist())
    if right[:8, :2].all() or pitches == {PIECE}:
        line, piece = np.argwhere(~right)[0]
        return (
            f"piece {piece} of {noun} {line}, at byte {pieces[line, piece]:,}, breaks the pattern of the others. "
            f"Every block of 8 {noun}s must be laid out alike, with one stride in each direction."
        )
    if len(pitches) > 1:
        return (
            f"its {noun}s are not evenly spaced, and no swizzle mode puts them so. The modes are Swizzle<1,4,3>, "
            f"<2,4,3> and <3,4,3> on byte addresses, for {noun}s of 32, 64 and 128 bytes."
        )
    (pitch,) = pitches
    packed = f"core matrices must be packed, each 8 {noun}s of {PIECE} bytes in 128 consecutive bytes"
    if pitch and pitch in WIDTHS:
        return (
            f"its {noun}s are {pitch} bytes apart with no swizzle, and without one, {packed}. "
            f"Apply the {pitch}-byte swizzle, or store it as core matrices."
        )
    return (
        f"its {noun}s are {pitch:,} bytes apart, and a descriptor allows no padding or other pitch within 8 {noun}s. "
        f"Use swizzled {noun}s of 32, 64 or 128 bytes, cutting longer ones into blocks, or packed core matrices."
    )


def _first_lines(right: Array) -> tuple[int, int]:
    """Ranks a near miss: the first 8 lines tell the mode."""
    return int(right[:8, :2].sum()), int(right.sum())
