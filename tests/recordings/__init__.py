"""Results read from a GPU or from ptxas. README.md says where each file comes from."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from kernels_ref.case import Case, load

FOLDER = Path(__file__).parent
ARCH = "sm_90"


def rows(name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (FOLDER / name).read_text().splitlines()]


@cache
def cases(name: str) -> list[Case]:
    return load(FOLDER / name)
