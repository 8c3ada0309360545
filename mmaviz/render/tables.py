"""Writes the cells behind a figure as CSV or JSON, one row to each cell that holds an element."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from math import isfinite
from typing import NamedTuple

import numpy as np

from mmaviz.figure.cells import banks_of
from mmaviz.figure.grid import Grid
from mmaviz.figure.sheet import Sheet
from mmaviz.layout.fragment import WARP
from mmaviz.machine.trace import ListingStep

COLUMNS = (
    *("side", "panel", "matrix", "row", "column", "warp", "lane", "register"),
    *("address", "bank", "address_lane", "wavefront", "value", "bits"),
)
type Row = tuple[str | float | None, ...]


class Table(NamedTuple):
    columns: Sequence[str]
    rows: list[Row]


def rows(sheets: Sequence[Sheet]) -> Table:
    if isinstance(step := sheets[0].step, ListingStep):
        return Table(step.shown.columns, step.shown.rows)
    found = [(side, *row) for side, sheet in enumerate(sheets, 1) for grid in sheet.grids for row in _rows(sheet, grid)]
    return Table(COLUMNS, found)


def _rows(sheet: Sheet, grid: Grid) -> Iterator[Row]:
    cells, matrices = grid.cells[grid.cells["element"] >= 0], sheet.trace.matrices
    which, row, column = matrices.coordinates(cells["element"])
    thread, wavefront, names = cells["lane"], cells["wavefront"], sheet.coloring.register_names
    numbers = (
        *(thread // WARP, np.where(thread < 0, thread, thread % WARP), cells["register"]),
        *(cells["address"], banks_of(cells), cells["supplier"], wavefront + (wavefront >= 0)),
    )
    warp, lane, register, *access = ([each if each >= 0 else None for each in part.tolist()] for part in numbers)
    return zip(
        [grid.place] * len(cells),
        [matrices.all[each].name for each in which.tolist()],
        *(row.tolist(), column.tolist(), warp, lane),
        [None if each is None else names[each] for each in register],
        *access,
        [each if isfinite(each) else None for each in cells["value"].tolist()],
        [hex(each) for each in cells["pattern"].tolist()],
        strict=True,
    )


def as_csv(title: str, table: Table) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([("figure", *table.columns), *(map(_inert, (title, *row)) for row in table.rows)])
    return text.getvalue().encode(errors="replace")


def _inert(field: str | float | None) -> str | float | None:
    """A spreadsheet would run such a text as a formula."""
    return f"'{field}" if isinstance(field, str) and field.lstrip().startswith(("=", "+", "-", "@")) else field


def as_json(title: str, table: Table) -> bytes:
    cells = ",\n".join(json.dumps(dict(zip(table.columns, row, strict=True))) for row in table.rows)
    return f'{{"figure": {json.dumps(title)}, "cells": [\n{cells}\n]}}\n'.encode()
