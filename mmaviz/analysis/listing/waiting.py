"""Why an instruction waits: what is on its scoreboards, beside what it needs."""

from dataclasses import dataclass
from typing import NamedTuple

from mmaviz.analysis.listing.shown import Shown, address
from mmaviz.analysis.verdict import Verdict
from mmaviz.sass.function import counted_wait, group_wait, waited_scoreboards
from mmaviz.sass.instruction import Instruction
from mmaviz.words import count, listed, numbered

NO_ENCODINGS = (
    "Scoreboards and stall counts are in the instructions' encodings, which this listing lacks: "
    "cuobjdump -sass and nvdisasm -hex print them."
)
_DECODED = "Decoded from the listing, along every path to the instruction."
_NUMBERS = "no one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_MOST_LINES, _CONTEXT = 30, 4


class Link(NamedTuple):
    to: Instruction
    scoreboard: int | None
    """None for a register that no scoreboard of this wait guards."""
    reason: str
    """Why it is needed; empty where it is not."""
    is_for_read: bool = False


@dataclass(eq=False, kw_only=True)
class Waits(Shown):
    links: list[Link]


def links_of(instruction: Instruction) -> list[Link]:
    function, own = instruction.function, instruction.operands
    producers, counted = function.producers(instruction), counted_wait(instruction)
    found = [Link(each, None, "is in one of the groups") for each in function.grouped(instruction)]
    for board, setter, is_for_read in function.waits(instruction):
        clashes = [
            each
            for each in dict.fromkeys(setter.operands.read if is_for_read else setter.operands.written)
            if each in own.written
        ]
        if counted and board == counted[0]:
            reason = "closes a group" if setter.name == "LDGDEPBAR" else "is counted"
        elif setter in producers and not is_for_read:
            reason = f"gives {_registers(producers[setter])}"
        else:
            reason = f"{'still reads' if is_for_read else 'also writes'} {_registers(clashes)}" if clashes else ""
        found.append(Link(setter, board, reason, is_for_read))
    guarded = {each.to for each in found if each.reason}
    return found + [
        Link(each, None, f"gives {_registers(names)}") for each, names in producers.items() if each not in guarded
    ]


def needless(instruction: Instruction) -> int:
    """How many it waits for beyond those that it needs, if it needs any."""
    waited, needed = _waited_and_needed(links_of(instruction))
    return len(waited) - len(needed) if needed else 0


def _waited_and_needed(links: list[Link]) -> tuple[list[Instruction], list[Instruction]]:
    counted = [each for each in links if each.scoreboard is not None]
    waited, needed = (
        dict.fromkeys(each.to for each in own) for own in (counted, [each for each in counted if each.reason])
    )
    return list(waited), list(needed)


