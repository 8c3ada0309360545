"""What an asm block means for an index: the variables that it sets, and the address that it uses."""

import re

from msgspec.structs import replace

from mmaviz.errors import Error
from mmaviz.notation import c_terms as terms
from mmaviz.notation.c_pointers import Pointer
from mmaviz.notation.c_results import Result, Results
from mmaviz.notation.c_syntax import Node
from mmaviz.notation.c_terms import Term
from mmaviz.notation.c_values import Value

_ADDRESS = re.compile(r"\[\s*[%$](\d{1,3})\s*(?:\+\s*(?:[%$](\d{1,3})|(\w+))\s*)?\]")
_NOT_SHARED = re.compile(r"mbarrier\.|(ld|st)\.global")


def run_asm(run: Results, node: Node) -> None:
    _set_outputs(run, node)
    found = _ADDRESS.search(node.text)
    if not found or _NOT_SHARED.search(node.text):
        return
    value = _address(run, node, found) if node.parts else run.result.value
    if isinstance(value, Term):
        value = Pointer("the address", offset=value, in_bytes=True)
    text = " ".join(re.sub(r"\\[ntr]", " ", node.text).split())
    run.found_access(replace(value, shared=True) if isinstance(value, Pointer) else value, text)


def _set_outputs(run: Results, node: Node) -> None:
    for operand in node.parts:
        target = operand.parts[0]
        if "=" in operand.text and target.kind == "name" and (known := run.scope.get(target.text)):
            if "%laneid" in node.text:
                known.value = run.typed(node, terms.LANE, known.type)
            elif "cvta.to.shared" in node.text:
                known.value = run.attempt(Node("call", "cvta_to_shared", node.at, (node, node.parts[-1].parts[0])))
                run.result = Result(known.value)
            else:
                known.value = run.fault(node, f"{target.text} is the result of an asm block")


def _address(run: Results, node: Node, found: re.Match[str]) -> Value | Error:
    operands = [operand.parts[0] for operand in node.parts]
    if max(int(found[1]), int(found[2] or 0)) >= len(operands):
        raise run.fault(node, f"the asm block has no operand for {found[0]}")
    extra = operands[int(found[2])] if found[2] else Node("number", found[3] or "0", node.at)
    try:
        address = run.value(operands[int(found[1])])
        address = replace(address, numeric=True, rows=()) if isinstance(address, Pointer) else address
        return run.combined(node, "+", address, run.value(extra))
    except Error as error:
        return error
