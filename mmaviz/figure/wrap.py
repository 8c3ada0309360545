"""Breaks a text into lines."""

from mmaviz.figure.shapes import Font, Measure


def longest(text: str, font: Font, room: float, measure: Measure, must_fit: bool = True) -> str:
    """Whole words where any fit; a text with no spaces breaks between characters."""
    if measure(text, font) <= room:
        return text
    low, high = 0, len(text)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if measure(text[:middle], font) <= room else (low, middle)
    return text[: low + 1].rpartition(" ")[0] or text[: max(1, low)] * must_fit


def wrapped(text: str, font: Font, room: float, measure: Measure) -> list[str]:
    lines, rest = [], " ".join(text.split())
    while rest:
        lines.append(longest(rest, font, room, measure))
        rest = rest[len(lines[-1]) :].lstrip()
    return lines
