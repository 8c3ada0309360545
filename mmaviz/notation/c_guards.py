"""The conditions under which a lane reaches an access: of the `if`s and loops around it, and the jumps before it."""

from collections.abc import Collection, Iterable

from mmaviz.errors import Error
from mmaviz.notation import c_terms as terms
from mmaviz.notation.c_index import plain_names
from mmaviz.notation.c_syntax import Node
from mmaviz.notation.c_terms import Term
from mmaviz.notation.c_values import Values


def conditions(run: Values, test: Node, holds: bool) -> tuple[Term, ...]:
    """In parts, so that one that cannot be followed does not take the others along."""
    if test.kind == "binary" and test.text == ("&&" if holds else "||"):
        return tuple(each for part in test.parts for each in conditions(run, part, holds))
    if any(part.kind.startswith("assign") for part in test.walk()):
        return ()
    value = run.attempt(test)
    return ((value if holds else terms.unary("!", value)),) if isinstance(value, Term) else ()


def jump_in(arm: Node) -> str | None:
    """`break`, `continue` or `return`, if the arm is sure to end in one."""
    if arm.kind == "block":
        return next(filter(None, map(jump_in, arm.parts)), None)
    return arm.text if arm.kind == "jump" else "return" if arm.kind == "return" else None


def guard_formula(guards: Iterable[Term | Error], known: Collection[str]) -> str | None:
    """A condition on a name that is not `known`, such as a matrix's size, is taken to hold."""
    kept = []
    for guard in guards:
        if isinstance(guard, Error):
            raise guard
        names = plain_names(guard.text)
        if guard.number is None and names and all(name in known for name in names):
            kept.append(guard.text)
    parts = list(dict.fromkeys(kept))
    return " && ".join(f"({each})" for each in parts) if len(parts) > 1 else next(iter(parts), None)
