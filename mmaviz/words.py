"""Numbers and lists as they read in a sentence."""

from collections.abc import Iterable, Sequence


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[str], last: str = "and") -> str:
    return "".join(items) if len(items) < 2 else f"{', '.join(items[:-1])} {last} {items[-1]}"


def ranges(numbers: Iterable[int]) -> str:
    """'0–3 and 16–19', '0, 2, 4 and 6' or '0, 4, …, 28'."""
    ordered = sorted({int(number) for number in numbers})
    runs: list[list[int]] = []
    for number in ordered:
        if runs and number == runs[-1][-1] + 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    parts = [part for run in runs for part in ([f"{run[0]}–{run[-1]}"] if len(run) > 2 else map(str, run))]
    if len(parts) <= 5:
        return listed(parts)
    if ordered == list(range(ordered[0], ordered[-1] + 1, ordered[1] - ordered[0])):
        return f"{parts[0]}, {parts[1]}, …, {parts[-1]}"
    return listed(parts) if len(parts) <= 8 else f"{', '.join(parts[:4])} and others, {len(ordered)} in all"


def numbered(noun: str, numbers: Iterable[int]) -> str:
    """'lane 5' or 'lanes 4–7'."""
    distinct = {int(number) for number in numbers}
    return f"{noun}{'' if len(distinct) == 1 else 's'} {ranges(distinct)}"


def plain(text: str) -> str:
    """Undo what web pages and word processors do to pasted code."""
    return text.translate(_TYPOGRAPHY).strip()


_TYPOGRAPHY = str.maketrans("\u00a0\u2009\u202f“”‘’−–×", "   \"\"''--*", "\u200b\ufeff\u00ad\r")
