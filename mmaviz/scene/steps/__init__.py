"""One module for each kind of step, named as the module of `isa` that defines its form. It registers how the step
runs, and the chain that a lone instruction stands for.
"""

from mmaviz.isa.catalogue import load_family
from mmaviz.isa.form import Form


def load_runners(form: Form) -> None:
    load_family(f"{__name__}.", type(form))
