"""Reads a printed linear layout: lines such as `lane=1 -> (0, 8)`."""

import re

from mmaviz.errors import Error, quoted
from mmaviz.notation.triton.attribute import MAX_BASES, MAX_RANK, Attribute, Candidate
from mmaviz.notation.triton.bases import Basis, Shape
from mmaviz.notation.triton.syntax import place

BASIS = r"\b(register|lane|warp|block|offset)\s*=\s*(\d{1,10})\s*(?:->|→)\s*"
_LINE = re.compile(rf"{BASIS}|where out dims are:?\s*\[([^][]*)\]")
_COORDINATES = re.compile(rf"\(\s*\d{{1,10}}(?:\s*,\s*\d{{1,10}}){{0,{MAX_RANK - 1}}}\s*\)")


def read_dumps(text: str) -> list[Candidate]:
    dumps: list[Candidate] = []
    bases: dict[str, list[Basis]] = {}
    for line in _LINE.finditer(text):
        name, index, axes = line.groups()
        if bases and (name is None or (index == "1" and name in bases)):
            dumps.append(_candidate(bases, axes))
            bases = {}
        if name is None:
            continue
        known = bases.setdefault(name, [])
        if int(index) != 1 << len(known) or len(known) == MAX_BASES:
            raise Error(f"Expected {name}={1 << len(known)} at {place(text, line.start())}, but found {name}={index}.")
        if not (coordinates := _COORDINATES.match(text, line.end())):
            raise Error(f"Expected coordinates such as (0, 8) at {place(text, line.end())}.")
        known.append(tuple(map(int, coordinates[0][1:-1].split(","))))
    return [*dumps, _candidate(bases, None)] if bases else dumps


def _candidate(bases: dict[str, list[Basis]], axes: str | None) -> Candidate:
    shape: Shape | None = None
    if axes is not None:
        # Triton prints the axes in whichever order it built them.
        printed = [(int(axis), int(size)) for axis, size in re.findall(r"dim(\d) \(size (\d{1,10})\)", axes)]
        order = sorted(range(len(printed)), key=printed.__getitem__)
        ranks = {len(basis) for each in bases.values() for basis in each}
        if ranks != {len(printed)}:
            raise Error(f"The dump must map to a tensor's axes dim0, dim1, ..., one number each, not {quoted(axes)}.")
        shape = tuple(printed[at][1] for at in order)
        bases = {name: [tuple(basis[at] for at in order) for basis in each] for name, each in bases.items()}
    fields = tuple((name, tuple(each)) for name, each in bases.items())
    return Candidate(Attribute("shared_linear" if "offset" in bases else "linear", fields), shape)
