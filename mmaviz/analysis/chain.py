"""Follows a chain that is not plainly right, and tells harmless permutations from mistakes."""

from collections.abc import Collection

import numpy as np
from msgspec.structs import replace

from mmaviz.analysis.causes import reordering
from mmaviz.analysis.findings import Finding
from mmaviz.analysis.meaning import delivered_roles, transposes_other_width
from mmaviz.analysis.operands import STORED_AS, Operand, no_transpose
from mmaviz.analysis.placement import Axes, Origins, Placed, consecutive, in_step, is_shifted
from mmaviz.analysis.stores import store_findings
from mmaviz.arrays import Array, distinct
from mmaviz.machine.data import Matrix
from mmaviz.machine.trace import MoveStep, MultiplyStep, Trace


def diagnose(trace: Trace, guessed: Collection[str]) -> list[Finding]:
    """Permuted rows are first trusted to be put back later. Where they are not, the fault is where they arose."""
    walk = _Walk(trace, guessed, trusting=True)
    if walk.trust_was_misplaced():
        walk = _Walk(trace, guessed, trusting=False)
    merged: dict[tuple[int, str], Finding] = {}
    for finding in walk.findings:
        # One load may feed several multiplies.
        by_load = isinstance(trace.steps[finding.step], MoveStep)
        first = merged.setdefault(key := (finding.step, finding.severity if by_load else finding.message), finding)
        if first is not finding:
            merged[key] = replace(first, wrong=first.wrong + finding.wrong, related=first.related + finding.related)
    return sorted(
        merged.values(), key=lambda finding: (finding.severity != "error", not finding.headline, finding.step)
    )


