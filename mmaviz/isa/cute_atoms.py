"""The PTX that a CuTe atom issues, read from its name and template arguments."""

import re
from collections.abc import Callable, Iterator

from mmaviz.errors import Error, quoted
from mmaviz.isa.types import ALIASES

_ATOM = re.compile(r"\b((?:sm\d+|g?mma)_\w+)\s*(?:<([^;]*))?")
_NAMED_TYPE = re.compile(r"g?c64|e\dm\d|[bt]?f(?:16|32|64)|s32|[su][148]")


def mentions(code: str) -> Iterator[tuple[str, dict[str, object]]]:
    text = re.sub(r"\bmma_(atom|traits)\b", "", code.lower())
    for name, arguments in _ATOM.findall(text):
        for pattern, translate in _TRANSLATORS:
            if match := re.search(pattern, name):
                yield ".".join(filter(None, translate(match, arguments))), _hints(name, arguments)
                break


def _hints(name: str, arguments: str) -> dict[str, object]:
    source = re.search(r"_([srt])s(?:_|$)", name)
    if not source:
        return {}
    majors = re.findall(r"major::(k|mn)\b", arguments)
    transposes = {f"transpose_{role}": int(major == "mn") for role, major in zip("ab", majors, strict=False)}
    return {"a_in": {"s": "shared", "r": "registers", "t": "tensor"}[source[1]], **transposes}


def _argument_types(arguments: str) -> list[str]:
    words = (re.sub(r"^float_(u?e\dm\d)\w*", r"\1", ALIASES.get(word, word)) for word in re.findall(r"\w+", arguments))
    return [word for word in words if _NAMED_TYPE.fullmatch(word.removeprefix("u")) or _NAMED_TYPE.fullmatch(word)]


def _multiply(match: re.Match[str], _: str) -> list[str]:
    name, (m, n, k, named, suffix) = match.string, match.groups()
    if "c64" in named:
        raise Error(f"{quoted(name.upper())} is several real multiplies: give mma.m{m}n{n}k{k}.f64.")
    types = [word.replace("u1", "b1") for word in _NAMED_TYPE.findall(named)]
    if "".join(types) != named.replace("u1", "b1"):
        types = [named]
    words = [f"m{m}n{n}k{k}", *types, "satfinite" * ("saturate" in suffix)]
    words += [f"{operation}.popc" for operation in re.findall(r"(and|xor)popc", suffix)]
    if m == "64":
        return ["wgmma", "sp" * (name.startswith("gmma") or "sparse" in name), *words]
    letters = "".join(re.findall(r"_([tn]{2})(?:_|$)", suffix))
    return ["mma", *words, *("row" if letter == "t" else "col" for letter in letters)]


def _narrow_multiply(match: re.Match[str], arguments: str) -> list[str]:
    sparse, k, scaled = match.groups()
    types = _argument_types(arguments)
    types = [types[2], *types[:3], *types[3 : 3 + bool(scaled)]] if len(types) > 2 else []
    words = ["mma", "sp::ordered_metadata" * bool(sparse), f"m16n8k{k}", *types]
    if not scaled:
        return [*words, "kind::f8f6f4"]
    if int(k) == (64 if sparse else 32):
        return [*words, "kind::mxf8f6f4.block_scale"]
    block = re.search(r",\s*([1-9]\d?)\s*>", arguments)
    return [*words, "kind::mxf4nvf4.block_scale", f"scale_vec::{int(k) // int(block[1])}X" if block else ""]


