"""The options of each command."""

from argparse import ArgumentParser, RawDescriptionHelpFormatter

from mmaviz.version import __version__

COMMANDS = {
    "render": "save figures, animations and their tables; needs no display",
    "schema": "print the JSON Schema of scene files, for editors",
    "list": "list the instructions",
    "gallery": "list the example scenes",
    "where": "say which lane holds an element, or what a lane holds",
    "check": "check that each multiply and store gets the elements it needs; exits 1 on an error",
    "layout": "read a CuTe, Triton or C layout, name it and write it in the other notations; or convert it",
    "run": "run a CUDA or PTX kernel with no GPU, check it, and rank its lines by bank conflicts; exits 1 on an error",
    "sass": "explain a SASS listing line by line: its control bits, its waits, and its cycles",
    "banks": "count the wavefronts of a load or store, and find fixes for its conflicts",
}
_FIRST_SIGHT = "ldmatrix.x4 (lane % 16) * 32 + (lane / 16) * 8"
_TARGET = "an instruction, a gallery name, a scene file, a .cu or .ptx file, or a SASS listing"


def _parser(name: str, description: str, epilog: str = "", takes_arch: bool = True) -> ArgumentParser:
    parser = ArgumentParser(
        prog=name, description=description, epilog=epilog, formatter_class=RawDescriptionHelpFormatter
    )
    parser.add_argument("--version", action="version", version=f"mmaviz {__version__}")
    if takes_arch:
        parser.add_argument("--arch", help="such as sm_80")
    return parser


def window_parser() -> ArgumentParser:
    commands = "".join(f"\n  {name:9}{summary}" for name, summary in COMMANDS.items())
    parser = _parser("mmaviz", "Open the window.", f"commands (mmaviz COMMAND --help):{commands}")
    parser.add_argument("target", nargs="?", default=_FIRST_SIGHT, metavar="TARGET", help=_TARGET)
    return parser


