"""A run's costs, line by line."""

from dataclasses import dataclass, field, fields

from mmaviz.ptx.costs import Cost
from mmaviz.ptx.run import Outcome

_SUMMED = [each.name for each in fields(Cost) if each.name not in ("kind", "worst", "block")]


@dataclass(eq=False, kw_only=True)
class Line(Cost):
    """The cost of the accesses of one kind on one line of the source or, where the PTX names none, of the PTX."""

    source_line: int | None
    ptx_line: int
    instruction: str
    instructions: list[int] = field(default_factory=list, repr=False)

    @property
    def sectors_per_request(self) -> float | None:
        return self.sectors / self.requests if self.requests else None


def ranked_lines(outcome: Outcome) -> list[Line]:
    """By excess wavefronts, then by excess sectors, then in the order of the file."""
    lines: dict[object, Line] = {}
    for at, cost in sorted(outcome.tally.costs.items()):
        instruction, form = outcome.launch.program.instructions[at], outcome.ops.compile(at).form
        is_lanewise = instruction.opcode.partition(".")[0] in ("ld", "st", "ldu")
        name = form.short_name if form and not is_lanewise else instruction.opcode
        key = instruction.source_line or -instruction.line, name
        new = Line(kind=cost.kind, source_line=instruction.source_line, ptx_line=instruction.line, instruction=name)
        line = lines.setdefault(key, new)
        line.instructions.append(at)
        for figure in _SUMMED:
            setattr(line, figure, getattr(line, figure) + getattr(cost, figure))
        if line is new or cost.worst > line.worst:
            line.worst, line.block = cost.worst, max(0, cost.block)
    return sorted(lines.values(), key=lambda each: (-each.excess, each.ideal_sectors - each.sectors))
