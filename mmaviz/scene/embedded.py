"""The scene that an exported PNG or SVG carries, so that opening the picture brings back the live view."""

import base64
import json
import re
import struct
import zlib
from pathlib import Path

from mmaviz.errors import Error
from mmaviz.scene.schema import Document
from mmaviz.scene.validate import read_keys, write_keys

_LARGEST_SCENE, _LARGEST_FILE = 16 << 20, 256 << 20
_PNG, _AFTER_HEADER = b"\x89PNG\r\n\x1a\n", 33
_CHUNK = b"zTXtmmaviz-scene\0\0"
_ELEMENT = re.compile(rb'<metadata\s[^<>]*?id="mmaviz-scene"[^<>]*>([^<]*)<')


def with_scene(picture: bytes, document: Document) -> bytes:
    packed = zlib.compress(json.dumps(write_keys(document), separators=(",", ":")).encode())
    if picture.startswith(_PNG):
        body = _CHUNK + packed
        chunk = struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
        return picture[:_AFTER_HEADER] + chunk + picture[_AFTER_HEADER:]
    head, end, rest = picture.rpartition(b"</svg>")
    return b'%s<metadata id="mmaviz-scene">%s</metadata>\n%s%s' % (head, base64.b64encode(packed), end, rest)


def read_embedded(path: Path) -> Document:
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST_FILE)
    except OSError as error:
        raise Error(f"Cannot read {path}: {error.strerror}.") from error
    try:
        if (packed := _packed(content)) is None:
            raise Error("it holds no scene. Only a PNG or SVG as mmaviz exported it does; editors may drop the scene.")
        return read_keys(json.loads(zlib.decompressobj().decompress(packed, _LARGEST_SCENE)))
    except Error as error:
        raise Error(f"Cannot open {path}: {error}") from None
    except zlib.error, ValueError, RecursionError:
        raise Error(f"Cannot open {path}: the scene in it is damaged or past {_LARGEST_SCENE >> 20} MiB.") from None


def _packed(content: bytes) -> bytes | None:
    if content.startswith(_PNG):
        # A zlib stream marks its own end.
        return content.partition(_CHUNK)[2] or None
    found = _ELEMENT.search(content)
    return base64.b64decode(found[1]) if found else None
