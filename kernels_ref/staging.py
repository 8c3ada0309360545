"""PTX that puts a trial's `shared` bytes into shared memory, and reads them back."""

from mmaviz.layout.fragment import WARP


def staged(size: int, lines: list[str], keep: bool) -> list[str]:
    """Run the lines with `size` bytes, a multiple of 128, at `%tile`. If `keep`, save those as `shared_after`."""
    save = _copy(size, "shared_after", "ld.shared.b32 %word, [%address + {0}]; st.global.b32 [%at + {0}], %word;")
    return [
        f".shared .align 1024 .b8 tile[{size}];",
        ".reg .b32 %tile, %address, %word;",
        "mov.u32 %tile, tile;",
        *_copy(size, "shared", "ld.global.b32 %word, [%at + {0}]; st.shared.b32 [%address + {0}], %word;"),
        "bar.sync 0;",
        *lines,
        "bar.sync 0;",
        *save * keep,
    ]


def _copy(size: int, array: str, template: str) -> list[str]:
    """Move the whole tile to or from a global array, a word a lane."""
    start = [f"mad.wide.u32 %at, %lane, 4, %{array}_at;", "mad.lo.u32 %address, %lane, 4, %tile;"]
    return start + [template.format(offset) for offset in range(0, size, 4 * WARP)]
