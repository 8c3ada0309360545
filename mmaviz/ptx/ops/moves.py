"""`mov`, and the conversions between state spaces."""

import numpy as np

from mmaviz.errors import Error
from mmaviz.ptx.addresses import REGION_BITS, VARIABLES, WINDOWS, region_start
from mmaviz.ptx.batch import Batch
from mmaviz.ptx.lanes import Lanes
from mmaviz.ptx.operands import Operand, Register, Vector
from mmaviz.ptx.ops.base import SPACES, Op, Site, Unmodelled, Vectors, read_tags, reader, target, write
from mmaviz.ptx.scalar.operands import TYPE_BITS


def build(site: Site) -> Op:
    if site.words[0] == "isspacep":
        return _is_in_space(site)
    if site.words[-1] not in TYPE_BITS:
        raise Unmodelled
    site.allow(f"to v2 v4 {SPACES} {site.words[-1]}")
    bits = TYPE_BITS[site.words[-1]]
    result, source, _ = site.operands(2, 3)  # mapa's block is always the thread's own
    if isinstance(result, Vector) or isinstance(source, Vector):
        return _repack(result, source, bits * site.vector)
    register, read = target(result), reader(source, bits)
    if site.words[0] == "cvta" and site.space in WINDOWS:
        start = region_start(WINDOWS[site.space])
        offset, plain = np.array((-start if site.has("to") else start) % (1 << bits), f"u{bits // 8}"), read
        read = lambda batch, lanes: plain(batch, lanes) + offset  # noqa: E731
    return Op(lambda batch, lanes: write(batch, lanes, register, read(batch, lanes), read_tags(batch, lanes, source)))


def _repack(result: Operand, source: Operand, bits: int) -> Op:
    sizes = [bits // len(each.items) if isinstance(each, Vector) else bits for each in (result, source)]
    if any(size not in (8, 16, 32, 64) for size in sizes) or not isinstance(result, Vector | Register):
        raise Error(f"mmaviz cannot pack or unpack {bits} bits in this way.")
    results, sources = Vectors(result, sizes[0]), Vectors(source, sizes[1])
    return Op(
        lambda batch, lanes: results.write(batch, lanes, sources.values(batch, lanes), sources.tags(batch, lanes))
    )


def _is_in_space(site: Site) -> Op:
    site.allow("global shared shared:: local param param::")
    result, source = site.operands(2)
    register, read = target(result), reader(source, 64)

    def run(batch: Batch, lanes: Lanes) -> None:
        region = read(batch, lanes) >> REGION_BITS
        write(batch, lanes, register, region == WINDOWS[site.space] if site.space in WINDOWS else region >= VARIABLES)

    return Op(run)
