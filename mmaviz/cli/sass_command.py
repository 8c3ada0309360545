"""mmaviz sass"""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from mmaviz.analysis.listing.navigation import opening
from mmaviz.analysis.listing.shown import address, heading
from mmaviz.analysis.listing.waiting import NO_ENCODINGS, needless, waits
from mmaviz.errors import Error
from mmaviz.sass.explain import explain
from mmaviz.sass.function import Function
from mmaviz.sass.instruction import Instruction
from mmaviz.scene.gallery import gallery
from mmaviz.scene.listings.listing_run import ListingRun, read
from mmaviz.scene.opening import SUFFIXES, open_target
from mmaviz.scene.schema import FORMAT, Document, ListingKeys, View
from mmaviz.scene.validate import read_keys


def run(options: Namespace) -> None:
    document = _document(options)
    given = {
        key: value for key in ("function", "address", "span", "latency") if (value := getattr(options, key)) is not None
    }
    view, listing = read_keys({"format": FORMAT, "view": given}).view, read(document)
    if view.address is not None or view.span:
        _explain_one(listing, document, view, options.json)
        return
    functions = listing.listing.functions if view.function is None else [listing.listing.function(view.function)]
    if options.json:
        _print_json({"instructions": [_row(each) for own in functions for each in own.instructions]})
    else:
        print("\n\n".join("\n".join(_lines(each)) for each in functions))


def _print_json(answer: object) -> None:
    print(msgspec.json.format(json.dumps(answer), indent=1))  # json's own indenting is ten times slower


def _document(options: Namespace) -> Document:
    name = options.file
    if name in gallery() or name.lower().endswith(SUFFIXES):
        document = open_target(name, wait=False).document
        if not document.listing:
            raise Error(f"{name} has no 'listing'.")
        return replace(document, arch=options.arch or document.arch)
    keys = (
        ListingKeys(text=sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
        if name == "-"
        else ListingKeys(file=str(Path(name)))
    )
    return Document(format=FORMAT, listing=keys, arch=options.arch)


def _explain_one(listing: ListingRun, document: Document, view: View, as_json: bool) -> None:
    instruction = listing.instruction(view)
    shown = {show: listing.at(document, replace(view, show=show)).shown for show in ("waits", "banks", "timeline")}
    said = {show: f"{each.said.headline} {each.said.detail}" for show, each in shown.items() if each}
    if as_json:
        _print_json(_row(instruction) | {"said": said, "cycles": listing.issues(view)[-1].cycle})
    else:
        print(
            heading(instruction.function),
            f"{address(instruction)}  {instruction.text}",
            explain(instruction),
            *(f"{show}: {text}" for show, text in said.items()),
            sep="\n",
        )


def _lines(function: Function) -> Iterator[str]:
    yield heading(function)
    width = min(60, max(len(each.text) for each in function.instructions))
    for each in function.instructions:
        yield "  ".join(filter(None, (address(each), str(each.control or ""), each.text.ljust(width), explain(each))))
    worst = opening(function)
    if not worst.control:
        yield NO_ENCODINGS
    elif needless(worst):
        said = waits(worst).said
        yield f"{address(worst)}: {said.headline} {said.detail}"


def _row(instruction: Instruction) -> dict[str, object]:
    control = instruction.control
    return {
        "function": instruction.function.name,
        "arch": instruction.function.arch,
        "address": instruction.address,
        "text": instruction.text,
        "known": instruction.known is not None,
        "explanation": explain(instruction),
        "stall": instruction.stall,
        **(control._asdict() if control else {}),
        "waits_for": instruction.waits_for,
    }
