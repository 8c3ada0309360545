"""Checks by identity, not by value, that each multiply gets the elements that it needs."""

from collections.abc import Collection

import numpy as np

from mmaviz.analysis.findings import Finding
from mmaviz.arrays import Array
from mmaviz.isa.moves import MatrixMove
from mmaviz.machine.data import Matrices
from mmaviz.machine.trace import MoveStep, MultiplyStep, Step, Trace
lazy from mmaviz.analysis.chain import diagnose


def check(trace: Trace, guessed: Collection[str] = ()) -> list[Finding]:
    """Errors first. The layouts of the `guessed` tiles were worked out from addresses, so they prove less."""
    if all(_plainly_right(step, trace.matrices) for step in trace.steps):
        return []
    return diagnose(trace, guessed)


def delivered_roles(step: MultiplyStep) -> list[str]:
    """The operands that came through memory or another step, and so can be wrong."""
    held = {role for role, each in step.registers.items() if each.dealt or each.constant}
    unused = {"c"} if not step.immediates.get("scale_d", 1) else set()
    return [role for role in "abc" if role not in held | unused and not (role == "a" and step.logical)]


def transposes_other_width(step: Step) -> bool:
    return (
        isinstance(step, MoveStep)
        and isinstance(step.form, MatrixMove)
        and step.form.trans
        and step.form.dtype.bits != step.tile.dtype.bits
    )


def _plainly_right(step: Step, matrices: Matrices) -> bool:
    if isinstance(step, MultiplyStep):
        return all(
            _is_window(elements, step.dtype(role).bits, matrices)
            for role in delivered_roles(step)
            for elements in step.elements(role)
        )
    if isinstance(step, MoveStep):
        return not transposes_other_width(step) and (not step.access.form.store or step.held.dealt)
    return True


def _is_window(elements: Array, bits: int, matrices: Matrices) -> bool:
    if elements[0, 0] < 0:
        return False
    (matrix, row, column), (rows, columns) = matrices.locate(elements[0, 0]), elements.shape
    return (
        matrix.dtype.bits == bits
        and row + rows <= matrix.shape[0]
        and column + columns <= matrix.shape[1]
        and np.array_equal(elements - elements[0, 0], np.arange(rows)[:, None] * matrix.shape[1] + np.arange(columns))
    )
