"""The scene's named registers: `fa`, `fa[3]`, `fa[0:2]`, or a list of these."""

import re

from mmaviz.errors import Error, quoted, unknown
from mmaviz.machine.data import Data
from mmaviz.machine.trace import Registers
from mmaviz.scene.schema import RegisterList
from mmaviz.words import count

_REFERENCE = re.compile(r"\s*([A-Za-z_]\w{0,23})\s*(?:\[\s*(\d{1,3})\s*(?::\s*(\d{1,3})\s*)?\])?\s*", re.ASCII)


def _split(reference: str | int) -> tuple[str, range | None]:
    match = _REFERENCE.fullmatch(str(reference))
    if not match or (match[3] and int(match[3]) <= int(match[2])):
        raise Error(
            f"{quoted(reference)} does not name registers. Write fa, fa[3] or fa[0:2], in quotes inside a list."
        )
    return match[1], range(int(match[2]), int(match[3] or int(match[2]) + 1)) if match[2] else None


def destinations(given: str | tuple[str, ...], needed: int) -> tuple[str, ...]:
    references = [_split(each) for each in (given if isinstance(given, tuple) else (given,))]
    whole = range(needed if len(references) == 1 else 1)
    names = tuple(f"{name}[{index}]" for name, indices in references for index in indices or whole)
    if len(set(names)) != len(names) or len(names) != needed:
        raise Error(f"'into' must name {count(needed, 'different register')}, not {len(set(names))}.")
    return names


def stems(given: RegisterList) -> set[str]:
    return {_split(each)[0] for each in (given if isinstance(given, tuple) else (given,))}


class RegisterFile:
    def __init__(self) -> None:
        self._vectors: dict[str, dict[int, Registers]] = {}

    def __contains__(self, name: object) -> bool:
        return name in self._vectors

    def write(self, held: Registers) -> None:
        size = held.register_bits // 8
        for at, full_name in enumerate(held.names):
            name, indices = _split(full_name)
            one = Registers((full_name,), held.data[:, at * size : (at + 1) * size], held.dtype)
            self._vectors.setdefault(name, {})[(indices or [0])[0]] = one

    def previous(self, names: tuple[str, ...], size: int) -> Data | None:
        """What those registers hold, where all have been written with that many bytes in all."""
        try:
            return self.read(names, size, 32).data
        except Error:
            return None

    def count(self, given: RegisterList) -> int:
        return len(self._parts(given))

    def _parts(self, given: RegisterList) -> list[Registers]:
        return [one for each in (given if isinstance(given, tuple) else (given,)) for one in self._lookup(each)]

    def read(self, given: RegisterList, size: int, register_bits: int, threads: int = 32) -> Registers:
        """The named registers, which must hold `size` bytes a thread, regrouped to the instruction's width."""
        parts = self._parts(given)
        held, needed = sum(part.register_bits for part in parts), size * 8 // register_bits
        if held != size * 8:
            raise Error(
                f"The operand takes {count(needed, 'register')}, but {quoted(given)} is {held / register_bits:g}."
            )
        if any(len(part.elements) != threads for part in parts):
            raise Error(f"The operand is held by {threads} threads, but {quoted(given)} is not.")
        by_word = [part.names[0] for part in parts for _ in range(part.register_bits // 32)]
        return Registers(
            tuple(by_word[:: register_bits // 32]), Data.join([part.data for part in parts]), parts[0].dtype
        )

    def _lookup(self, reference: str | int) -> list[Registers]:
        name, indices = _split(reference)
        if name not in self._vectors:
            raise unknown("registers", name, self._vectors)
        vector = self._vectors[name]
        for index in indices or ():
            if index not in vector:
                raise Error(f"No step before this one writes {name}[{index}].")
        return [vector[index] for index in indices or sorted(vector)]
