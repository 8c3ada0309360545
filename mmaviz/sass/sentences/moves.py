"""Loads, stores, copies and shuffles."""

from mmaviz.sass.phrases import address, value
from mmaviz.sass.sentences.line import Line, Sentences
from mmaviz.words import count

_SIZES = ("U8", "S8", "U16", "S16", "64", "128", "256")
_SPACES = {"G": "global memory", "S": "shared memory", "L": "local memory", "": "generic memory"}


def _bytes(line: Line) -> str:
    bits = next((each.lstrip("US") for each in line.modifiers if each in _SIZES), "32")
    return count(int(bits) // 8, "byte")


def _load(line: Line) -> str:
    source = line.operands.sources[0]
    if "[" not in source.text:
        raise ValueError
    if "LDC" in line.name:
        return f"loads {_bytes(line)} of constant memory, {source.text}, into {line.target}"
    how = ", through the read-only cache" * line.has("CONSTANT") + ", extending the sign" * line.has("S8", "S16")
    return f"loads {_bytes(line)} a lane from {_SPACES[line.name[2:]]} at {address(source)} into {line.target}{how}"


def _store(line: Line) -> str:
    place, source = line.operands.sources
    what = f"{_bytes(line)} a lane from {value(source)}" if source.registers else f"{_bytes(line)} of zeros a lane"
    return f"stores {what} to {_SPACES[line.name[2:]]} at {address(place)}"


def _async_copy(line: Line) -> str:
    target, source = map(address, line.operands.sources[:2])
    zeros = "".join(f", or of zeros unless {each}" for each in line.sources[2:3])
    return (
        f"starts a copy of {_bytes(line)} a lane from global memory at {source}{zeros} to shared memory at {target}, "
        f"skipping the registers{' and the L1 cache' * line.has('BYPASS')}"
    )


def _shuffle(line: Line) -> str:
    source, lane, _ = line.sources
    which = {"IDX": "lane {}", "UP": "the lane {} below", "DOWN": "the lane {} above", "BFLY": "lane ^ {}"}
    return f"sets {line.results[-1]} to the {source} of {which[line.modifiers[0]].format(lane)}"


SENTENCES: Sentences = {
    "LD LDG LDS LDL LDC LDCU": _load,
    "ST STG STS STL": _store,
    "LDGSTS": _async_copy,
    "SHFL": _shuffle,
}
