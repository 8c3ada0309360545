"""A progress bar on the last line of a terminal. Elsewhere, such as in a log, it writes nothing."""

import sys

_CELLS = 30


def show_progress(done: int, total: int) -> None:
    if total > 1:
        filled = done * _CELLS // total
        _rewrite(f"[{'#' * filled}{'-' * (_CELLS - filled)}] {done}/{total}")


def clear_progress() -> None:
    _rewrite("")


def _rewrite(line: str) -> None:
    if sys.stderr.isatty():
        # Spaces erase on every console; escape codes do not.
        print(f"\r{'':{_CELLS + 16}}\r{line}", end="", file=sys.stderr, flush=True)
