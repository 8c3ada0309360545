"""One line of a listing, for the inspector."""

from mmaviz.analysis.details import Details
from mmaviz.analysis.listing.shown import Shown, address
from mmaviz.arrays import Array
from mmaviz.sass.explain import explain
from mmaviz.sass.instruction import Control
from mmaviz.words import count, numbered


def line_details(shown: Shown, selected: Array | None) -> Details:
    instruction = shown.line_of(selected)
    operands = instruction.operands
    rows = [("address", address(instruction)), ("unit", instruction.known.unit if instruction.known else "unknown")]
    uses = ("reads", operands.read), ("writes", operands.written)
    rows += [(key, " ".join(dict.fromkeys(own))) for key, own in uses if own]
    notes = explain(instruction), *["Double-click “earlier” or “later” for the rest of the run."] * bool(shown.beyond)
    return Details(instruction.opcode, rows + describe_control(instruction.control), notes)


def describe_control(control: Control | None) -> list[tuple[str, str]]:
    if control is None:
        return [("control bits", "not in this listing; cuobjdump -sass and nvdisasm -hex print the encodings")]
    held = (control.write_scoreboard, "its result is written"), (control.read_scoreboard, "its sources are read")
    holds = [f"scoreboard {board} until {end}" for board, end in held if board is not None]
    slots = [slot + 1 for slot in range(3) if control.reuse >> slot & 1]  # IMMA.SP has another use for the fourth
    return [
        ("waits on", numbered("scoreboard", control.waits) if control.waits else "no scoreboard"),
        ("holds", "; ".join(holds) or "no scoreboard"),
        ("stall", f"{count(control.stall, 'cycle')} before the warp issues again"),
        ("yield", "yes, to any warp that is ready" if control.yields else "no"),
        ("reuse", f"keeps source {numbered('slot', slots)} in the reuse cache" if slots else "none"),
    ]
