"""One instruction with its inputs and its result, and the file that holds many."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

import mmaviz
from mmaviz.arrays import Array

RESULT_NAMES = ("d", "shared_after", "global_after")


@dataclass(frozen=True, eq=False)
class Case:
    """Every array has the trial as its first axis, and the name that `Instruction.execute` gives it."""

    instruction: str
    inputs: dict[str, Array]
    result_name: str
    result: Array
    kinds: list[str] = field(default_factory=list)
    """What sort of input each trial has."""
    options: dict[str, Any] = field(default_factory=dict)
    """Operands that all trials share, such as `active`."""

    def wrong_trials(self, arch: str) -> list[int]:
        """The trials in which the model differs from the result in any bit."""
        modelled = mmaviz.instruction(self.instruction, arch).execute(**self.inputs, **self.options)
        if (modelled.shape, modelled.dtype) != (self.result.shape, self.result.dtype):
            return list(range(len(self.result)))
        return [trial for trial, words in enumerate(self.result) if not np.array_equal(words, modelled[trial])]


def save(path: Path, cases: Iterable[Case], device: str) -> None:
    index = []
    arrays: dict[str, Any] = {}
    for number, case in enumerate(cases):
        name = f"c{number:03}"
        index.append({"id": name, "instruction": case.instruction, "kinds": case.kinds, **case.options})
        arrays |= {f"{name}.{key}": array for key, array in {**case.inputs, case.result_name: case.result}.items()}
    with path.open("wb") as file:
        np.savez_compressed(file, index=json.dumps(index), device=device, **arrays)


def load(path: Path) -> list[Case]:
    cases = []
    with np.load(path) as file:
        for entry in json.loads(str(file["index"])):
            prefix = entry.pop("id") + "."
            arrays = {key.removeprefix(prefix): file[key] for key in file.files if key.startswith(prefix)}
            if "shared" in entry:  # the names of images that many cases have in common
                arrays["shared"] = np.concatenate([file[name] for name in entry.pop("shared")])
            result_name = next(name for name in RESULT_NAMES if name in arrays)
            result = arrays.pop(result_name)
            cases.append(Case(entry.pop("instruction"), arrays, result_name, result, entry.pop("kinds", []), entry))
    return cases
