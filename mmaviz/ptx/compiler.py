"""Compiles a CUDA file to PTX, with nvcc or else NVRTC.

nvcc hands its arguments to a shell, and a scene may come from a stranger. So no text of the caller's is an argument:
the defines and the file's name go in a generated source, and the include folders in the environment.
"""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from mmaviz.errors import Error, quoted
from mmaviz.ptx import nvrtc

TIME_LIMIT = 180.0
"""Seconds."""

_POLL = 0.02
_SHOWN_ERRORS, _SHOWN_LENGTH = 3, 400
_WITH_FEATURES = {90, 100, 120}
_SOURCE, _OUTPUT, LOG = "mmaviz.cu", "mmaviz.ptx", "mmaviz.log"
_SEARCH_PATH = "INCLUDE" if os.name == "nt" else "CPATH"


def compiler_name() -> str | None:
    """The compiler that would be used."""
    return "nvcc" if find_tool("nvcc") else "NVRTC" if nvrtc.installed() else None


def target_name(arch: int) -> str:
    """With the features of that one architecture, where it has any."""
    return f"{arch:d}" + "a" * (arch in _WITH_FEATURES)


def compile_cuda(
    path: Path,
    arch: int,
    defines: Mapping[str, str | int] = {},
    includes: Sequence[Path] = (),
    cancelled: Callable[[], bool] = lambda: False,
) -> str:
    """PTX with line information. `cancelled` is polled; once it is true, the compiler is killed and this raises."""
    file = _checked_path(path, "file", os.path.isfile, '"')
    folders = [_checked_path(folder, "include folder", os.path.isdir, '"' + os.pathsep) for folder in includes]
    source = ['#line 1 "defines"', *(_define(*each) for each in defines.items()), f'#include "{file}"', ""]
    options = ["-std=c++17", "-lineinfo", "-w", f"-arch=compute_{target_name(arch)}"]
    with tempfile.TemporaryDirectory(prefix="mmaviz-", ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        (scratch / _SOURCE).write_bytes(os.fsencode("\n".join(source)))
        # TMPDIR keeps what a killed nvcc leaves behind in the folder that is removed.
        environment = {**os.environ, "TMPDIR": "."}
        if nvcc := find_tool("nvcc"):
            command, advice = [nvcc, "-ptx", "--expt-relaxed-constexpr", *options, _SOURCE, "-o", _OUTPUT], ""
            environment[_SEARCH_PATH] = os.pathsep.join(filter(None, [*folders, os.environ.get(_SEARCH_PATH)]))
        elif nvrtc.installed():
            command, advice = nvrtc.command(scratch, _SOURCE, _OUTPUT, options, folders), nvrtc.ADVICE
        else:
            raise Error(
                f"Compiling {path.name} needs a CUDA compiler, though no GPU. Put the CUDA toolkit's nvcc on the PATH, "
                'or install NVRTC with `pip install ".[cuda]"` in a clone of mmaviz. A .ptx file needs neither.'
            )
        if run_tool(command, scratch, environment, cancelled, path.name):
            log = (scratch / LOG).read_text("utf-8", "replace")
            if re.search("Unsupported gpu architecture|invalid value for --gpu-architecture", log):
                raise Error(f"This version of {compiler_name()} cannot compile for sm_{arch}.")
            raise Error(f"{compiler_name()} could not compile {path.name}:\n{first_errors(log)}{advice}")
        return (scratch / _OUTPUT).read_text("utf-8", "replace")


def find_tool(name: str) -> str | None:
    homes = filter(None, map(os.environ.get, ("CUDA_HOME", "CUDA_PATH")))
    places = [name, *(os.path.join(home, "bin", name) for home in homes)]
    found = next(filter(None, map(shutil.which, places)), None)
    return os.path.abspath(found) if found else None


def _checked_path(path: Path, what: str, exists: Callable[[str], bool], forbidden: str) -> str:
    """Absolute, and fit to stand in an #include line or a search path."""
    text = path.absolute().as_posix()
    if bad := re.search(rf"[\x00-\x1f\ud800-\udfff\\{forbidden}]", text):
        raise Error(f"A compiler cannot take the {what} {quoted(path)}, as its path holds {bad[0]!r}. Rename it.")
    if not exists(text):
        raise Error(f"There is no {what} {quoted(path)}.")
    return text


def _define(name: str, value: str | int) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise Error(f"The define {quoted(name)} is not a C identifier.")
    text = str(int(value)) if isinstance(value, int) else value.strip(" \t")
    if not text.replace("\t", " ").isprintable() or re.search(r"/\*|\\$", text):
        raise Error(f"The value of the define {name} must be one line, with no /* and no backslash at its end.")
    return f"#define {name} {text}"


def run_tool(
    command: list[str], folder: Path, environment: Mapping[str, str], cancelled: Callable[[], bool], name: str
) -> int:
    """The exit status. What it prints goes to `LOG` in the folder."""
    deadline = time.monotonic() + TIME_LIMIT
    with (folder / LOG).open("wb") as log:
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=folder,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            raise Error(f"Cannot start {command[0]}: {error.strerror}.") from error
    try:
        while not cancelled():
            if time.monotonic() > deadline:
                raise Error(f"Compiling {name} took more than {TIME_LIMIT:g} seconds, and was stopped.")
            with suppress(subprocess.TimeoutExpired):
                return process.wait(_POLL)
        raise Error(f"Compiling {name} was cancelled.")
    finally:
        if process.returncode is None:
            _kill(process)


def _kill(process: subprocess.Popen[bytes]) -> None:
    """With its children, which do nvcc's work."""
    if os.name == "nt":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def first_errors(log: str) -> str:
    lines = [line.strip() for line in log.splitlines() if line.strip()]
    errors = [line for line in lines if re.search(r"(: |^nvcc )(\w+ )?(error|fatal)\b.*:", line)] or lines
    shown = [line[:_SHOWN_LENGTH] for line in errors[:_SHOWN_ERRORS]] or ["It gave no reason."]
    more = len(errors) - len(shown)
    return "\n".join(shown) + f"\n… and {more} more." * (more > 0)