class _Walk:
    def __init__(self, trace: Trace, guessed: Collection[str], trusting: bool) -> None:
        self.trace, self.guessed, self.trusting = trace, guessed, trusting
        self.origins = Origins(trace)
        self.findings: list[Finding] = []
        self.trusted: set[Matrix] = set()
        self.orientations: dict[Matrix, dict[str, Axes]] = {}
        for at, step in enumerate(trace.steps):
            if isinstance(step, MultiplyStep):
                self._multiply(at, step)
        self.findings += store_findings(trace, self.origins, guessed)
        for at, step in enumerate(trace.steps):
            if isinstance(step, MoveStep) and transposes_other_width(step):
                headline, why = no_transpose(step)
                if not any(finding.kind == "trans-width" and finding.step == at for finding in self.findings):
                    self.findings.append(Finding(at, "trans-width", "note", f"{headline}.", why))

    def trust_was_misplaced(self) -> bool:
        steps = {
            at for each in self.findings if each.severity == "error" or each.kind == "reordered" for at in each.related
        }
        return bool(self.trusted) and any(self.trusted & self._read_by(at) for at in steps)

    def _read_by(self, index: int) -> set[Matrix]:
        step = self.trace.steps[index]
        reads = [each.elements for role, each in step.registers.items() if role != "d"]
        reads += [each.elements for role, each in step.stored.items() if role != "d"]
        return {matrix for elements in reads for matrix in self.origins.matrices_in(elements)}

    def _note(self, operand: Operand, kind: str, headline: str, detail: str) -> None:
        self.findings.append(Finding(operand.index, kind, "note", headline, detail, related=operand.steps))

    def _placed(self, operand: Operand) -> Placed | None:
        """None where nothing more can be said."""
        elements, role = operand.step.elements(operand.role), operand.role
        dtype = operand.step.dtype(role)
        matrices = self.origins.matrices_in(elements)
        if (elements < 0).any():
            alike = len(matrices) == len(elements) == 1 and self.origins.has_width(matrices[0], dtype.bits)
            self.findings.append(operand.unwritten(self.origins.place(elements[0]) if alike else None))
            return None
        # An element that is wider than the operand's fills several of its slots.
        slots = operand.held.elements if operand.held else elements[0]
        wide = [
            each for each in self.origins.matrices_in(slots[:, 1:][np.diff(slots) == 0]) if each.dtype.bits > dtype.bits
        ]
        if other := next(
            (each for each in matrices if each in wide or not self.origins.has_width(each, dtype.bits)), None
        ):
            detail = f"{other.name} is {other.dtype}, but operand {role.upper()} reads its bits as {dtype}."
            if other in self.origins.results:
                self.findings.append(
                    Finding(operand.index, "type", "error", "Not converted.", f"{detail} Add a cvt step.")
                )
            else:
                self._note(operand, "unchecked", "", f"{detail} Its layout is not checked.")
            return None
        placed = self.origins.place(elements[0], int(role != "b")) if len(elements) == 1 else None
        if placed is None and matrices:
            self._note(operand, "unchecked", "", f"The layout of operand {role.upper()} is not checked.")
        return placed

    def _multiply(self, index: int, step: MultiplyStep) -> None:
        form = step.mma
        operands = {role: Operand(self.trace, index, role, self.guessed) for role in delivered_roles(step)}
        placed = {role: each for role, operand in operands.items() if (each := self._placed(operand))}
        shapes = {"a": (form.m, form.stored_k), "b": (form.k, form.n)}
        axes = {
            role: Axes(np.arange(rows), np.arange(columns), source=self._dealt_source(step, role))
            for role, (rows, columns) in shapes.items()
        }
        sound = {role for role in "ab" if role not in operands}
        for role, each in placed.items():
            if found := each.axes():
                axes[role] = found
                sound.add(role)
            else:
                self.findings.append(operands[role].finding(each))
        if (form.sparse or form.scale) and (odd := [role for role in "ab" if not axes[role].in_order]):
            what = "metadata" if form.sparse else "scale factors"
            detail = f"{odd[0].upper()} is permuted; whether the {what} follow suit is not checked."
            self._note(operands[odd[0]], "unchecked", "", detail)
        elif len(step.elements("d")) == 1:
            self._judge(index, step, operands, placed, axes, sound)
        rows, columns = (
            lines - min(0, lines.min()) for lines in (axes["a"].rows, axes["b"].columns)
        )  # a copy's filler may lie before the matrix
        rows = rows if len(rows) == step.result.shape[0] else np.arange(step.result.shape[0])
        self.origins.results[step.result] = Axes(rows, columns, source=(axes["a"].source, axes["b"].source))

    def _dealt_source(self, step: MultiplyStep, role: str) -> object:
        return next(iter(self.origins.matrices_in(step.elements(role)[0, :1, :1])), None)

    def _judge(
        self, index: int, step: MultiplyStep, operands: dict[str, Operand], placed: dict[str, Placed],
        axes: dict[str, Axes], sound: set[str],
    ) -> None:  # fmt: skip
        """Operands made of whole lines: their k must pair up, and their rows and columns come out in order."""
        a, b = axes["a"], axes["b"]
        ks, outer = {"a": a.columns, "b": b.rows}, {"a": a.rows, "b": b.columns}
        permuted = [role for role in "ab" if not consecutive(outer[role])]
        undone = bool(permuted) and _undone_by_destination(step, a.rows, b.columns)
        trusted = bool(permuted) and self.trusting and self._is_used(index, step)
        wrong = [] if undone or trusted else permuted
        shuffled = [role for role in "ab" if not consecutive(ks[role])]
        if shuffled and {"a", "b"} <= sound:
            if in_step(ks["a"], ks["b"]) and len(distinct(ks["a"])) == len(ks["a"]):
                detail = "A and B permute k in the same way, so the same products are added."
                for role in shuffled:
                    self._note(operands[role], "harmless", "Harmless permutation.", detail)
            else:
                for role in [each for each in shuffled if each not in wrong]:
                    self.findings.append(self._unpaired(role, operands, placed, axes, undone))
        for role in wrong:
            self.findings.append(operands[role].finding(placed[role]))
            axes[role] = placed[role].window(axes[role].transposed)
        faulty = any(finding.severity == "error" and finding.concerns(index) for finding in self.findings)
        self.trusted |= {step.result} if trusted else set()
        if "c" in sound and not faulty:
            c = axes["c"]
            if not is_shifted(c.rows, c.columns, a.rows, b.columns):
                start = placed["c"].window(c.transposed)
                meant = Axes(start.rows[0] + _ranks(a.rows), start.columns[0] + _ranks(b.columns), c.transposed)
                if placed["c"].differs(meant).any():
                    self.findings.append(operands["c"].finding(placed["c"], meant))
                    return
        for role in [] if faulty or wrong else permuted:
            lines = "rows" if role == "a" else "columns"
            back = "D's destination registers put" if undone else "a later step puts"
            detail = f"The {lines} of {role.upper()} are permuted, and {back} them back."
            self._note(operands[role], "harmless", "Harmless permutation.", detail)
        self._orientation(step, operands, {role: axes[role] for role in sorted(sound) if role in operands})

    def _unpaired(
        self, role: str, operands: dict[str, Operand], placed: dict[str, Placed], axes: dict[str, Axes], undone: bool
    ) -> Finding:
        """An operand whose k is out of order. The other may be made to follow it instead."""
        own, other = axes[role], "b" if role == "a" else "a"
        window = placed[role].window(own.transposed)
        if not undone:
            return operands[role].finding(placed[role])
        k = own.columns if role == "a" else own.rows
        finding = operands[role].finding(
            placed[role], _with_k(own, role, window.columns if role == "a" else window.rows)
        )
        detail = f"The {'row' if role == 'a' else 'column'} swaps cancel, but {role.upper()}'s k is out of order"
        remedies = finding.remedies
        if other in placed and (held := operands[other].held):
            start = (axes[other].rows if other == "b" else axes[other].columns).min()
            if order := operands[other].order_for(placed[other], _with_k(axes[other], other, start + _ranks(k))):
                remedies = (reordering(operands[other].index, other, held, order), *remedies)
                detail += f", so the product is wrong unless {other.upper()}'s registers swap too"
        return replace(
            finding, kind="k-order", headline="A and B disagree on k.", detail=f"{detail}.", remedies=remedies
        )

    def _orientation(self, step: MultiplyStep, operands: dict[str, Operand], axes: dict[str, Axes]) -> None:
        """A tile may be stored transposed, but one sum cannot take it both ways."""
        self.orientations[step.result] = axes
        earlier = [self.orientations.get(each, {}) for each in self.origins.matrices_in(step.elements("c"))]
        for role, own in axes.items():
            operand, name = operands[role], getattr(own.source, "name", "the result")
            if any(role in each and each[role].source is own.source and each[role].transposed != own.transposed
                   for each in earlier if role != "c"):  # fmt: skip
                detail = f"One sum takes {name} both as it is stored and transposed."
                self.findings.append(
                    Finding(operand.index, "trans", "error", "Inconsistent transpose.", detail, related=operand.steps)
                )
            elif own.transposed:
                self._note(
                    operand, "transposed", "", f"Right for {role.upper()} if {name} is stored {STORED_AS[role]}."
                )

    def _is_used(self, index: int, step: MultiplyStep) -> bool:
        return any(
            step.result in self._read_by(at)
            for at, later in enumerate(self.trace.steps)
            if at > index and isinstance(later, MultiplyStep | MoveStep)
        )


def _ranks(lines: Array) -> Array:
    return np.asarray(lines - lines.min())


def _with_k(axes: Axes, role: str, k: Array) -> Axes:
    return replace(axes, columns=k) if role == "a" else replace(axes, rows=k)


def _undone_by_destination(step: MultiplyStep, rows: Array, columns: Array) -> bool:
    """Whether D's registers, taken in the order of their names, hold the product in order."""
    if (held := step.registers.get("d")) is None:
        return False
    fragment = step.operands["d"].fragment
    order = sorted(range(len(held.names)), key=lambda at: (len(held.names[at]), held.names[at]))
    coords = fragment.coords.reshape(fragment.threads, len(order), -1, 2)
    moved = coords[:, order]
    return is_shifted(rows[moved[..., 0]], columns[moved[..., 1]], coords[..., 0], coords[..., 1])
