"""Every instruction that mmaviz knows. `OPCODES` is the only list of the families."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from itertools import chain

from mmaviz.isa import mma, moves
from mmaviz.isa.form import Form


def _later(module: str, function: str = "forms") -> Callable[[], Iterable[Form]]:
    """A family's module loads only when one of its opcodes is asked for, which keeps start-up short."""
    return lambda: getattr(import_module(f"mmaviz.isa.{module}"), function)()


OPCODES: dict[str, Callable[[], Iterable[Form]]] = {
    "mma": lambda: chain(mma.forms(), mma.sparse_forms()),
    "wgmma": _later("wgmma"),
    "ldmatrix": partial(moves.matrix_forms, store=False),
    "stmatrix": partial(moves.matrix_forms, store=True),
    "movmatrix": moves.transpose_forms,
    "ld": partial(moves.lane_forms, store=False),
    "st": partial(moves.lane_forms, store=True),
    "tcgen05": _later("tcgen05"),
    "wmma": _later("wmma"),
    "cp": _later("copies"),
}
_RARE = {"mma": _later("blackwell")}
"""Further forms, which a spelling is held against only if it fits none of its opcode's others."""


@cache
def load_family(prefix: str, kind: type[Form]) -> None:
    """Import what a higher layer has for this class of form: `prefix` and the name of its module, or a base's."""
    for each in kind.__mro__:
        if issubclass(each, Form) and find_spec(name := prefix + each.__module__.rpartition(".")[2]):
            import_module(name)


@cache
def common_forms_of(opcode: str) -> tuple[Form, ...]:
    return tuple(OPCODES[opcode]())


@cache
def forms_of(opcode: str) -> tuple[Form, ...]:
    return common_forms_of(opcode) + (tuple(_RARE[opcode]()) if opcode in _RARE else ())


def catalogue(arch: int | None = None) -> list[Form]:
    return [form for opcode in OPCODES for form in forms_of(opcode) if arch is None or arch in form.targets]


def search(text: str, arch: int | None = None) -> list[Form]:
    """The forms whose name or summary holds every word of the text."""
    found = _descriptions()
    for word in dict.fromkeys(text.lower().replace(".", " ").split()):
        found = [entry for entry in found if word in entry[1]]
    return [form for form, _ in found if arch is None or arch in form.targets]


@cache
def _descriptions() -> list[tuple[Form, str]]:
    return [
        (form, f"{form.unique_name} {form.short_name} {form.family} {form.summary}".lower()) for form in catalogue()
    ]
