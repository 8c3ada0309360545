"""Pointer arithmetic: an address is an offset into one array."""

from math import prod

from msgspec import Struct
from msgspec.structs import replace

from mmaviz.errors import Error
from mmaviz.notation import c_terms as terms
from mmaviz.notation.c_terms import Term
from mmaviz.notation.c_types import INT, size_of


class Pointer(Struct, frozen=True):
    array: str
    element: str = ""
    """The array's C type; empty where the text does not give it."""
    extents: tuple[int | None, ...] = ()
    shared: bool = False
    offset: Term = terms.number(0)
    in_bytes: bool = False
    pointee: str = ""
    rows: tuple[Term, ...] = ()
    """The extents of the sub-array that it points at."""
    numeric: bool = False
    """Converted to an integer, so that sums count bytes."""

    @property
    def start(self) -> Pointer:
        return replace(self, offset=terms.number(0))

    def bytes_in(self, name: str) -> int:
        if size := size_of(name):
            return size
        raise Error(
            f"The size of {name or f'an element of {self.array}'} is not known. "
            f"Declare the array with its type, such as __shared__ half {self.array}[1024]."
        )

    def as_bytes(self) -> Pointer:
        if self.in_bytes or self.offset.number == 0:
            return replace(self, in_bytes=True)
        return replace(self, offset=_scaled(self.offset, self.bytes_in(self.element)), in_bytes=True)

    def moved(self, op: str, count: Term) -> Pointer:
        if count.number == 0:
            return self
        for extent in self.rows:
            count = terms.binary("*", _signed(count), _signed(extent))
        pointer, scale = self, 1
        if self.numeric or (count.size_of and not self.pointee):
            pointer = self.as_bytes()
        elif self.pointee != self.element or self.in_bytes:
            scale, size = self.bytes_in(self.pointee), size_of(self.element)
            if size and not self.in_bytes and not scale % size:
                scale //= size
            else:
                pointer = self.as_bytes()
        # An integer address wraps as its type does; a pointer's offset never wraps.
        step = count if self.numeric else _scaled(count, scale)
        return replace(
            pointer, offset=terms.binary(op, pointer.offset if self.numeric else _signed(pointer.offset), step)
        )

    def cast(self, pointee: str) -> Pointer:
        """Raw bytes, or an array of unknown type, take the first scalar type that they are cast to."""
        pointer = replace(self, pointee=pointee, rows=(), numeric=False)
        is_raw = self.element == "" or self.is_raw
        if not is_raw or pointee in _RAW or is_vector(pointee) or (not self.element and self.offset.number != 0):
            return pointer
        return replace(pointer, element=pointee, extents=(), in_bytes=self.offset.number != 0)

    @property
    def counts_bytes(self) -> bool:
        return self.in_bytes or self.is_raw

    @property
    def is_raw(self) -> bool:
        return self.element in _RAW and len(self.extents) < 2

    @property
    def shape(self) -> tuple[int, int] | None:
        known = [extent for extent in self.extents if extent]
        return (prod(known[:-1]), known[-1]) if len(known) == len(self.extents) > 1 else None


_RAW = ("char", "unsigned char", "uint8_t", "byte", "void")


def is_vector(name: str) -> bool:
    return size_of(name) is not None and (name == "uint128_t" or (name[-1] in "234" and name != "bfloat16"))


def _signed(term: Term) -> Term:
    return terms.cast(term, INT) if term.kind.bits == 32 and not term.kind.signed else term


def _scaled(term: Term, factor: int) -> Term:
    return terms.binary("*", _signed(term), terms.number(factor))
