"""Asynchronous copies between global and shared memory: `cp.async` and the tensor memory accelerator (TMA)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from mmaviz.errors import Error
from mmaviz.isa.form import Form, RegisterOperand
from mmaviz.isa.targets import since

MAX_RANK = 5
_LOAD, _STORE = "shared::cluster.global.mbarrier::complete_tx::bytes", "global.shared::cta.bulk_group"


@dataclass(frozen=True, kw_only=True)
class Copy(Form):
    """Its data passes through no register."""

    @property
    def operands(self) -> dict[str, RegisterOperand]:
        return {}


@dataclass(frozen=True, kw_only=True)
class AsyncCopy(Copy):
    """Each lane copies `width` bytes from global to shared memory."""

    width: int
    cache: str
    """ca keeps the data in L1 and L2, cg only in L2."""

    @property
    def name(self) -> str:
        """With its operands, as the width is one of them."""
        return f"cp.async.{self.cache}.shared.global [dst], [src], {self.width}"

    @property
    def short_name(self) -> str:
        return f"cp.async.{self.cache}.{self.width}"

    @property
    def family(self) -> str:
        return "cp.async"

    @property
    def summary(self) -> str:
        return f"each lane copies {self.width} bytes from global to shared memory" + ", past L1" * (self.cache == "cg")


@dataclass(frozen=True, kw_only=True)
class TensorCopy(Copy):
    """One thread copies a box of a tensor, as a tensor map describes it."""

    store: bool
    rank: int

    @property
    def name(self) -> str:
        return f"cp.async.bulk.tensor.{self.rank}d.{_STORE if self.store else _LOAD}"

    @property
    def short_name(self) -> str:
        return f"tma.{'store' if self.store else 'load'}.{self.rank}d"

    @property
    def family(self) -> str:
        return "TMA"

    @property
    def summary(self) -> str:
        verb, way = ("stores", "shared to global") if self.store else ("loads", "global to shared")
        return f"{verb} a box of a {self.rank}D tensor from {way} memory"


def respelled(text: str) -> str:
    """A copy in lower case, as dotted words that mean the same in any order."""
    mnemonic, _, operands = re.sub(r"\s*\[", "[", text.strip(), count=1).partition("[")
    mnemonic = re.sub(r"\.(?:tile|l2::(?:cache_hint|\d+b))\b", "", ".".join(mnemonic.split()))
    if mnemonic.split(".")[0] == "tma":
        return "cp.async.bulk.tensor" + mnemonic[3:].replace(".load", f".{_LOAD}").replace(".store", f".{_STORE}")
    if ".bulk" not in mnemonic:
        width = re.search(r"\]\s*,\s*\[[^\]]*\]\s*,\s*(\d+)", operands)
        return f"{mnemonic}.{width[1]}" if width else mnemonic
    if ".tensor" not in mnemonic:
        raise Error("Of the bulk copies, mmaviz knows only cp.async.bulk.tensor: try tma.load or tma.store.")
    # The destination's state space comes first.
    return mnemonic + ".bulk_group" * (".global.shared" in mnemonic)


def forms() -> Iterator[Copy]:
    """Where a shorthand fits several, the first is meant."""
    for cache, width in (("cg", 16), ("ca", 16), ("ca", 8), ("ca", 4)):
        yield AsyncCopy(cache=cache, width=width, targets=since(80))
    for rank, store in product((2, 1, *range(3, MAX_RANK + 1)), (False, True)):
        yield TensorCopy(store=store, rank=rank, targets=since(90))
