"""mmaviz list"""

import json
from argparse import Namespace

from mmaviz.isa import catalogue, targets


def run(options: Namespace) -> None:
    forms = catalogue.search(" ".join(options.words), options.arch and targets.read_arch(options.arch))
    if options.json:
        rows = [
            {
                "name": form.name,
                "family": form.family,
                "summary": form.summary,
                "targets": [f"sm_{arch}" for arch in sorted(form.targets)],
            }
            for form in forms
        ]
        print(json.dumps(rows, indent=1))
        return
    width = max((len(form.name) for form in forms), default=0)
    print(
        "\n".join(f"{form.name:{width}}  {targets.describe(form.targets)}" for form in forms)
        or "No instruction matches."
    )
