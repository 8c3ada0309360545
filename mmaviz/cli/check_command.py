"""mmaviz check"""

import json
from argparse import Namespace

from mmaviz.analysis.findings import Finding
from mmaviz.api.scenes import open_scene
from mmaviz.cli import report
from mmaviz.errors import Error


def run(options: Namespace) -> int:
    found = {}
    for target in options.targets:
        try:
            found[target] = open_scene(target, options.arch).findings
        except Error as error:
            report(error)
    if options.json and found:
        print(json.dumps([_row(target, each) for target, findings in found.items() for each in findings], indent=1))
    else:
        for target, findings in found.items():
            lines = [line for each in findings for line in _lines(target, each)]
            print("\n".join(lines) or f"{target}: no findings")
    if any(target not in found for target in options.targets):
        return 2
    return int(any(each.severity == "error" for findings in found.values() for each in findings))


def _lines(target: str, finding: Finding) -> list[str]:
    remedies = [f"  remedy: {each.title}" + f": {each.index}" * bool(each.index) for each in finding.remedies]
    return [f"{target}: step {finding.step + 1}: {finding.severity}: {finding.message}", *remedies]


def _row(target: str, finding: Finding) -> dict[str, object]:
    return {
        "scene": target,
        "step": finding.step + 1,
        "kind": finding.kind,
        "severity": finding.severity,
        "message": finding.message,
        "misplaced": finding.misplaced,
        "remedies": [{"title": each.title, "index": each.index} for each in finding.remedies],
    }
