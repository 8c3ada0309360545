"""The layout check of a finished run."""

from typing import NamedTuple

from mmaviz.analysis.kernel.product import Product, final_tags, inferred
from mmaviz.ptx.run import Outcome, Progress
from mmaviz.ptx.tags import UNSET, is_sum
lazy from mmaviz.analysis.kernel.block_run import BlockRun
lazy from mmaviz.analysis.kernel.layout_check import explain


class Checked(NamedTuple):
    product: Product | None = None
    is_right: bool = False
    shown: "BlockRun | None" = None  # noqa: UP037, since the class would import it
    """The block that has the finding."""

    @property
    def summary(self) -> str:
        if not self.product or not self.is_right:
            return ""
        stored = " that the launch stores" * self.product.is_inferred
        return f"{self.product}: every element{stored} gets its products, once each."


def check_layout(outcome: Outcome, meant: Product | None, progress: Progress | None = None) -> Checked:
    """With no product given, the likely one is checked, as far as the launch has stored it."""
    if not outcome.is_finished or not (meant := meant or inferred(outcome)):
        return Checked()
    tags = final_tags(outcome, meant.region)
    wrong = (tags[:, 0] != meant.tags) | (tags[:, -1] != meant.tags)
    if meant.is_inferred:
        wrong &= is_sum(tags[:, 0]) | (tags[:, 0] > UNSET)
    if not wrong.any():
        return Checked(meant, True)
    return Checked(
        meant,
        False,
        explain(outcome, meant, wrong, lambda block: BlockRun(outcome, outcome.record(block, progress), meant)),
    )
