"""mmaviz where"""

import json
from argparse import Namespace
from typing import Any

import numpy as np

from mmaviz.analysis.selection import element_ranges, within
from mmaviz.api.instructions import instruction
from mmaviz.errors import Error, quoted
from mmaviz.isa.form import RegisterOperand


def run(options: Namespace) -> None:
    found = instruction(options.instruction, options.arch)
    operands = found.form.operands
    if not operands:
        raise Error(f"{found.form.short_name} has no fragment: each lane gets the bytes at its own address.")
    if (options.element is None) == (options.lane is None):
        raise Error("Give either an element, such as 'A[9,2]', or --lane.")
    if options.element is not None:
        named = element_ranges(options.element)
        if not named:
            raise Error(f"{quoted(options.element)} does not name an element. Write A[9,2] for row 9, column 2 of A.")
        role = named[0].lower()
        operand = found.form.operand(role)
        fragment = operand.fragment
        rows, columns = within(options.element, named[1:], fragment.stacked_shape)
        # Figures number the rows of m8n8k4's four products on from each other; a row of the first asks about all.
        row_of = fragment.coords[..., 0] if rows[-1] < fragment.shape[0] else fragment.positions // fragment.shape[1]
        holders = np.argwhere(np.isin(row_of, rows) & np.isin(fragment.coords[..., 1], columns))
        places = [_place(role, operand, lane, slot) for lane, slot in holders.tolist()]
    else:
        threads = max(operand.fragment.threads for operand in operands.values())
        if not 0 <= options.lane < threads:
            raise Error(f"There is no lane {options.lane}: they run from 0 to {threads - 1}.")
        places = [
            _place(role, operand, options.lane, slot)
            for role, operand in operands.items()
            for slot in range(operand.fragment.slots)
        ]
    if options.json:
        print(json.dumps({"instruction": found.name, "arch": found.arch, "places": places}, indent=1))
        return
    print(f"{found.name} on {found.arch}")
    for place in places:
        element = f"{place['operand'].upper()}[{place['row']}, {place['column']}]"
        product = f" of product {place['product']}" if "product" in place else ""
        bits = "-".join(map(str, dict.fromkeys(place["bits"])))
        print(
            f"{element}{product}: lane {place['lane']}, register {place['register']}, "
            f"bits {bits} ({place['operand']}{place['element']})"
        )


def _place(role: str, operand: RegisterOperand, lane: int, slot: int) -> dict[str, Any]:
    fragment = operand.fragment
    register, part = divmod(slot, operand.per_register)
    row, column = fragment.coords[lane, slot].tolist()
    bits = [part * operand.dtype.bits, (part + 1) * operand.dtype.bits - 1]
    place = {
        "operand": role,
        "row": row,
        "column": column,
        "lane": lane,
        "register": register,
        "element": slot,
        "bits": bits,
    }
    return place | ({"product": int(fragment.product[lane])} if fragment.products > 1 else {})
