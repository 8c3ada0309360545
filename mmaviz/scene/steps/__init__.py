"""One module for each kind of step. It registers how the step runs, and the chain that a lone instruction
stands for.
"""

from importlib import import_module

from mmaviz.isa.form import Form

# By the module of `isa` that defines the form, so that a rare family costs nothing at start-up.
_RUNNERS = {
    "copies": ("copies",),
    "packing": ("packing",),
    "wmma": ("wmma", "multiply"),
    "tensor_memory": ("tensor_memory",),
    "tcgen05": ("tensor_memory", "multiply"),
}


def load_runners(form: Form) -> None:
    for name in _RUNNERS.get(type(form).__module__.rpartition(".")[2], ("moves", "multiply")):
        import_module(f"{__name__}.{name}")