def _registers(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 4 else f"{names[0]}–{names[-1]}"


def _spelled(number: int) -> str:
    return (_NUMBERS.split()[number:] or [f"{number:,}"])[0]


def _places(instructions: list[Instruction]) -> str:
    ordered = [address(each) for each in sorted(instructions, key=lambda each: each.index)]
    return f"at {listed(ordered)}" if len(ordered) <= 3 else f"from {ordered[0]} to {ordered[-1]}"


def wait_verdict(instruction: Instruction, links: list[Link]) -> Verdict:
    (waited, needed), boards = _waited_and_needed(links), waited_scoreboards(instruction)
    if (wait := group_wait(instruction)) and (grouped := instruction.function.grouped(instruction)):
        what = "multiplies" if wait[0] == "GMMA" else "copies"
        which = f"all but the newest {count(wait[1], 'group')}" if wait[1] else "every group"
        detail = f"The groups are of the asynchronous {what} {_places(grouped)}."
        return Verdict("plain", f"It waits for {which} of {what}.", detail, _DECODED)
    if waited and (counted := counted_wait(instruction)) and counted[1]:
        headline = f"It waits until at most {counted[1]} of those on scoreboard {counted[0]} are pending."
        return Verdict("plain", headline, f"They are {_places(waited)}.", _DECODED)
    if not waited:
        return _verdict_without_waits(instruction, links, boards)
    noun = "load" if all(each.name.startswith("LD") for each in waited) else "instruction"
    many = f"{_spelled(len(waited))} {noun}{'s' * (len(waited) > 1)}"
    counts = f"{numbered('scoreboard', boards)} {'counts' if len(boards) == 1 else 'count'} {many}, {_places(waited)}"
    if all(each.is_for_read for each in links if each.scoreboard is not None):
        many += f" to read {'their' if len(waited) > 1 else 'its'} registers, not to finish"
    if not needed:
        detail = f"It names none of their registers, so the wait is for what follows: {counts}."
        return Verdict("plain", f"It waits for {many}.", detail, _DECODED)
    reasons = [
        f"{each.to.name} at {address(each.to)} {each.reason}"
        for each in links
        if each.reason and each.scoreboard is not None
    ]
    why = listed(reasons if len(reasons) <= 3 else [*reasons[:2], f"{len(reasons) - 2} more are needed"])
    if len(needed) == len(waited):
        headline = f"It waits for {many}{', which it needs' * (',' not in many)}."
        return Verdict("good", headline, f"{why}; {counts}.", _DECODED)
    headline = (
        f"It needs {_spelled(len(needed))} {noun}{'s' * (len(needed) > 1)} and waits for {_spelled(len(waited))}."
    )
    return Verdict(
        "bad", headline, f"{why}, but {counts}. A warp has six scoreboards, and waits for a count of zero.", _DECODED
    )


def _verdict_without_waits(instruction: Instruction, links: list[Link], boards: list[int]) -> Verdict:
    needs = (
        f"It needs {count(len(links), 'instruction')}, {_places([each.to for each in links])}."
        if links
        else "It needs no other instruction."
    )
    if not (control := instruction.control):
        return Verdict("plain", needs, NO_ENCODINGS, "Register dependences, along every path to the instruction.")
    headline = f"Nothing is pending on {numbered('scoreboard', boards)}." if boards else "It waits on no scoreboard."
    detail = needs + " Stall counts, or an earlier wait, hold it until they are done." * bool(links)
    if control.write_scoreboard is not None:
        detail += f" Its own result is counted on scoreboard {control.write_scoreboard}."
    return Verdict("plain", headline, detail, "Decoded from the control bits.")


def _lines_around(instruction: Instruction, links: list[Link]) -> list[Instruction]:
    """Those that it waits for, the needed and the near ones first. Neighbours fill the room that is left."""
    every = instruction.function.instructions
    nearest = sorted(links, key=lambda each: (not each.reason, abs(each.to.index - instruction.index)))
    drawn = {instruction.index, *list(dict.fromkeys(each.to.index for each in nearest))[: _MOST_LINES - 1]}
    around = range(max(0, min(drawn) - _CONTEXT), min(len(every), max(drawn) + _CONTEXT + 1))
    if len(around) > _MOST_LINES + 2 * _CONTEXT:
        near = range(
            max(around.start, instruction.index - _MOST_LINES), min(around.stop, instruction.index + _MOST_LINES)
        )
        others = sorted((at for at in near if at not in drawn), key=lambda at: abs(at - instruction.index))
        return [every[at] for at in sorted({*drawn, *others[: min(2 * _CONTEXT, _MOST_LINES - len(drawn))]})]
    return every[around.start : around.stop]


def waits(instruction: Instruction) -> Waits:
    links = links_of(instruction)
    lines = _lines_around(instruction, links)
    shown = sorted((each for each in links if each.to in lines), key=lambda each: each.to.index)
    said = wait_verdict(instruction, links)
    return Waits(
        instruction=instruction,
        said=said,
        lines=lines,
        links=shown,
        captions=[*map(_caption, shown), f"{address(instruction)} can issue. {said.headline}"],
        columns=("address", "instruction", "scoreboard", "needed"),
        make_rows=lambda: [(address(each.to), each.to.text, each.scoreboard, each.reason) for each in links],
    )


def _caption(link: Link) -> str:
    counted = "" if link.scoreboard is None else f"is counted on scoreboard {link.scoreboard}, and "
    return f"{link.to.name} at {address(link.to)} {counted}{link.reason or 'has nothing that the instruction needs'}."
