"""Scene files: reading YAML with line numbers, and saving without losing the author's comments."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from msgspec import Struct
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from mmaviz.errors import Error
from mmaviz.files import write_atomically
from mmaviz.scene.paths import seen_from
from mmaviz.scene.schema import Document, KeyPath, SceneError
from mmaviz.scene.validate import read_keys, write_keys

MAX_BYTES = 256 * 1024
MAX_VALUES = 100_000
MAX_DEPTH = 12
_QUOTE = (
    "A text needs quotes if it holds ': ' or starts with a sign, and inside braces if it holds a comma or a bracket."
)


class SceneFile(Struct, frozen=True):
    path: Path
    content: bytes
    document: Document
    root: Node | None

    @contextmanager
    def naming_lines(self) -> Iterator[None]:
        """Add the file and the line to errors that blame a key."""
        with _naming_lines(self.path, self.root):
            yield


def read_scene(path: Path) -> SceneFile:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1).replace("\N{NO-BREAK SPACE}".encode(), b" ")
    except OSError as error:
        raise Error(f"Cannot read {path}: {error.strerror}.") from error
    return parse_scene(content, path)


def parse_scene(content: bytes, path: Path) -> SceneFile:
    """`path` is what errors call it."""
    if len(content) > MAX_BYTES:
        raise Error(f"{path} is past the limit of {MAX_BYTES // 1024} KiB for a scene.")
    yaml = YAML(typ="safe", pure=True)
    try:
        _check_at_a_glance(content, path)
        root = yaml.compose(content)
        _check_size(root, path)
        keys = root and yaml.constructor.construct_document(root)
    except MarkedYAMLError as error:
        mark = error.context_mark if error.context_mark and "flow" in str(error.context) else error.problem_mark
        cause = " ".join(filter(None, (error.context, error.problem))).replace("\\t", "tab")
        raise Error(f"{path}, line {mark.line + 1 if mark else 1}: not valid YAML: {cause[:200]}. {_QUOTE}") from None
    except RecursionError:
        raise Error(f"{path} nests more than {MAX_DEPTH} deep.") from None
    except (YAMLError, ValueError, TypeError, KeyError, AssertionError) as error:
        raise Error(f"{path} is not YAML text in UTF-8: {' '.join(str(error).split())[:200]}.") from None
    with _naming_lines(path, root):
        return SceneFile(path, content, read_keys(keys), root)


def write_scene(document: Document, path: Path, original: bytes | None = None) -> None:
    if path.suffix.lower() in (".png", ".svg", ".pdf"):
        raise Error(f"A scene is saved as YAML, which {path.name} is no name for. Export writes pictures.")
    if len(text := scene_text(document, path.parent, original)) > MAX_BYTES:
        raise Error(f"Cannot write {path}: the scene is past the limit of {MAX_BYTES // 1024} KiB.")
    write_atomically(path, text)


def scene_text(document: Document, folder: Path, original: bytes | None) -> bytes:
    """For a file in that folder. Keys that are as in the `original` keep their comments and their spelling."""
    yaml, text = YAML(), io.BytesIO()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(sequence=4, offset=2)
    yaml.dump(_merged(yaml.load(original) if original else None, write_keys(seen_from(document, folder)), 0), text)
    return text.getvalue()


def _merged(old: Any, new: Any, depth: int) -> Any:
    # A node with an anchor is shared with other keys, so it is never changed in place.
    editable = isinstance(old, CommentedMap | CommentedSeq) and not old.anchor.value and not getattr(old, "merge", None)
    if isinstance(new, dict):
        mapping = old if editable and isinstance(old, CommentedMap) else _styled(CommentedMap(), depth)
        for key in [key for key in mapping if key not in new]:
            del mapping[key]
        for key, value in new.items():
            merged = _merged(mapping.get(key), value, depth + 1)
            if key not in mapping or merged is not mapping[key]:
                mapping[key] = merged
        return mapping
    if isinstance(new, list | tuple):
        items = old if editable and isinstance(old, CommentedSeq) else _styled(CommentedSeq(), depth)
        _resize(items, new)
        for at, value in enumerate(new):
            items[at] = _merged(items[at], value, depth + 1)
        return items
    return old if old == new else new


def _resize(items: CommentedSeq, new: Sequence[Any]) -> None:
    """Add or drop items where the two lists differ, so that the others stay as they were written."""
    if len(items) == len(new):
        return
    before, after = ([json.dumps(item, sort_keys=True, default=str) for item in each] for each in (items, new))
    for _, start, stop, first, last in reversed(SequenceMatcher(None, before, after).get_opcodes()):
        kept = start + min(stop - start, last - first)
        for at in reversed(range(kept, stop)):
            del items[at]
        for at in range(kept, start + last - first):
            items.insert(at, None)


def _styled(node: Any, depth: int) -> Any:
    """One tile or step to a line."""
    if depth >= 2:
        node.fa.set_flow_style()
    return node


def _children(node: Node) -> list[tuple[Node, Node]]:
    """(key, value) pairs; an item of a list is its own key."""
    if isinstance(node, MappingNode):
        return list(node.value)
    return [(item, item) for item in node.value] if isinstance(node, SequenceNode) else []


def _check_at_a_glance(content: bytes, path: Path) -> None:
    """Parsing such a file would take seconds."""
    if content.count(b",") > MAX_VALUES:
        raise Error(f"{path} holds more than {MAX_VALUES:,} values.")
    if re.search(rb"[\[{]{200}", content.replace(b" ", b"")):
        raise RecursionError


def _check_size(root: Node | None, path: Path) -> None:
    """Count with the aliases expanded, before anything expands them."""
    level, total = [root] if root else [], 0
    for _ in range(MAX_DEPTH):
        total += sum(len(node.value) for node in level if isinstance(node, MappingNode | SequenceNode))
        if total > MAX_VALUES:
            raise Error(f"{path} holds more than {MAX_VALUES:,} values.")
        level = [child for node in level for pair in _children(node) for child in set(pair)]
    if level:
        raise RecursionError


@contextmanager
def _naming_lines(path: Path, root: Node | None) -> Iterator[None]:
    try:
        yield
    except SceneError as error:
        raise Error(f"{path}, line {_line(root, error.path)}: {error}") from None


def _line(node: Node | None, path: KeyPath) -> int:
    """The line of the key, or of the nearest key around it that the file has."""
    line = node.start_mark.line if node else 0
    for part in path:
        children = _children(node) if node else []
        if isinstance(node, SequenceNode):
            found = children[part : part + 1] if isinstance(part, int) else []
        else:
            found = [pair for pair in children if pair[0].value == str(part)]
        if not found:
            break
        line, node = found[0][0].start_mark.line, found[0][1]
    return int(line) + 1
