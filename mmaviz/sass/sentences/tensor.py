"""Matrix moves and multiplies."""

from typing import cast

from mmaviz.isa.mma import Mma
from mmaviz.isa.moves import MatrixMove
from mmaviz.layout.fragment import WARP
from mmaviz.sass import matrices
from mmaviz.sass.phrases import address, total, value
from mmaviz.sass.sentences.line import Line, Sentences


def _held(line: Line) -> dict[str, str]:
    return {role: value(each) for role, each in matrices.operands_by_role(line.instruction).items()}


def _matrix_move(line: Line) -> str:
    form, held = matrices.matrix_form(line.instruction), _held(line)
    if not isinstance(form, MatrixMove):
        return f"transposes the 8×8 matrix in {held['a']} into {held['d']}"
    what = "1 matrix" if form.matrices == 1 else f"{form.matrices} matrices"
    move = f"stores {what} from {held['a']} to" if form.store else f"loads {what} into {held['d']} from"
    return (
        f"{move} shared memory{', transposed' * form.trans}; lanes 0–{form.suppliers - 1} "
        f"each give a row's address in {address(line.operands.sources[0])}"
    )


def _multiply(line: Line) -> str:
    form, held = cast(Mma, matrices.matrix_form(line.instruction)), _held(line)
    a, b = (held.get(role, f"shared memory's {role.upper()}") for role in "ab")
    product = f"popcount({a} {'&' if form.bit_op == 'and' else '^'} {b})" if form.bit_op else f"{a} × {b}"
    result = total([product, held["c"] if matrices.accumulates(line.instruction) else "0"])
    result += "".join(f" (added only if {each})" for each in line.sources if each.lstrip("!").startswith("UP"))
    if (step := matrices.step_number(line.instruction)) is not None:
        steps = matrices.step_count(form)
        return (
            f"sets {held['d']} to its part of {result}, as step {step} of the {steps} that make four 8×8×4 products: "
            f"{matrices.work(form, steps)} of {matrices.work(form)}"
        )
    verb = "has the warpgroup start to set" if form.threads > WARP else "sets"
    return f"{verb} {held['d']} to {result}: {form.summary}, {matrices.work(form)}"


SENTENCES: Sentences = {
    " ".join(matrices.MOVES): _matrix_move,
    " ".join(matrices.MULTIPLIES): _multiply,
}
