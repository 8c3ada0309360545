"""Instructions that change no data. The scheduler follows the branches."""

from collections.abc import Callable

from mmaviz.errors import Error
from mmaviz.ptx.batch import Batch
from mmaviz.ptx.checks.clocks import Agent, Clocks
from mmaviz.ptx.lanes import Lanes
from mmaviz.ptx.ops.base import Op, Site, constant, target, write
from mmaviz.ptx.registers import filled

_SINCE = {"createpolicy": 80, "applypriority": 80, "griddepcontrol": 90, "setmaxnreg": 90}
_PRINTF = "mmaviz goes past printf without printing."


def build(site: Site) -> Op:
    refusal = site.instruction.refusal or "The kernel executed trap." * site.has("trap")
    if refusal:

        def refuse(batch: Batch, lanes: Lanes) -> None:
            raise Error(refusal)

        return Op(refuse)
    site.needs(_SINCE.get(site.words[0], 70))
    if site.has("createpolicy"):  # its result is opaque, and only a hint to the cache
        policy = target(site.operands(1, 4)[0])
        return Op(lambda batch, lanes: write(batch, lanes, policy, filled(0, 64, lanes.count)))
    if site.has("printf"):
        return Op(lambda batch, lanes: batch.report("printf", lanes.threads, lambda _: _PRINTF, "note"))
    return _fence(site) if site.has("fence", "membar") else Op(nothing)


def _fence(site: Site) -> Op:
    site.allow(
        "sc acq_rel acquire release cta cluster gpu gl sys sync_restrict:: mbarrier_init "
        "proxy alias async async::generic tensormap::generic global shared::"
    )
    if not site.has("proxy"):
        acquires, releases = not site.has("release"), not site.has("acquire")
        return Op(lambda batch, lanes: batch.unit(Clocks).fence(lanes.warps, acquires, releases))
    if not site.has("async", "async::generic") or site.has("global"):  # only shared memory is checked
        return Op(nothing)
    site.needs(90)
    return Op(lambda batch, lanes: batch.unit(Clocks).fence_proxy(lanes.warps), "barrier")


def nothing(batch: Batch, lanes: Lanes) -> None:
    """Every access takes effect at once, so a hint or a delay has nothing to do."""


def group_op(site: Site, agent: Agent) -> Callable[[Batch, Lanes], None]:
    """A commit or a wait, which tells the race check what has finished."""
    site.needs(80 if agent is Agent.CP_ASYNC else 90)
    site.allow("async bulk commit_group wait_group wait_all read sync aligned")
    commits, waits = not site.has("wait_group"), not site.has("commit_group")
    pending = constant(site.operands(1)[0]) if site.has("wait_group") else 0
    if pending < 0:
        raise Error(f"{site.opcode} leaves 0 or more groups pending, not {pending}.")

    def run(batch: Batch, lanes: Lanes) -> None:
        if commits:
            batch.unit(Clocks).commit(agent, lanes.warps)
        if waits:
            batch.unit(Clocks).wait(agent, lanes.warps, pending)

    return run
