"""A listing's text: from a file, a paste, the disassembler, or the record of what a PTX instruction becomes."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from mmaviz.errors import Error
from mmaviz.isa.spelling import find
from mmaviz.isa.targets import PREFERRED
from mmaviz.scene.paths import located
from mmaviz.scene.schema import ListingKeys
lazy from mmaviz.analysis.listing.studies import translations_of
lazy from mmaviz.ptx import compiler
lazy from mmaviz.ptx.loading import read_text

COMPILED = (".cu", ".ptx", ".cubin")


def listing_text(keys: ListingKeys, arch: int | None, cancelled: Callable[[], bool]) -> str:
    if [keys.file, keys.text, keys.ptx].count(None) != 2:
        raise Error("A listing has one of 'file', 'text' and 'ptx'.")
    if keys.ptx is not None:
        parts = translations_of(find(keys.ptx))
        return "".join(
            f"code for {each.target}\nFunction : {each.target}\n"
            + "".join(f"/*{16 * at:04x}*/ {line} ;\n" for at, line in enumerate(each.lines))
            for each in parts
        )
    if keys.file is None:
        return keys.text or ""
    path = located(keys.file)
    return _disassembled(path, keys, arch, cancelled) if path.suffix.lower() in COMPILED else read_text(path)


def _disassembled(path: Path, keys: ListingKeys, arch: int | None, cancelled: Callable[[], bool]) -> str:
    suffix = path.suffix.lower()
    tools = {name: compiler.find_tool(name) for name in ("ptxas", "nvdisasm")[suffix == ".cubin" :]}
    if missing := [name for name, found in tools.items() if not found]:
        raise Error(
            f"The SASS of {path.name} needs {' and '.join(missing)} from the CUDA toolkit on the PATH, though no GPU. "
            "A listing that cuobjdump -sass has printed needs neither."
        )
    with tempfile.TemporaryDirectory(prefix="mmaviz-", ignore_cleanup_errors=True) as name:
        scratch, cubin = Path(name), path.absolute()

        def run(tool: str, *arguments: str) -> str:
            status = compiler.run_tool([str(tools[tool]), *arguments], scratch, os.environ, cancelled, path.name)
            printed = read_text(scratch / compiler.LOG)
            if status:
                raise Error(f"{tool} could not take {path.name}:\n{compiler.first_errors(printed)}")
            return printed

        if suffix != ".cubin":
            arch, includes = arch or PREFERRED, list(map(Path, keys.includes))
            ptx = (
                compiler.compile_cuda(path, arch, keys.defines, includes, cancelled)
                if suffix == ".cu"
                else read_text(path)
            )
            (scratch / "kernel.ptx").write_text(ptx, "utf-8")
            cubin = scratch / "kernel.cubin"
            run("ptxas", f"-arch=sm_{compiler.target_name(arch)}", "kernel.ptx", "-o", cubin.name)
        return run("nvdisasm", "-c", "-hex", str(cubin))
