"""Compiles and runs a scene's kernel. The last run is kept for as long as its keys and its files stay the same."""

import shlex
from collections.abc import Callable, Iterator
from pathlib import Path

from mmaviz.analysis.kernel.checking import check_layout
from mmaviz.analysis.kernel.product import read_expectation
from mmaviz.errors import Error, quoted
from mmaviz.ptx.launch import prepare
from mmaviz.ptx.loading import Loaded, load, load_module
from mmaviz.ptx.run import Progress, run
from mmaviz.ptx.syntax import Module
from mmaviz.scene.build import Run
from mmaviz.scene.code_scenes import refuse_others, waiting, wanted_arch
from mmaviz.scene.kept import current, keep, stamp
from mmaviz.scene.kernels.arguments import argument_value, launch_words
from mmaviz.scene.kernels.guessing import completed
from mmaviz.scene.kernels.kernel_run import KernelRun
from mmaviz.scene.paths import located
from mmaviz.scene.schema import Argument, ArgumentKeys, Document, KernelKeys, SceneError, blame
from mmaviz.scene.views import check_views


def _array_files(arguments: dict[str, Argument] | None) -> Iterator[Path]:
    for each in (arguments or {}).values():
        if isinstance(each, ArgumentKeys):
            yield from [Path(each.file)] if each.file else _array_files(each.fields)


def input_files(keys: KernelKeys) -> list[Path]:
    return [located(keys.file), *_array_files(keys.args)]


def known_module(keys: KernelKeys, arch: int | None) -> Module | None:
    module = current("module", (keys.file, arch, keys.defines, keys.includes))
    return module if isinstance(module, Module) else None


def module_of(keys: KernelKeys, arch: int | None, cancelled: Callable[[], bool] = lambda: False) -> Module:
    path, compiled_from = located(keys.file), (keys.file, arch, keys.defines, keys.includes)
    if not (module := known_module(keys, arch)):
        stamps = {path: stamp(path)}
        with blame("kernel", "file"):
            module = load_module(path, arch, keys.defines, list(map(Path, keys.includes)), cancelled)
        headers = map(Path, module.files.values()) if path.suffix.lower() == ".cu" else ()
        keep("module", compiled_from, {each: stamp(each) for each in headers} | stamps, module)
    return module


def loaded_kernel(keys: KernelKeys, arch: int | None, cancelled: Callable[[], bool] = lambda: False) -> Loaded:
    module = module_of(keys, arch, cancelled)
    with blame("kernel", "name"):
        return load(located(keys.file), module, keys.name)


def finished(document: Document) -> KernelRun | None:
    found = current("run", (document.kernel, document.arch))
    return found if isinstance(found, KernelRun) else None


def execute(
    document: Document, progress: Progress | None = None, cancelled: Callable[[], bool] = lambda: False
) -> KernelRun:
    if found := finished(document):
        return found
    assert document.kernel
    stamps = {path: stamp(path) for path in input_files(document.kernel)}
    loaded = loaded_kernel(document.kernel, wanted_arch(document), cancelled)
    arch = wanted_arch(document) or loaded.natural_arch
    keys, values = completed(document.kernel, loaded, arch), {}
    for label, given in (keys.args or {}).items():
        try:
            values[label] = argument_value(label, given)
        except Error as error:
            raise SceneError(f"Argument {quoted(label)}: {error}", ("kernel", "args", label)) from None
    try:
        launch = prepare(loaded.program, arch, keys.grid, keys.block, keys.dynamic_shared, values)
        viewed = document.view.block or 0
        meant = None if keys.expect is None else read_expectation(keys.expect, launch)
        outcome = run(launch, viewed if viewed < launch.blocks else 0, progress)
        kernel = KernelRun(loaded, outcome, check_layout(outcome, meant, progress), keys)
    except Error as error:
        guess = f" The launch is guessed: {shlex.join(launch_words(keys))}" * (document.kernel.args is None)
        raise SceneError(f"{error}{guess}", ("kernel",)) from None
    kernel.stamps = {each: stamp(each) for each in kernel.files} | stamps
    keep("run", (document.kernel, document.arch), kernel.stamps, kernel)
    return kernel


def kernel_scene(document: Document, wait: bool) -> Run:
    refuse_others(document, "kernel")
    if not wait and not finished(document):
        return waiting(document)
    kernel = execute(document)
    check_views(document, lambda view: kernel.at(document, view).trace)
    return kernel.at(document, document.view)
