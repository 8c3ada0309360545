"""The `mmaviz` command. Each subcommand imports what it needs when it runs."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from mmaviz.cli.arguments import COMMANDS, command_parser, window_parser
from mmaviz.errors import Error

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main(arguments: Sequence[str] | None = None) -> int:
    given = list(sys.argv[1:] if arguments is None else arguments)
    name = given.pop(0) if given and given[0] in COMMANDS else "window"
    if arguments is None and name != "window":
        # A command makes many objects and few cycles, so looking for those, at the exit too, is time lost.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    options = (window_parser() if name == "window" else command_parser(name)).parse_intermixed_args(given)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        status: int = import_module(f"mmaviz.cli.{name}_command").run(options) or 0
        sys.stdout.flush()
    except Error as error:
        report(error)
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return status


def report(error: Error | str) -> None:
    print(f"mmaviz: {error}", file=sys.stderr)
