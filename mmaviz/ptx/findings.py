"""What a run has to say about a kernel."""

from dataclasses import dataclass, field
from typing import Literal

from mmaviz.ptx.program import Instruction

Severity = Literal["error", "warning", "note"]
SEVERITIES = ("error", "warning", "note")
_KINDS = ("type", "bounds", "alignment", "divergence", "race", "deadlock", "layout", "uninitialized", "printf")


@dataclass(frozen=True)
class Finding:
    kind: str
    severity: Severity
    message: str
    ptx_line: int
    source_line: int | None
    """In the kernel's own body."""
    block: int = 0
    """Where it was first seen, counting along x, then y, then z."""
    at: int = field(default=0, repr=False)
    """The index of the instruction."""
    other_ptx_line: int | None = None
    other_source_line: int | None = None
    """Of the access that it disagrees with, or races with."""

    @property
    def place(self) -> str:
        return f"line {self.source_line}" if self.source_line else f"PTX line {self.ptx_line}"

    @property
    def rank(self) -> tuple[int, int]:
        """A fault that can cause another comes before it."""
        return SEVERITIES.index(self.severity), _KINDS.index(self.kind)


def found(
    kind: str, severity: Severity, text: str, block: int, at: int, instruction: Instruction, other: Instruction | None
) -> Finding:
    lines = (other.line, other.source_line) if other else (None, None)
    return Finding(
        kind, severity, text[0].upper() + text[1:], instruction.line, instruction.source_line, block, at, *lines
    )


class Stopped(Exception):
    """A finding makes it pointless to go on."""