def command_parser(name: str) -> ArgumentParser:
    parser = _parser(
        f"mmaviz {name}",
        f"{COMMANDS[name][0].upper()}{COMMANDS[name][1:]}.",
        takes_arch=name not in ("gallery", "schema"),
    )
    if name == "schema":
        return parser
    if name == "render":
        parser.add_argument("targets", nargs="+", metavar="TARGET", help=f"{_TARGET}; or a folder of scene files")
        parser.add_argument(
            "-o", "--output", required=True, metavar="PATH", help="a file, whose ending gives the format, or a folder"
        )
        parser.add_argument(
            "--format", default="png", help="of the files in a folder: png (default), svg, pdf, gif, mp4, csv or json"
        )
        parser.add_argument("--operand", type=str.lower, choices=list("abcd"), help="show one operand alone")
        parser.add_argument("--shot", type=int, help="the shot of a tour to show, from 1")
        parser.add_argument("--step", type=int, help="the step to show, from 1")
        parser.add_argument("--line", type=int, help="of a kernel: show this line's first execution")
        parser.add_argument("--moment", type=int, help="of a kernel: the executed instruction to show, from 1")
        parser.add_argument("--block", type=int, help="of a kernel: the block to show, from 0")
        parser.add_argument("--warp", type=int, help="of a kernel: the warp to show, from 0")
        parser.add_argument("--fix", type=int, help="of a kernel: show that fix, from 1, beside the access")
        parser.add_argument("--show", help="of a listing: waits, banks, timeline, fragments, targets or bandwidth")
        _add_place(parser)
        parser.add_argument("--time", type=float, help="beats into the step, such as 1.5 (default: finished)")
        parser.add_argument("--color", help="auto, lane, register, warp, bank, wavefront, piece or value")
        parser.add_argument("--label", help="owner, element, value, bits or none")
        parser.add_argument("--select", help="such as 'A[1,3]' or 'lane 5'")
        parser.add_argument(
            "--panels", type=lambda text: text.split(","), help="any of memory,banks,registers,tiles, with commas"
        )
        parser.add_argument("--zoom", action="append", help="what to show close up, such as 'D[0:16,0:32]'")
        parser.add_argument("--jobs", "-j", type=int, help="how many processes draw (default: up to one for each core)")
        parser.add_argument(
            "--check", action="store_true", help="write nothing, and exit 1 if a figure is missing or stale"
        )
        parser.add_argument("--theme", default="light", help="light (default), dark, print or colorblind")
        parser.add_argument("--width", type=int, help="of the page, from 400 to 4000 (default: to suit the picture)")
        parser.add_argument("--transparent", action="store_true", help="leave out the background")
        parser.add_argument("--seconds", type=float, help="the length of a GIF or MP4 (default: the window's pace)")
        parser.add_argument("--fps", type=int, default=20, help="its frames a second, from 1 to 50 (default 20)")
        parser.add_argument("--scale", type=float, default=1.0, help="pixels to each point of a PNG (default 1)")
        return parser
    parser.add_argument("--json", action="store_true", help="print JSON")
    if name == "run":
        _add_launch(parser)
    if name == "sass":
        parser.add_argument(
            "file", metavar="FILE", help="a listing, a .cubin, .cu or .ptx file, a scene, or - for standard input"
        )
        _add_place(parser)
    if name == "check":
        parser.add_argument("targets", nargs="+", metavar="TARGET", help=_TARGET)
    if name == "layout":
        parser.add_argument("text", metavar="LAYOUT", help="as it was printed, or - for standard input")
        parser.add_argument("--to", metavar="LAYOUT", help="say what converting to this takes; also 'A of m16n8k16'")
        parser.add_argument("--shape", help="such as 16x16")
        parser.add_argument("--dtype", metavar="TYPE", help="such as f16")
        parser.add_argument("--kind", choices=("memory", "thread-value"))
        parser.add_argument("--unit", choices=("elements", "bytes"), help="what the swizzle acts on")
        parser.add_argument("--part", help="which of several layouts in the text")
    if name == "list":
        parser.add_argument("words", nargs="*", metavar="WORD", help="only those that mention every word")
    if name in ("where", "banks"):
        parser.add_argument("instruction", metavar="INSTRUCTION")
    if name == "where":
        parser.add_argument("element", nargs="?", metavar="ELEMENT", help="such as 'A[9,2]'")
        parser.add_argument("--lane", type=int, help="list what this lane holds instead")
    if name == "banks":
        parser.add_argument(
            "--let",
            action="append",
            default=[],
            metavar="NAME=RANGE",
            help="a free name's value, or its range: 'k=0 to 48 by 16'",
        )
        formula = parser.add_mutually_exclusive_group(required=True)
        formula.add_argument("--address", metavar="BYTES", help="each lane's address in bytes, as C in lane")
        formula.add_argument("--index", metavar="ELEMENTS", help="each lane's index in elements, as C in lane")
        parser.add_argument(
            "--dtype",
            metavar="TYPE",
            help="the element type, such as f16; --index needs it unless the instruction names one",
        )
        parser.add_argument(
            "--active", metavar="CONDITION", help="which lanes take part, such as 'lane < 16' or 0xffff"
        )
        parser.add_argument(
            "--also",
            action="append",
            default=[],
            metavar="ACCESS",
            help="another access of the same tile, in the same unit, such as 'st.shared.v4.b32 lane * 8'; repeatable",
        )
        parser.add_argument("--shape", metavar="ROWSxCOLUMNS", help="of the row-major tile (default: guessed)")
    return parser


def _add_place(parser: ArgumentParser) -> None:
    parser.add_argument("--function", help="of a listing: its name, or its number from 1")
    parser.add_argument("--address", help="of a listing: the instruction to explain, such as 0x2a0")
    parser.add_argument("--span", nargs=2, metavar="ADDRESS", help="of a listing: the first and the last to time")
    parser.add_argument("--latency", type=int, help="of a listing: the cycles that global memory takes")


def _add_launch(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a .cu or .ptx file, or a scene or gallery name that has a kernel")
    parser.add_argument("--kernel", metavar="NAME", help="which kernel, where the file has several")
    parser.add_argument("--grid", metavar="X[,Y[,Z]]", help="blocks")
    parser.add_argument("--block", metavar="X[,Y[,Z]]", help="threads in each")
    parser.add_argument("--dynamic-shared", type=int, metavar="BYTES")
    parser.add_argument(
        "--arg",
        action="append",
        default=[],
        metavar="LABEL=VALUE",
        help="one for each parameter, in order: n=128, 'a=128x64 f16 random', b=b.npy or "
        "'m=128x64 f16 box=64x64 swizzle=128'. What is left out of a launch is guessed, and printed",
    )
    parser.add_argument(
        "--expect", metavar="PRODUCT", help="what it must compute, such as 'c = a @ b' or 'c = a @ b.T'"
    )
    parser.add_argument("-D", "--define", action="append", default=[], metavar="NAME[=VALUE]", help="for a .cu file")
    parser.add_argument("-I", "--include", action="append", default=[], metavar="FOLDER", help="for a .cu file")
    parser.add_argument("--save", metavar="FILE.npz", help="write the arrays as the kernel leaves them")
    parser.add_argument("--max-excess", type=int, metavar="N", help="also exit 1 past so many excess wavefronts")
