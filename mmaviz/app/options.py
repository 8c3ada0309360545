"""The controls that each kind of step offers, as data: what each shows, and the document that a change gives."""

import re
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from mmaviz.errors import Error, quoted
from mmaviz.layout.fragment import WARP
from mmaviz.machine.trace import CopyStep, MultiplyStep, Step
from mmaviz.scene.build import Run
from mmaviz.scene.edits import with_step, with_tile
from mmaviz.scene.schema import Document, StepKeys, TileKeys
from mmaviz.scene.tiles import CANONICAL

_SWIZZLES = {"128": "128B", "64": "64B", "32": "32B", "0": "none"}


class Option(Struct, frozen=True):
    name: str
    value: str
    change: Callable[[str], Document]
    choices: dict[str, str] | None = None
    """Value to text. With none, the control is a field."""
    hint: str = ""
    width: int = 70


def options_of(document: Document, run: Run, at: int) -> list[Option]:
    step, maker = run.trace.steps[at], _Maker(document, run, at)
    if isinstance(step, MultiplyStep):
        return maker.of_multiply(step)
    return maker.of_copy(step) if isinstance(step, CopyStep) else []


def _whole_numbers(text: str, needed: int) -> tuple[int, ...]:
    parts = re.split(r"[\s,×]+|(?<=[1-9])x|(?<=\d0)x", text.strip(" []()"))
    try:
        numbers = tuple(int(part, 0) for part in parts)
    except ValueError:
        numbers = ()
    if len(numbers) != needed or any(abs(number) > 1 << 20 for number in numbers):
        raise Error(
            f"{quoted(text)} is not {'a whole number' if needed == 1 else 'two whole numbers, such as 16, 64'}."
        )
    return numbers


