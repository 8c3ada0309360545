"""Decides whether the load from shared memory, the store to it or the read that fed the store went wrong."""

import numpy as np

from mmaviz.analysis.kernel.blame import Blame, Fault
from mmaviz.analysis.kernel.destinations import register_addresses
from mmaviz.analysis.kernel.load_blame import load_cause
from mmaviz.analysis.kernel.origins import Origin, Write, last_write, origin, shared_stores
from mmaviz.arrays import Array
from mmaviz.ptx.tags import SUM


def from_shared(fault: Fault, source: Origin) -> Blame:
    run, reader = fault.run, (source.step, source.thread)
    tags, writer = run.recording.shared_before(source.step)[1], _writer(fault, source)
    absent = fault.needs[fault.wrong & ~np.isin(fault.needs, tags)]
    if writer and len(absent):
        mistimed = None if fault.wrong_pitch() else _mistimed(fault, source, int(absent[0]))
        return mistimed or _loader(fault, writer)._replace(other=reader)
    if writer and (fault.is_starved or _is_doubled(fault, source, tags)):  # it was loaded in place of another
        return _loader(fault, writer)._replace(other=reader)
    if run.instruction(source.step).opcode.startswith("wmma") and (stride := _wrong_stride(fault, tags)):
        return Blame(*reader, *stride, writer and writer[:2])
    cause, is_better = load_cause(fault, source, tags)
    if writer and not is_better:
        mistake = "Swizzle mismatch" if cause and cause.kind == "swizzle" else "Wrong shared index"
        advice = f"this store must lay the tile out as the load at {run.line(source.step)} reads it"
        return Blame(*writer[:2], mistake, advice, reader)
    if cause:
        advice = cause.advice.removesuffix(".").replace(". Index: ", "; for this warp the index must be ")
        return Blame(*reader, cause.headline, advice[0].lower() + advice[1:], writer and writer[:2])
    where = run.program.shared_name(int(np.argmax(tags == fault.needs[fault.first])))
    mistake = "Wrong descriptor" if source.step == fault.multiply.step else "Wrong addresses"
    advice = "it is nowhere in shared memory" if len(absent) else f"the one that it needs is at {where}"
    return Blame(*reader, mistake, advice, writer and writer[:2])


def _is_doubled(fault: Fault, source: Origin, tags: Array) -> bool:
    """Whether the tile has the first wrong element more than once."""
    content, element = fault.run.tiles.content(source.stretch), fault.has[fault.first]
    return bool(0 <= element < SUM and np.count_nonzero(tags[content.start : content.end] == element) * 8 > fault.bits)


def _wrong_stride(fault: Fault, tags: Array) -> tuple[str, str] | None:
    used, needed = (
        max(int((tags == corner).argmax()) - int((tags == each[0, 0]).argmax()) for corner in (each[0, 1], each[1, 0]))
        for each in (fault.has, fault.needs)
    )
    if used != needed:
        return "Wrong stride", f"the leading dimension must be {needed * 8 // fault.bits:,}"
    return None


def _writer(fault: Fault, source: Origin) -> Write | None:
    """The last write of the address. Failing that, of the tile."""
    if exact := last_write(fault.run, source):
        return exact
    stores, content = shared_stores(fault.run, source.step), fault.run.tiles.content(source.stretch)
    own = [(index, each) for index, each in stores if np.isin(each.tags[:, 0], fault.needs[fault.needs >= 0]).any()]
    own = own or [(index, each) for index, each in stores if fault.run.tiles.content(each).name == content.name]
    return next(((index, int(each.threads[0]), each, int(each.addresses[0])) for index, each in own), None)


def _mistimed(fault: Fault, source: Origin, needed: int) -> Blame | None:
    """Where the element is in shared memory at some other time."""
    run = fault.run
    stores = [(index, each) for index in run.recording.shared_writes for each in run.steps[index].stretches]
    if not (first := next(((index, each) for index, each in stores if needed in each.tags), None)):
        return None
    (index, own), name = first, run.launch.arguments.matrices.name_of(needed)
    what = "is overwritten before it is read" if index < source.step else "is stored only after it is read"
    thread = int(own.threads[(own.tags == needed).any(axis=1).argmax()])
    return Blame(index, thread, "Wrong shared index or stage", f"{name} {what}", (source.step, source.thread))


def _loader(fault: Fault, writer: Write) -> Blame:
    """Blames the read of global memory that brought what the writer stored."""
    run, (step, thread, stretch, address) = fault.run, writer
    if moved := run.op(step).roles.get("a"):
        place = int((register_addresses(run, step, stretch)[thread] == address).argmax())
        size = max(1, stretch.raw.shape[1] // len(moved))
        if loaded := origin(run, step, moved[place // size % len(moved)], thread, place % size):
            step, thread = loaded.step, loaded.thread
    return fault.global_index(step, thread)
