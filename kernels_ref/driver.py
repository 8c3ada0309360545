"""Runs a kernel through the CUDA driver API, so that recording needs no toolkit."""

import ctypes
import sys
from collections.abc import Sequence

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.layout.fragment import WARP

LIBRARY = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
OLDEST_DRIVER = 12080  # CUDA 12.8 is the first to read PTX 8.7, which the fp8 forms need
_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76


class Gpu:
    """The first visible device."""

    def __init__(self) -> None:
        try:
            self._library = ctypes.CDLL(LIBRARY)
        except OSError:
            raise Error(f"The recorder needs an NVIDIA GPU and its driver, but {LIBRARY} is not installed.") from None
        self._call("cuInit", 0)
        self.cuda_version = self._integer("cuDriverGetVersion")
        if self.cuda_version < OLDEST_DRIVER:
            raise Error("The recorder needs a driver for CUDA 12.8 or newer.")
        device = self._integer("cuDeviceGet", 0)
        major, minor = (
            self._integer("cuDeviceGetAttribute", attribute, device)
            for attribute in (_CAPABILITY_MAJOR, _CAPABILITY_MINOR)
        )
        self.arch = f"sm_{major}{minor}"
        name = ctypes.create_string_buffer(256)
        self._call("cuDeviceGetName", name, len(name), device)
        self.name = name.value.decode()
        self._call("cuCtxSetCurrent", self._handle("cuDevicePrimaryCtxRetain", device))

    def launch(self, image: bytes, kernel: str, inputs: Sequence[Array], result: Array, blocks: int = 1) -> Array:
        """Run PTX or a cubin with one warp a block. Its parameters point to the inputs, then to a copy of `result`."""
        arrays = [np.array(array, order="C") for array in (*inputs, result)]
        module = self._handle("cuModuleLoadData", image)
        function = self._handle("cuModuleGetFunction", module, kernel.encode())
        pointers = [self._handle("cuMemAlloc_v2", ctypes.c_size_t(array.nbytes)) for array in arrays]
        for pointer, array in zip(pointers, arrays, strict=True):
            self._call("cuMemcpyHtoD_v2", pointer, array.ctypes, ctypes.c_size_t(array.nbytes))
        parameters = (ctypes.c_void_p * len(pointers))(*map(ctypes.addressof, pointers))
        self._call("cuLaunchKernel", function, blocks, 1, 1, WARP, 1, 1, 0, None, parameters, None)
        self._call("cuMemcpyDtoH_v2", arrays[-1].ctypes, pointers[-1], ctypes.c_size_t(result.nbytes))
        for pointer in pointers:
            self._call("cuMemFree_v2", pointer)
        self._call("cuModuleUnload", module)
        return arrays[-1]

    def _call(self, function: str, *arguments: object) -> None:
        if status := getattr(self._library, function)(*arguments):
            reason = ctypes.c_char_p()
            self._library.cuGetErrorString(status, ctypes.byref(reason))
            raise Error(f"The CUDA driver's {function} failed: {(reason.value or b'unknown error').decode()}.")

    def _integer(self, function: str, *arguments: object) -> int:
        returned = ctypes.c_int()
        self._call(function, ctypes.byref(returned), *arguments)
        return returned.value

    def _handle(self, function: str, *arguments: object) -> ctypes.c_void_p:
        returned = ctypes.c_void_p()
        self._call(function, ctypes.byref(returned), *arguments)
        return returned