def _matrix_move(match: re.Match[str], _: str) -> list[str]:
    bits, count, direction, major = match.groups()
    registers = int(bits) * int(count) // 32
    if direction == "mov":
        return ["movmatrix"]
    shape, matrices = "m8n8", registers
    if bits == "8":
        shape, matrices = ("m16n16", registers // 2) if direction == "lds" else ("m16n8", registers)
    return [f"{direction[:2]}matrix", shape, f"x{matrices}", "trans" * (major == "t"), "b8" if bits == "8" else "b16"]


def _widening_load(match: re.Match[str], _: str) -> list[str]:
    return ["ldmatrix.m8n16", match[2], "b8x16", "b4x16_p64" if match[1] == "4" else "b6x16_p32"]


def _async_copy(match: re.Match[str], arguments: str) -> list[str]:
    """The first argument is the type that a lane copies."""
    first = re.split(r"[,>]", arguments.replace("cute::", ""))[0].strip()
    bits = re.fullmatch(r"u?int(?:_bit_t<\s*|)(32|64|128)(?:_t)?", first)
    width = int(bits[1]) // 8 if bits else {"float": 4, "int": 4, "double": 8, "float2": 8, "uint2": 8}.get(first, 16)
    return ["cp.async", "ca" if match[1] == "always" else "cg", str(width)]


def _tensor_copy(match: re.Match[str], _: str) -> list[str]:
    pair, direction, suffix = match.groups()
    spaces = "shared::cluster.global" if direction == "load" else "global.shared::cta"
    return ["cp.async.bulk.tensor", *re.findall(r"\dd$|im2col", suffix), "cta_group::2" * bool(pair), spaces]


def _tensor_memory_move(match: re.Match[str], _: str) -> list[str]:
    direction, lanes, bits, repeats, packed = match.groups()
    opcode, packing = ("ld", "pack::16b") if direction == "load" else ("st", "unpack::16b")
    shape = f"{lanes}x{bits}b".replace("16x32b", "16x32bx2")
    return ["tcgen05", opcode, shape, f"x{repeats}", packing * bool(packed)]


def _tensor_memory_copy(match: re.Match[str], _: str) -> list[str]:
    copies, lanes, bits, first, second, group = match.groups()
    multicast = f"warpx{copies}" + (f"::{first}_{second}" if first else "") if copies else ""
    return ["tcgen05.cp", f"cta_group::{group}", f"{lanes}x{bits}b", multicast]


def _tensor_memory_multiply(match: re.Match[str], arguments: str) -> list[str]:
    named, suffix = match.groups()
    kind = {"f16bf16": "f16", "s8": "i8"}.get(named, named)
    sparse, numbers = "sparse" in suffix, re.findall(r"(?<=[\s,<_])\d{1,3}\b", arguments)
    if kind.startswith("mxf4"):
        kind = "mxf4" if numbers[2:3] == ["64" if sparse else "32"] else "mxf4nvf4"
    words = ["tcgen05.mma", "sp" * sparse, f"cta_group::{1 + ('2x1sm' in suffix)}", f"kind::{kind}"]
    types = _argument_types(arguments)
    if len(types) < 3 or len(numbers) < 2:
        return words
    k = {"f16": 16, "tf32": 8, "mxf4": 64, "mxf4nvf4": 64}.get(kind, 32) * (1 + sparse)
    shape = f"m{numbers[0]}n{numbers[1]}k{k}"
    return [*words, shape, types[2], *types[:2], *types[3:4], "satfinite" * ("saturate::true" in arguments)]


_TRANSLATORS: tuple[tuple[str, Callable[[re.Match[str], str], list[str]]], ...] = (
    (r"^sm120_(sparse_)?16x8x(\d{1,3})_tn(_vs)?$", _narrow_multiply),
    (r"_(8|16|64)x(\d+)x(\d+)_([a-z0-9]+)(\w*)", _multiply),
    (r"_su([46])_du8x16_(x\d)_ldsm_n$", _widening_load),
    (r"_u(8|16|32)x(\d\d?)_(lds|sts|mov)m_([nt])$", _matrix_move),
    (r"_cp_async_cache(always|global)", _async_copy),
    (r"_tma_(2sm_)?(load|store)(\w*)", _tensor_copy),
    (r"_tmem_(load|store)_(\d+)dp(\d+)b(\d+)x(_16b)?$", _tensor_memory_move),
    (r"_utccp_(?:(\d)x)?(\d+)dp(\d+)bit(?:lw(\d\d)(\d\d))?_(\d)cta$", _tensor_memory_copy),
    (r"^sm100_mma_([a-z0-9]+)(\w*)", _tensor_memory_multiply),
)
