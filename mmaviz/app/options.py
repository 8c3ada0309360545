"""The controls that each kind of step offers, as data: what each shows, and the document that a change gives."""

import re
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from mmaviz.errors import Error, quoted
from mmaviz.layout.fragment import WARP
from mmaviz.machine.trace import CopyStep, MultiplyStep, Step
from mmaviz.scene.blocks import read_sizes
from mmaviz.scene.build import Run
from mmaviz.scene.edits import with_step, with_tile
from mmaviz.scene.schema import BlockKeys, Document, StepKeys, TileKeys, View
from mmaviz.scene.tiles import CANONICAL

_SWIZZLES = {"128": "128B", "64": "64B", "32": "32B", "0": "none"}
_BLOCK, _WARPS = "128x128x32", "2x4"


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
        return with_step(self.document, self.run, self.at, **changes)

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

    def registers(self, key: str) -> Option:
        def change(text: str) -> Document:
            names = tuple(re.findall(r"\w+(?:\s*\[[^\]]*\])?", text))
            return self.step(**{key: names if len(names) > 1 else text.strip()})

        given = getattr(self.keys, key)
        shown = ", ".join(map(str, given)) if isinstance(given, tuple) else "d" if given is None else str(given)
        title = "D into" if key == "into" else f"{key.upper()} from"
        return Option(title, shown, change, hint="r, or r[1], r[0]", width=200 if key == "into" else 250)

    def of_multiply(self, step: MultiplyStep) -> list[Option]:
        if step.mma.atom.can_be_tiled:
            held = () if self.keys.warps else ("a", "b", "into")
            return [*map(self.registers, held), *self.of_block(step)]
        form, options = step.mma, self.of_descriptors(step) if step.threads > WARP else []
        for key, allowed in form.immediates.items():
            if len(allowed) > 1 and key not in ("scale_d", "scale_a", "scale_b", "transpose_a", "transpose_b"):
                options.append(
                    self.number(key.replace("_", " "), key, step.immediates[key], {each: str(each) for each in allowed})
                )
        if "metadata" in step.registers and step.threads == WARP:
            options.append(self.formula("metadata", "metadata", "from A's zeros, or 0x44444444", 270))
        return options

    def of_block(self, step: MultiplyStep) -> list[Option]:
        """A change gives the instruction alone, as a block or, with the block cleared, as one atom."""
        atom, old, warps = step.mma.atom, self.document, self.keys.warps
        shape = (
            (step.mma.m, step.mma.n, self.run.trace.matrices.locate(step.elements("a").flat[0])[0].shape[1])
            if warps
            else None
        )

        def with_block(block: BlockKeys | None) -> Document:
            if old.instruction:
                return replace(old, block=block, view=replace(old.view, step=1))
            if block is None and not warps:
                return old
            view = View(color=old.view.color, label=old.view.label)
            return Document(
                format=old.format, instruction=atom.short_name, arch=old.arch, block=block, view=view, shots=old.shots
            )

        def change_shape(text: str) -> Document:
            if not text.strip():
                return with_block(None)
            m, n, k = read_sizes(text, _BLOCK)
            fit = warps and m % (warps[0] * atom.m) == n % (warps[1] * atom.n) == 0
            return with_block(BlockKeys(shape=(m, n, k), warps=warps if fit else None))

        def change_warps(text: str) -> Document:
            if not text.strip():
                return with_block(shape and BlockKeys(shape=shape))
            down, across = read_sizes(text, _WARPS)
            return with_block(BlockKeys(shape=shape or (down * atom.m, across * atom.n, atom.k), warps=(down, across)))

        return [
            Option("block", "x".join(map(str, shape or ())), change_shape, hint=f"e.g. {_BLOCK}", width=140),
            Option("warps", "x".join(map(str, warps or ())), change_warps, hint=f"e.g. {_WARPS}", width=84),
        ]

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
        shape = stored.tile.layout.shape if stored.tile else stored.slots.shape
        line_bytes = {major: shape[(role == "a") == (major == "K")] * stored.dtype.bits // 8 for major in majors}
        # A K-major descriptor cannot step to a second swizzle atom within one instruction.
        k_bytes = stored.slots.shape[role == "a"] * stored.dtype.bits // 8
        layouts = [
            f"{major}-major {text}"
            for major in majors
            for width, text in _SWIZZLES.items()
            if width == "0" or (line_bytes[major] % int(width) == 0 and (major == "MN" or int(width) >= k_bytes))
        ]
        swizzle = _SWIZZLES[str(stored.descriptor.swizzle if stored.descriptor else 0)]
        now = f"{'MN' if stored.mn_major else 'K'}-major {swizzle}"
        choices = {each: each for each in (*layouts, now, *("row-major", "column-major") * (not step.mma.sparse))}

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

        return Option(role.upper(), now, change, choices)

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

    def swizzle(self, box: tuple[int, int], bits: int) -> Option:
        def change(text: str) -> Document:
            """A row of the box cannot be longer than the swizzle is wide."""
            return self.step(swizzle=int(text), box=(box[0], min(box[1], int(text) * 8 // bits or box[1])))

        return Option("swizzle", str(self.keys.swizzle or 0), change, _SWIZZLES)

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
            self.swizzle(keys.box, step.dtype("a").bits),
            self.base(keys.tile or ""),
        ]
        if step.stored["a"].space == "global":
            options.append(
                Option(
                    "outside", keys.fill or "zero", lambda text: self.step(fill=text), {"zero": "zero", "nan": "NaN"}
                )
            )
        return options
