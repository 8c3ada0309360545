"""mmaviz layout"""

import json
import sys
from argparse import Namespace
from shlex import quote

from msgspec.structs import asdict

from mmaviz.analysis.known import known_name
from mmaviz.api.conversions import convert
from mmaviz.errors import Error
from mmaviz.notation.read import Ambiguous
from mmaviz.notation.writing import written
from mmaviz.scene.layouts import read_side
from mmaviz.scene.schema import LayoutKeys
from mmaviz.scene.typed import read_shape

_MOST_CHARACTERS = 1 << 20


def run(options: Namespace) -> None:
    text = sys.stdin.read(_MOST_CHARACTERS) if options.text == "-" else options.text
    shape = read_shape(options.shape or "")
    if options.to:
        moves = convert(text, options.to, shape)
        print(json.dumps(asdict(moves), indent=1) if options.json else f"{moves.headline} {moves.detail}")
        return
    try:
        layout = read_side(
            text,
            LayoutKeys(
                text=text, shape=shape, dtype=options.dtype, kind=options.kind, unit=options.unit, part=options.part
            ),
        )
    except Ambiguous as question:
        answers = [
            " ".join(
                f"--{key} {'x'.join(map(str, value)) if isinstance(value, tuple) else quote(str(value))}"
                for key, value in each.items()
            )
            for each in question.choices.values()
        ]
        raise Error(f"{question}" + f" Add one of: {'; '.join(answers)}" * bool(answers)) from None
    forms, name = written(layout), known_name(layout)
    if options.json:
        facts = {"kind": layout.kind, "shape": layout.shape, "dtype": layout.dtype and layout.dtype.name, "name": name}
        print(json.dumps(facts | {"notes": layout.notes, "written": forms}, indent=1))
        return
    print(f"A {layout.shape[0]}×{layout.shape[1]} {layout.kind} layout" + f": {name}" * bool(name) + ".", *layout.notes)
    for notation, form in forms.items():
        print(f"\n{notation}:\n  " + form.replace("\n", "\n  "))
