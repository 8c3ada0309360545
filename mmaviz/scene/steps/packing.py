"""`cvt`: an f32 accumulator becomes narrow enough to be the next operand, and keeps its identity."""

from dataclasses import replace

import numpy as np

from mmaviz.errors import Error, quoted
from mmaviz.isa.packing import Pack
from mmaviz.isa.types import F32
from mmaviz.machine import formats
from mmaviz.machine.data import Data
from mmaviz.machine.trace import PackStep, Registers
from mmaviz.scene.runner import Runner, check_keys, into, run_step
from mmaviz.scene.schema import StepKeys, blame


@run_step.register
def _(form: Pack, keys: StepKeys, runner: Runner) -> Registers:
    check_keys(form, keys, ("from",), ("into",))
    with blame("from"):
        given = keys.source or 0
        sources = runner.registers.count(given)
        if not sources or sources % 4:
            raise Error(f"cvt takes registers in fours, but {quoted(given)} is {sources}.")
        source = runner.registers.read(given, 4 * sources, 32)
        if source.dtype is not F32:
            raise Error(f"cvt takes f32, but {quoted(given)} is {source.dtype}.")
    form, bits = replace(form, sources=sources), form.dtype.bits
    values, largest = formats.decode(source.patterns, F32), formats.largest(form.dtype) if form.saturates else np.inf
    patterns = formats.encode(values.clip(-largest, largest), form.dtype)
    patterns[np.isnan(values)] = (1 << bits - 1) - 1
    data = Data.of(patterns, source.elements, bits, runner.machine.grains)
    packed = Registers(into(keys, sources * bits // 32), data, form.dtype)
    runner.machine.trace.steps.append(PackStep(form=form, registers={"a": source, "d": packed}))
    return packed
