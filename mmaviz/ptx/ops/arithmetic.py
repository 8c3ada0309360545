"""Instructions that compute within a lane. `scalar` gives their bits, and `identities` their tags."""

from mmaviz.ptx.batch import Batch
from mmaviz.ptx.lanes import Lanes
from mmaviz.ptx.operands import Operand, Register, items_of
from mmaviz.ptx.ops.base import Op, Site, Unmodelled, reader, target, write
from mmaviz.ptx.ops.fused import as_compiled
from mmaviz.ptx.ops.identities import tag_rule
from mmaviz.ptx.scalar import scalar, type_bits

_CARRY = Register("CC.CF", 1)


def build(site: Site) -> Op:
    if not site.instruction.operands:
        raise Unmodelled
    first, *given = site.instruction.operands
    sources: list[Operand] = [item for operand in given for item in items_of(operand)]
    found = scalar(site.opcode, len(sources), len(items_of(first)))
    if found is None:
        raise Unmodelled
    results = [target(each) for each in items_of(first)]
    readers = [reader(each, type_bits(name)) for each, name in zip(sources, found.sources, strict=True)]
    readers += [reader(_CARRY, 1)] * found.carry_in
    results += [_CARRY] * found.carry_out
    tagged = [(place, each) for place, each in enumerate(sources) if isinstance(each, Register) and each.bits > 1]
    if found.results[0] == "pred":
        tagged = []
    rule, compute, signed = tag_rule(site, found, sources), found.compute, found.results[0][0] == "s"
    rewritten = as_compiled(site, found)

    def run(batch: Batch, lanes: Lanes) -> None:
        values = [read(batch, lanes) for read in readers]
        tags = {
            place: each
            for place, register in tagged
            if (each := batch.registers.read_tags(register, lanes, batch.at)) is not None
        }
        computed = rewritten(batch, lanes, values) if rewritten else compute(*values)
        write(batch, lanes, results[0], computed[0], rule(values, tags, computed[0]) if tags else None, signed)
        for index in range(1, len(results)):
            write(batch, lanes, results[index], computed[index])

    return Op(run)
