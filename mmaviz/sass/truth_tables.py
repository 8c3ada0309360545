"""The shortest Boolean formula for the table of a LOP3 or a PLOP3."""

import operator
from collections.abc import Sequence
from functools import cache
from itertools import count, product

_COLUMNS = (0xF0, 0xCC, 0xAA)
"""The tables of the three operands by themselves."""
_OPERATORS = {"&": operator.and_, "|": operator.or_, "^": operator.xor}
_CONSTANTS = {"0": 0, "false": 0, "true": 0xFF}


def formula(table: int, operands: Sequence[str], negation: str = "~") -> str:
    """With the fewest operands. One that is 0, true or false is worked in, as is one that is negated or repeats."""
    names = [each.lstrip("!~") for each in operands]
    a, b, c = (
        _CONSTANTS.get(name, _COLUMNS[names.index(name)]) ^ 0xFF * (name != each)
        for name, each in zip(names, operands, strict=True)
    )
    rows = ((a >> row & 1) << 2 | (b >> row & 1) << 1 | c >> row & 1 for row in range(8))
    own = sum((table >> entry & 1) << row for row, entry in enumerate(rows))
    if own in (0, 0xFF):
        return (("0", "0xffffffff") if negation == "~" else ("false", "true"))[own & 1]
    shortest = next(found[own] for found in map(_formulas, count(1)) if own in found)
    return shortest[0].replace("~", negation).format(*names)


@cache
def _formulas(size: int) -> dict[int, tuple[str, str]]:
    """For each table that needs so many operands, its tidiest formula and the outermost operator of that."""
    if size == 1:
        names = {table: f"{{{at}}}" for at, table in enumerate(_COLUMNS)}
        return {
            table ^ flip: (sign + name, "") for flip, sign in ((0, ""), (0xFF, "~")) for table, name in names.items()
        }
    smaller, found = list(map(_formulas, range(1, size))), dict[int, tuple[str, str]]()
    known = {0, 0xFF}.union(*smaller)
    for (lefts, rights), (sign, apply) in product(zip(smaller, smaller[::-1], strict=True), _OPERATORS.items()):
        for left, right in product(lefts, rights):
            if (table := apply(left, right)) not in known:
                parts = lefts[left], rights[right]
                text = f" {sign} ".join(part if outer in ("", sign) else f"({part})" for part, outer in parts)
                for key, entry in ((table, (text, sign)), (table ^ 0xFF, (f"~({text})", ""))):
                    found[key] = min(found.get(key, entry), entry, key=_untidiness)
    return found


def _untidiness(entry: tuple[str, str]) -> tuple[int, int, list[str]]:
    return entry[0].count("~"), len(entry[0]), list(filter(str.isdigit, entry[0]))
