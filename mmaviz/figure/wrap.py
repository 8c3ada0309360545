"""Breaks a text into lines."""

from mmaviz.figure.shapes import Font, Measure, Shape, Text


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


class Flow:
    """Sets paragraphs one under the other, wrapped at the right margin."""

    def __init__(self, measure: Measure, left: float, right: float, y: float) -> None:
        self.measure, self.left, self.right, self.y = measure, left, right, y
        self.shapes: list[Shape] = []

    def paragraph(self, *runs: tuple[str, Font, int]) -> None:
        leading = max(font.size for _, font, _ in runs) * 1.45
        x = self.left
        for text, font, color in runs:
            rest = " ".join(text.split())
            while rest:
                line = longest(rest, font, self.right - x, self.measure, must_fit=x == self.left)
                if line:
                    self.shapes.append(Text(x, self.y + leading * 0.8, line, font, color, follows=x > self.left))
                rest = rest[len(line) :].lstrip()
                x, self.y = (self.left, self.y + leading) if rest else (x + self.measure(line, font) + 10, self.y)
        self.y += leading