class _Maker:
    def __init__(self, document: Document, run: Run, at: int) -> None:
        self.document, self.run, self.at = document, run, at
        self.keys: StepKeys = run.expanded.steps[at]

    def step(self, **changes: object) -> Document:
        document = with_step(self.document, self.run, self.at)
        steps = list(document.steps)
        steps[self.at] = replace(steps[self.at], **changes)
        return replace(document, steps=tuple(steps))

    def number(self, name: str, key: str, value: int, choices: dict[int, str]) -> Option:
        return Option(
            name, str(value), lambda text: self.step(**{key: int(text)}), {str(k): v for k, v in choices.items()}
        )

    def pair(self, name: str, key: str, hint: str) -> Option:
        value = ", ".join(map(str, getattr(self.keys, key) or (0, 0)))
        return Option(name, value, lambda text: self.step(**{key: _whole_numbers(text, 2)}), hint=hint)

    def formula(self, name: str, key: str, hint: str, width: int) -> Option:
        value = getattr(self.keys, key)
        shown = "" if value is None else hex(value) if isinstance(value, int) and value > 0xFFFF else str(value)
        return Option(name, shown, lambda text: self.step(**{key: text.strip() or None}), hint=hint, width=width)

    def base(self, tile: str) -> Option:
        def change(text: str) -> Document:
            return with_tile(self.step(), tile, base=abs(_whole_numbers(text, 1)[0]))

        return Option(f"{tile} at byte", str(self.run.trace.tiles[tile].base), change, width=64)

    def of_multiply(self, step: MultiplyStep) -> list[Option]:
        form, options = step.mma, self.of_descriptors(step) if step.threads > WARP else []
        for key, allowed in form.immediates.items():
            if len(allowed) > 1 and key not in ("scale_d", "scale_a", "scale_b", "transpose_a", "transpose_b"):
                options.append(
                    self.number(key.replace("_", " "), key, step.immediates[key], {each: str(each) for each in allowed})
                )
        if "metadata" in step.registers and step.threads == WARP:
            options.append(self.formula("metadata", "metadata", "from A's zeros, or 0x44444444", 270))
        return options

    def of_descriptors(self, step: MultiplyStep) -> list[Option]:
        form, options = step.mma, []
        if form.operands and self.keys.a in self.run.expanded.tiles:
            places = {"registers": "registers", "shared": "shared"}
            where = "shared" if "a" in step.stored else "registers"
            options.append(
                Option("A in", where, lambda text: self.step(a_in=text, a_descriptor=None, transpose_a=None), places)
            )
        steps = []
        for role in (role for role in "ab" if role in step.stored):
            stored = step.stored[role]
            if stored.tile and stored.descriptor:
                steps.append(stored.tile.layout.shape[role == "a"] // (form.stored_k if role == "a" else form.k))
                options.append(self.layout(step, role))
        options.append(
            Option("B descriptor", str(step.stored["b"].descriptor), self.pasted, hint="paste 0x…", width=166)
        )
        options.append(self.base(str(self.keys.b)))
        options.append(
            self.number("k step", "k", self.keys.k or 0, {k: str(k) for k in range(max(1, min(steps, default=1)))})
        )
        return [*options, self.equation(step)]

    def layout(self, step: MultiplyStep, role: str) -> Option:
        stored, name = step.stored[role], str(getattr(self.keys, role))
        majors = ("K", "MN") if f"transpose_{role}" in step.mma.immediates else ("K",)
        choices = {f"{major}-major {text}": f"{major}-major {text}" for major in majors for text in _SWIZZLES.values()}
        choices |= {"row-major": "row-major", "column-major": "column-major"}
        swizzle = _SWIZZLES[str(stored.descriptor.swizzle if stored.descriptor else 0)]

        def change(text: str) -> Document:
            cleared = self.step(**{f"{role}_descriptor": None, f"transpose_{role}": None})
            own = cleared.tiles[name]
            sized = own.layout is None or CANONICAL.fullmatch(own.layout) or stored.tile is None
            return with_tile(
                cleared,
                name,
                layout=text,
                shape=own.shape if sized or stored.tile is None else stored.tile.layout.shape,
            )

        return Option(role.upper(), f"{'MN' if stored.mn_major else 'K'}-major {swizzle}", change, choices)

    def pasted(self, text: str) -> Document:
        """The tile is then whatever the descriptor reads."""
        mn_major = self.run.trace.steps[self.at].immediates.get("transpose_b")
        document = self.step(b_descriptor=text.strip() or None, k=None, transpose_b=mn_major or None)
        return (
            with_tile(document, str(self.keys.b), layout=None, shape=None, base=None)
            if len(document.steps) == 1
            else document
        )

    def equation(self, step: MultiplyStep) -> Option:
        signs = ("A × B", "−A × B", "A × −B") if "scale_a" in step.immediates else ("A × B",)
        choices = {f"{sign}{plus}": f"{sign}{plus}" for plus in ("", " + C") for sign in signs}
        given = step.immediates

        def change(text: str) -> Document:
            adds, zero = "C" in text, self.keys.c in (None, 0)
            scales = {key: -1 if sign in text else None for key, sign in (("scale_a", "−A"), ("scale_b", "−B"))}
            document = self.step(c="C" if adds and zero else self.keys.c, scale_d=None if adds or zero else 0, **scales)
            return replace(document, tiles={"C": TileKeys(), **document.tiles}) if adds and zero else document

        now = (
            f"{'−' * (given.get('scale_a', 1) < 0)}A × "
            f"{'−' * (given.get('scale_b', 1) < 0)}B{' + C' * given['scale_d']}"
        )
        return Option("D =", now, change, choices | {now: now})

    def of_copy(self, step: Step) -> list[Option]:
        keys = self.keys
        if keys.global_index is not None:
            unit = next((key for key in ("index", "address") if getattr(keys, key) is not None), None)
            return [
                self.formula("global index", "global_index", "C in lane", 300),
                *([self.formula(f"shared {unit}", unit, "C in lane", 300)] if unit else []),
                self.formula("bytes read", "size", "all", 150),
            ]
        if keys.box is None:
            return [self.pair("at", "at", "lane, column" if "tcgen05" in step.form.family else "row, column")]
        options = [self.pair("box", "box", "rows, columns"), self.pair("at", "at", "row, column")]
        options += [
            self.number("swizzle", "swizzle", keys.swizzle or 0, {int(k): v for k, v in _SWIZZLES.items()}),
            self.base(keys.tile or ""),
        ]
        if step.stored["a"].space == "global":
            options.append(
                Option(
                    "outside", keys.fill or "zero", lambda text: self.step(fill=text), {"zero": "zero", "nan": "NaN"}
                )
            )
        return options
