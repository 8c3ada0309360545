"""Barriers, waits and branches."""

from mmaviz.sass.function import counted_wait
from mmaviz.sass.sentences.line import Line, Sentences
from mmaviz.words import numbered


def _barrier(line: Line) -> str:
    number, *rest = line.sources
    who = f"{rest[0]} threads" if rest and not line.has("RED") else "all the block's threads"
    if line.has("ARV"):
        return f"arrives at barrier {number}, which counts {who}, and goes on"
    return f"waits at barrier {number} until {who} have arrived"


def _counted_wait(line: Line) -> str:
    if not (counted := counted_wait(line.instruction)):
        raise ValueError
    board, left, others = counted
    also = f", and none on {numbered('scoreboard', others)}" if others else ""
    return f"waits until scoreboard {board} has {f'at most {left}' if left else 'nothing'} pending{also}"


def _branch(line: Line) -> str:
    instruction, (*conditions, place) = line.instruction, line.sources
    index = instruction.function.target(instruction)
    if index == instruction.index and not instruction.guard:
        return "branches to itself, to catch a thread that runs past the end"
    way = "" if index is None else " back" if index <= instruction.index else " ahead"
    when = " if the warp has diverged" if line.has("DIV") else "".join(f" if {each}" for each in conditions)
    return f"branches{way} to {line.operands.sources[-1].text.strip('`()') or place}{when}"


SENTENCES: Sentences = {
    "BAR": _barrier,
    "DEPBAR": _counted_wait,
    "BRA": _branch,
}
