"""NVRTC from NVIDIA's wheels. This file also runs as a program, because a library call cannot be killed."""

import ctypes
import os
import re
import sys
from codecs import BOM_UTF8
from collections.abc import Collection, Sequence
from importlib import metadata
from pathlib import Path

ADVICE = "\nNVRTC reads only device code. If the file has host code, put that under #ifndef __CUDACC_RTC__ or use nvcc."

# A file that shows where each wheel put its contents.
_WHEELS = {
    "nvidia-cuda-nvrtc": "nvrtc64_*_0.dll" if os.name == "nt" else "libnvrtc.so.*",
    "nvidia-cuda-runtime": "include/cuda_fp16.h",
    "nvidia-cuda-crt": "crt/mma.h",
    "nvidia-cuda-cccl": "include/cccl/cuda/std/cstdint",
}

# NVRTC has no standard library. These stand in for the headers that kernels include.
_INTEGERS = [
    f"{sign}int{size}_t" for sign in ("", "u") for size in (8, 16, 32, 64, "ptr", "max", "_least32", "_fast32")
]
_C_HEADERS = {
    "stdint": "#include <cuda/std/cstdint>\n" + "".join(f"using cuda::std::{name};\n" for name in _INTEGERS),
    **{name: f"#include <cuda/std/c{name}>\n" for name in ("stddef", "float", "limits")},
    "math": "#include <cuda/std/cmath>\n#ifndef INFINITY\n#define INFINITY __builtin_huge_valf()\n#endif\n",
    **dict.fromkeys(("assert", "stdio", "stdlib", "string"), ""),  # their device functions are built in
}
_HEADERS = {
    **{spelling: text for name, text in _C_HEADERS.items() for spelling in (f"{name}.h", f"c{name}")},
    **{name: f"#include <cuda/std/{name}>\n" for name in ("array", "limits", "tuple", "type_traits", "utility")},
}
_INCLUDE = re.compile(rb'(?m)^([ \t]*#[ \t]*include[ \t]*)([<"])([^>"\n]+)[>"]')
_STD = "namespace std { using namespace cuda::std; }\n"


def installed() -> bool:
    return all(map(_locate, _WHEELS))


def command(scratch: Path, source: str, output: str, options: Sequence[str], includes: Sequence[str]) -> list[str]:
    """What to run in `scratch`, where this puts the stand-in headers."""
    library, runtime, crt, cccl = filter(None, map(_locate, _WHEELS))
    for name, text in _HEADERS.items():
        (scratch / name).write_text("#pragma once\n" + text + _STD * bool(text))
    shipped = [runtime.parent, crt.parents[1], cccl.parents[2], scratch]
    # Two spellings of one option, so that the program can tell the caller's folders from the others.
    folders = [*(f"-I{folder}" for folder in includes), *(f"--include-path={folder}" for folder in shipped)]
    # nvcc's own headers give every file the sized integers. -default-device stands in for relaxed constexpr.
    options = [*options, "-default-device", "--pre-include=stdint.h", *folders]
    return [sys.executable, "-I", __file__, str(library), source, output, *options]


def _locate(wheel: str) -> Path | None:
    try:
        files = metadata.files(wheel) or []
    except metadata.PackageNotFoundError:
        return None
    return next((Path(file.locate()) for file in files if file.match(_WHEELS[wheel])), None)


def _without_marks(source: Path, folders: Sequence[Path]) -> dict[Path, bytes]:
    """NVRTC rejects a byte-order mark. If an included file has one, these texts replace the files.

    NVRTC matches a replacement by the spelling in the #include, so those are rewritten to whole paths.
    """
    texts: dict[Path, bytes] = {}
    names: dict[Path, Path] = {}
    queue, marked = [source], False

    def respell(include: re.Match[bytes]) -> bytes:
        places = [file.parent] * (include[2] == b'"') + list(folders)
        found = next(filter(os.path.isfile, (place / os.fsdecode(include[3]) for place in places)), None)
        if found is None:
            return include[0]
        if found.resolve() not in names:  # one name to a file, for #pragma once
            names[found.resolve()] = found
            queue.append(found)
        return b'%s"%s"' % (include[1], os.fsencode(names[found.resolve()].as_posix()))

    for file in queue:
        text = file.read_bytes()
        marked |= text.startswith(BOM_UTF8)
        texts[file] = _INCLUDE.sub(respell, text.removeprefix(BOM_UTF8))
    del texts[source]
    return texts if marked else {}


def _strings(texts: Collection[bytes]) -> ctypes.Array[ctypes.c_char_p]:
    return (ctypes.c_char_p * len(texts))(*texts)


def _compile(library: str, source: str, output: str, *options: str) -> int:
    """Prints the log, and returns NVRTC's status."""
    # NVRTC opens its built-ins by their bare name, which only finds them if they are loaded already.
    for builtins in Path(library).parent.glob("*nvrtc-builtins*"):
        if builtins.suffix not in (".a", ".lib"):
            ctypes.CDLL(str(builtins))
    api, program = ctypes.CDLL(library), ctypes.c_void_p()

    def fetch(what: str) -> bytes:
        size = ctypes.c_size_t()
        getattr(api, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        text = ctypes.create_string_buffer(size.value)
        getattr(api, f"nvrtcGet{what}")(program, text)
        return text.value

    headers = _without_marks(Path(source), [Path(option[2:]) for option in options if option.startswith("-I")])
    texts, names = _strings(headers.values()), _strings([os.fsencode(file.as_posix()) for file in headers])
    api.nvrtcCreateProgram(ctypes.byref(program), Path(source).read_bytes(), source.encode(), len(names), texts, names)
    status = int(api.nvrtcCompileProgram(program, len(options), _strings(list(map(os.fsencode, options)))))
    sys.stdout.buffer.write(fetch("ProgramLog"))
    Path(output).write_bytes(fetch("PTX"))
    return status


if __name__ == "__main__":
    sys.exit(_compile(*sys.argv[1:]))
