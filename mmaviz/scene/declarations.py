"""What code in an `index` or an `address` declares about its tile."""

from msgspec.structs import replace

from mmaviz.errors import Error
from mmaviz.scene.schema import Document, StepKeys, TileKeys, blame
from mmaviz.scene.variables import is_plain
lazy from mmaviz.notation.c_source import read_c

KEY_OF_UNIT = {"elements": "index", "bytes": "address"}


def declared(keys: Document | StepKeys) -> dict[str, str]:
    """A tile's `dtype` and `layout`, as far as the code gives them."""
    found = {}
    for key in KEY_OF_UNIT.values():
        if not isinstance(text := getattr(keys, key), str) or is_plain(text):
            continue
        with blame(key):
            code = read_c(text)
            if code.unit and KEY_OF_UNIT[code.unit] != key:
                raise Error(f"The code counts {code.unit}, so give it as '{KEY_OF_UNIT[code.unit]}'.")
        if code.dtype:
            found["dtype"] = code.dtype.name
        # A declaration says nothing of a swizzle, so with an XOR the addresses are the better guide.
        if code.shape and "^" not in code.formula:
            rows, columns = code.shape
            found["layout"] = f"({rows},{columns}):({code.pitch or columns},1)"
    return found


def completed(tile: TileKeys, keys: StepKeys) -> TileKeys:
    """The tile's own keys come first."""
    found = declared(keys)
    is_laid_out = tile.layout or tile.shape or tile.xor
    return replace(
        tile, dtype=tile.dtype or found.get("dtype"), layout=tile.layout if is_laid_out else found.get("layout")
    )
