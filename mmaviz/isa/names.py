"""Turns what people paste into a PTX mnemonic: asm blocks, lines with operands, CuTe atoms, SASS and C types."""

import re
from collections.abc import Iterator

from mmaviz.errors import Error, quoted
from mmaviz.isa import cute_atoms, sass_mnemonics
from mmaviz.isa.catalogue import OPCODES
from mmaviz.isa.spelling import split
from mmaviz.isa.types import element_type
from mmaviz.words import listed, plain

Mention = tuple[str, dict[str, object]]
"""A mnemonic, and the hints that came with it."""

_STATEMENT = re.compile(rf"(?<![\w.])((?:{'|'.join(OPCODES)}|tma)(?:\s*\.[\w:*]+)+)([^;]*)", re.IGNORECASE)
_HOUSEKEEPING = re.compile(
    r"\.(fence|commit|wait|alloc|dealloc|relinquish|mbarrier\.arrive|prefetch)|^(ld|st)\.(?!.*shared)", re.IGNORECASE
)
_C_TYPE = re.compile(r"_*(u?)(char|short|int|longlong|long|float|double|half|(?:nv_)?bfloat16)([1-4]?)")


def mnemonic(text: str) -> str:
    """The one instruction that the text mentions. A text that mentions none comes back as it is."""
    return _read(text)[0]


def hints(text: str) -> dict[str, object]:
    """What the text says beyond the form, and only that.

    `a_in` is "shared", "registers" or, for tcgen05.mma, "tensor"; `transpose_a` and `transpose_b` are 0 or 1;
    `scale_d` is a literal 0 or 1; `scale_a` and `scale_b` are there when they negate.
    """
    return _read(text)[1]


def _read(text: str) -> Mention:
    code = _without_comments(plain(text))
    for reader in (_statements, sass_mnemonics.mentions, cute_atoms.mentions, _c_type):
        if mentions := list(reader(code)):
            return _only(mentions)
    return re.split(r"[{\[%$;,]", code.strip("\"'` \n"), maxsplit=1)[0], {}


def _only(mentions: list[Mention]) -> Mention:
    """Housekeeping counts only where there is nothing else, and then plain loads and stores."""
    working = [each for each in mentions if not _HOUSEKEEPING.search(each[0])] or mentions[:1]
    tensor = [each for each in working if not each[0].lower().startswith(("ld.", "st."))] or working
    distinct = list({split(name): name for name, _ in tensor}.values())
    if len(distinct) > 1:
        shown = [*map(quoted, distinct[:6]), *["others"] * (len(distinct) > 6)]
        raise Error(f"The text holds {len(distinct)} different instructions: {listed(shown)}. Give one of them.")
    return tensor[0]


def _without_comments(text: str) -> str:
    # A comment inside a string ends at the string's own \n.
    code = re.sub(r"(?s:/\*.*?(?:\*/|\Z))|//.*?(?=\\n|$)", " ", text, flags=re.MULTILINE)
    code = re.sub(r"^[ \t]*#[ \t]*(?:if|el|endif|include|pragma).*", "", code, flags=re.MULTILINE)
    return re.sub(r"\\[ntr]|\\(?=\s|$)", " ", code)


def _statements(code: str) -> Iterator[Mention]:
    constraints = re.findall(r'"[=+&]{0,2}[a-zA-Z]"\s*\(([^()]*)', code)
    constants = {f"%{index}": value.strip() for index, value in enumerate(constraints)}
    for name, rest in _STATEMENT.findall(re.sub(r'"\s*"', "", code).replace('"', ";")):
        name = "".join(name.split())
        operands = [constants.get(each, each) for each in re.findall(r"\{[^{}]*\}|\[[^\[\]]*\]|[^,\s]+", rest)]
        if re.match(r"cp\.async\.c[ag]", name.lower()) and len(operands) > 2 and operands[2].isdigit():
            name += f".{operands[2]}"
        yield name, _operand_hints(name.lower(), operands) if "," in rest and len(operands) > 2 else {}


def _operand_hints(name: str, operands: list[str]) -> dict[str, object]:
    if name.startswith("tcgen05.mma"):
        return {"a_in": "tensor" if operands[1].startswith("[") else "shared"}
    if not name.startswith("wgmma"):
        return {}
    in_registers = operands[1].startswith("{")
    found: dict[str, object] = {"a_in": "registers" if in_registers else "shared"}
    transposes = operands[8 if ".sp" in name else 6 :]
    for key, value in zip(("transpose_a", "transpose_b")[in_registers:], transposes, strict=False):
        if value in ("0", "1"):
            found[key] = int(value)
    scales = operands[5 if ".sp" in name else 3 :]
    for key, value in zip(("scale_d", "scale_a", "scale_b"), scales, strict=False):
        if value in (("0", "1") if key == "scale_d" else ("-1",)):
            found[key] = int(value)
    return found


def _c_type(code: str) -> Iterator[Mention]:
    """A C type stands for the load of its width."""
    if match := _C_TYPE.fullmatch(code.strip().lower()):
        unsigned, base, length = match[1], match[2], int(match[3] or 1)
        name = "s64" if "long" in base else element_type(base).name
        if name.endswith("f16"):  # PTX loads these as untyped words
            name, length = ("b16", length) if length % 2 else ("b32", length // 2)
        yield f"ld.shared{f'.v{length}' * (length > 1)}.{name.replace('s', 'u') if unsigned else name}", {}
