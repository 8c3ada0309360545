"""Writes launch folders for the planted bugs, hazards and rules: `python -m kernels_ref.fault_folders TO`."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml import YAML

from kernels_ref import bugs
from kernels_ref.programs import frame, hazards, rules
from mmaviz.scene.gallery import sections

_DTYPES = {"f16": "float16", "f32": "float32", "u32": "uint32"}


def launches() -> dict[str, tuple[str, str, int, dict[str, Any]]]:
    """The PTX, the entry, the block's threads, and the arguments as a scene writes them."""
    rows = {"shape": [hazards.BLOCK, frame.WORDS], "dtype": "u32"}
    found = {
        name: (frame.kernel(text), "probe", hazards.BLOCK, {"source": rows, "result": rows})
        for name, text in (hazards.PROGRAMS | rules.PROGRAMS).items()
    }
    for scene in sections()["Find the bug"]:
        keys = YAML(typ="safe").load(scene)["kernel"]
        entry = Path(keys["file"]).stem
        for name in (entry, f"{entry}_fixed"):
            found[name] = (bugs.FOLDER / f"{name}.ptx").read_text(), entry, keys["block"], keys["args"]
    return found


def _argument(label: str, given: Any) -> dict[str, Any]:
    if isinstance(given, int):
        return {"value": given}
    form = {"tensor_map": label, "box": given["box"], "swizzle": 0} if "box" in given else {"array": label}
    return form | {"dtype": _DTYPES[given["dtype"]]}


def main(root: str) -> None:
    rng = np.random.default_rng(0)
    for name, (ptx, entry, block, args) in launches().items():
        folder = Path(root, name)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "kernel.ptx").write_text(ptx)
        launch = {"kernel": entry, "grid": [1], "block": [block], "dynamic_shared": 0}
        (folder / "launch.json").write_text(json.dumps(launch | {"args": [_argument(*each) for each in args.items()]}))
        arrays: dict[str, Any] = {
            label: rng.integers(1, 1000, given["shape"]).astype(_DTYPES[given["dtype"]])
            for label, given in args.items()
            if not isinstance(given, int)
        }
        np.savez_compressed(folder / "before.npz", **arrays)


if __name__ == "__main__":
    main(*sys.argv[1:])
