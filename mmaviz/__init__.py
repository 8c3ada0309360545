"""See where every element of a tensor-core instruction is, how it got there, and what that cost."""

from mmaviz.errors import Error
from mmaviz.version import __version__ as __version__
lazy from mmaviz.api.conversions import convert
lazy from mmaviz.api.instructions import Instruction, bank_access, instruction
lazy from mmaviz.api.kernels import KernelResult, TensorMap, run_kernel
lazy from mmaviz.api.keys import Callout, Shot, Step, Tile, View
lazy from mmaviz.api.layouts import Ambiguous, Layout, read_layout
lazy from mmaviz.api.listings import Listing, read_sass
lazy from mmaviz.api.scenes import Scene, load_scene

__all__ = [
    "Ambiguous",
    "Callout",
    "Error",
    "Instruction",
    "KernelResult",
    "Layout",
    "Listing",
    "Scene",
    "Shot",
    "Step",
    "TensorMap",
    "Tile",
    "View",
    "bank_access",
    "convert",
    "instruction",
    "load_scene",
    "read_layout",
    "read_sass",
    "run_kernel",
]
