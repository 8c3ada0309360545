"""The keys of a scene file. docs/scenes.md says what each means."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Literal, get_args

from msgspec import Meta, Struct, field

from mmaviz.errors import Error
from mmaviz.sass.latency import MAX_LATENCY

FORMAT = 1
MAX_STEPS = 256
MAX_TILES = 64
MAX_SHOTS = 100
MAX_CALLOUTS = 4
MAX_CALLOUT_TEXT = 200
MAX_CAPTION = 1000

type Name = Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,23}$")]
type Formula = str | int
type RegisterList = str | int | tuple[str | int, ...]
type Size = Annotated[int, Meta(ge=1, le=1 << 21)]
type Extent = Annotated[int, Meta(ge=1)]
type Coordinate = Annotated[int, Meta(ge=-(1 << 30), le=1 << 30)]
type ColorMode = Literal["auto", "lane", "register", "warp", "bank", "wavefront", "piece", "value"]
type LabelMode = Literal["owner", "element", "value", "bits", "none"]
type PanelName = Literal["memory", "banks", "registers", "tiles"]
KERNEL_VIEW = ("block", "warp", "line", "moment", "fix")
LISTING_VIEW = ("show", "function", "address", "span", "latency")
type ListingView = Literal["waits", "banks", "timeline", "fragments", "targets", "bandwidth"]
PANELS: tuple[PanelName, ...] = get_args(PanelName.__value__)
COLOR_MODES: tuple[ColorMode, ...] = get_args(ColorMode.__value__)
LABEL_MODES: tuple[LabelMode, ...] = get_args(LabelMode.__value__)
LISTING_VIEWS: tuple[ListingView, ...] = get_args(ListingView.__value__)
type Address = int | str
type KeyPath = tuple[str | int, ...]
type _Written = str | float | tuple[tuple[float, ...], ...]
if TYPE_CHECKING:
    from mmaviz.arrays import Array

    type Values = _Written | Array  # `Scene` writes an array out before the keys are checked
else:
    Values = _Written


class _Keys(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class TileKeys(_Keys, frozen=True, kw_only=True):
    shape: tuple[Size, Size] | None = None
    dtype: str | None = None
    layout: str | None = None
    xor: Annotated[tuple[tuple[int, int], ...], Meta(max_length=30)] | None = None
    guessed: bool = False
    """Whether a fix wrote `layout` and `xor` for a tile that otherwise follows its formula."""
    base: Annotated[int, Meta(ge=0, le=1 << 24)] | None = None
    values: Values | None = None
    seed: Annotated[int, Meta(ge=0, lt=1 << 32)] = 0
    edits: dict[str, float] = field(default_factory=dict)


class StepKeys(_Keys, frozen=True, kw_only=True):
    run: str
    tile: str | None = None
    row: Formula | None = None
    column: Formula | None = None
    index: Formula | None = None
    address: Formula | None = None
    active: Formula | None = None
    source: RegisterList | None = field(default=None, name="from")
    a: RegisterList | None = None
    b: RegisterList | None = None
    c: RegisterList | None = None
    into: str | tuple[str, ...] | None = None
    metadata: Formula | None = None
    selector: int | None = None
    sfa: str | None = None
    sfb: str | None = None
    byte_id_a: int | None = None
    thread_id_a: int | None = None
    byte_id_b: int | None = None
    thread_id_b: int | None = None
    a_in: Literal["registers", "shared"] | None = None
    a_descriptor: str | int | None = None
    b_descriptor: str | int | None = None
    k: Annotated[int, Meta(ge=0, le=1 << 16)] | None = None
    warps: tuple[Size, Size] | None = None
    scale_d: int | None = None
    scale_a: int | None = None
    scale_b: int | None = None
    transpose_a: int | None = None
    transpose_b: int | None = None
    outer: str | None = field(default=None, name="global")
    global_index: Formula | None = None
    size: Formula | None = None
    box: tuple[Size, Size] | None = None
    at: tuple[Coordinate, Coordinate] | None = None
    swizzle: Literal[0, 32, 64, 128] | None = None
    fill: Literal["zero", "nan"] | None = None
    caption: Annotated[str, Meta(max_length=MAX_CAPTION)] | None = None


class Callout(_Keys, frozen=True, kw_only=True):
    select: str
    text: Annotated[str, Meta(min_length=1, max_length=MAX_CALLOUT_TEXT)]


class View(_Keys, frozen=True, kw_only=True):
    step: Annotated[int, Meta(ge=1)] = 1
    time: Annotated[float, Meta(ge=0, le=1e6)] | None = None
    select: str | None = None
    color: ColorMode = "auto"
    label: LabelMode = "owner"
    panels: Annotated[tuple[PanelName, ...], Meta(min_length=1)] | None = None
    operand: Literal["a", "b", "c", "d"] | None = None
    explain: bool = False
    zoom: str | Annotated[tuple[str, ...], Meta(min_length=1, max_length=8)] | None = None
    caption: Annotated[str, Meta(max_length=MAX_CAPTION)] | None = None
    callouts: Annotated[tuple[Callout, ...], Meta(max_length=MAX_CALLOUTS)] = ()
    play: bool = False
    block: Annotated[int, Meta(ge=0)] | None = None
    warp: Annotated[int, Meta(ge=0)] | None = None
    line: Annotated[int, Meta(ge=1)] | None = None
    moment: Annotated[int, Meta(ge=1)] | None = None
    fix: Annotated[int, Meta(ge=1)] | None = None
    """These five are for a kernel."""
    show: ListingView | None = None
    function: str | int | None = None
    address: Address | None = None
    span: tuple[Address, Address] | None = None
    latency: Annotated[int, Meta(ge=1, le=MAX_LATENCY)] | None = None
    """And these five for a listing."""


class BlockKeys(_Keys, frozen=True, kw_only=True):
    shape: tuple[Size, Size, Size]
    warps: tuple[Size, Size] | None = None


class Before(_Keys, frozen=True, kw_only=True):
    """What a fix replaced."""

    tile: Name
    layout: str
    xor: Annotated[tuple[tuple[int, int], ...], Meta(max_length=30)] | None = None
    formulas: Annotated[tuple[tuple[int, Formula], ...], Meta(max_length=MAX_STEPS)] = ()
    """The `index`, `address` or `swizzle` of steps, which count from 1."""


class Comparison(_Keys, frozen=True, kw_only=True):
    instruction: str | None = None
    arch: str | int | None = None
    before: Before | None = None


class Variable(_Keys, frozen=True, kw_only=True):
    first: Coordinate = field(name="from")
    last: Coordinate = field(name="to")
    step: Size = 1
    value: Coordinate | None = None
    all: bool = True
    """Whether the verdict covers the range, or only the value."""


class LayoutKeys(_Keys, frozen=True, kw_only=True):
    text: str
    kind: Literal["memory", "thread-value"] | None = None
    shape: tuple[Size, Size] | None = None
    dtype: str | None = None
    unit: Literal["elements", "bytes"] | None = None
    part: str | None = None
    base: Annotated[int, Meta(ge=0, le=1 << 24)] = 0
    to: str | None = None
    to_part: str | None = None


class ArgumentKeys(_Keys, frozen=True, kw_only=True):
    shape: Extent | Annotated[tuple[Extent, ...], Meta(min_length=1, max_length=5)] | None = None
    dtype: str | None = None
    values: str | float | None = None
    seed: Annotated[int, Meta(ge=0, lt=1 << 32)] = 0
    file: str | None = None
    box: Annotated[tuple[Extent, ...], Meta(min_length=1, max_length=5)] | None = None
    swizzle: Literal[0, 32, 64, 128] | None = None
    fill: Literal["zero", "nan"] | None = None
    fields: dict[Name, int | float | ArgumentKeys] | None = None


type Argument = int | float | ArgumentKeys
type Dimensions = Extent | Annotated[tuple[Extent, ...], Meta(min_length=1, max_length=3)]


class KernelKeys(_Keys, frozen=True, kw_only=True):
    file: str
    name: str | None = None
    defines: dict[str, str | int] = field(default_factory=dict)
    includes: tuple[str, ...] = ()
    grid: Dimensions | None = None
    block: Dimensions | None = None
    dynamic_shared: Annotated[int, Meta(ge=0)] | None = None
    args: dict[Name, Argument] | None = None
    expect: str | None = None


class ListingKeys(_Keys, frozen=True, kw_only=True):
    file: str | None = None
    text: str | None = None
    ptx: str | None = None
    defines: dict[str, str | int] = field(default_factory=dict)
    includes: tuple[str, ...] = ()


class Document(_Keys, frozen=True, kw_only=True):
    format: int
    title: Annotated[str, Meta(max_length=300)] | None = None
    about: Annotated[str, Meta(max_length=1000)] | None = None
    arch: str | int | None = None
    instruction: str | None = None
    block: BlockKeys | None = None
    dtype: str | None = None
    index: Formula | None = None
    address: Formula | None = None
    active: Formula | None = None
    layout: str | LayoutKeys | None = None
    kernel: KernelKeys | None = None
    listing: ListingKeys | None = None
    variables: Annotated[dict[Name, Variable | Coordinate], Meta(max_length=16)] = field(default_factory=dict)
    tiles: Annotated[dict[Name, TileKeys], Meta(max_length=MAX_TILES)] = field(default_factory=dict)
    steps: Annotated[tuple[StepKeys, ...], Meta(max_length=MAX_STEPS)] = ()
    compare: Comparison | None = None
    view: View = View()
    shots: Annotated[tuple[View, ...], Meta(max_length=MAX_SHOTS)] = ()

    @property
    def is_of_code(self) -> bool:
        """Its one step comes from a kernel or a listing, and cannot be edited."""
        return self.kernel is not None or self.listing is not None


class SceneError(Error):
    """An error that knows which key caused it, so that a file's reader can name the line."""

    def __init__(self, message: str, path: KeyPath) -> None:
        super().__init__(message)
        self.path = path


@contextmanager
def blame(*path: str | int) -> Iterator[None]:
    """Put errors down to that key. Nested uses add up to the whole path, in which ".." goes up one.

    A path from "tiles" is whole already: a tile is completed by whichever step first uses it.
    """
    try:
        yield
    except SceneError as error:
        if error.path[:1] == ("tiles",) and path[:1] != ("tiles",):
            raise
        if error.path[:1] == ("..",):
            raise SceneError(str(error), path[:-1] + error.path[1:]) from None
        raise SceneError(str(error), path + error.path) from None
    except Error as error:
        raise SceneError(str(error), path) from None
