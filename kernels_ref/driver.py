"""Runs a kernel through the CUDA driver API, so that recording needs no toolkit."""

import ctypes
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from mmaviz.arrays import Array
from mmaviz.errors import Error
from mmaviz.layout.fragment import WARP
from mmaviz.machine.tma import FILLS, SWIZZLES, TensorMap

LIBRARY = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
OLDEST_DRIVER = 12080  # CUDA 12.8 is the first to read PTX 8.7, which the fp8 forms need
_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76
TENSOR_MAP_BYTES = 128
# CUtensorMapDataType. An integer or fp8 is only copied, so the unsigned type of its width serves.
_FLOAT_CODES, _UNSIGNED_CODES = {"f16": 6, "f32": 7, "tf32": 7, "f64": 8, "bf16": 9}, {8: 0, 16: 1, 32: 2, 64: 4}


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

    def launch(
        self, image: bytes, kernel: str, inputs: Sequence[Array], result: Array, blocks: int = 1, threads: int = WARP
    ) -> Array:
        """Run PTX or a cubin. Its parameters point to the inputs, then to a copy of `result`."""
        arrays = [np.array(array, order="C") for array in (*inputs, result)]
        module = self._handle("cuModuleLoadData", image)
        function = self._handle("cuModuleGetFunction", module, kernel.encode())
        pointers = [self._handle("cuMemAlloc_v2", ctypes.c_size_t(array.nbytes)) for array in arrays]
        for pointer, array in zip(pointers, arrays, strict=True):
            self._call("cuMemcpyHtoD_v2", pointer, array.ctypes, ctypes.c_size_t(array.nbytes))
        parameters = (ctypes.c_void_p * len(pointers))(*map(ctypes.addressof, pointers))
        self._call("cuLaunchKernel", function, blocks, 1, 1, threads, 1, 1, 0, None, parameters, None)
        self._call("cuMemcpyDtoH_v2", arrays[-1].ctypes, pointers[-1], ctypes.c_size_t(result.nbytes))
        for pointer in pointers:
            self._call("cuMemFree_v2", pointer)
        self._call("cuModuleUnload", module)
        return arrays[-1]

    @contextmanager
    def resident(self, array: Array) -> Iterator[int]:
        """The device address of a copy of the array, which is copied back into it afterwards."""
        size = ctypes.c_size_t(array.nbytes)
        pointer = self._handle("cuMemAlloc_v2", size)
        self._call("cuMemcpyHtoD_v2", pointer, array.ctypes, size)
        yield pointer.value or 0
        self._call("cuMemcpyDtoH_v2", array.ctypes, pointer, size)
        self._call("cuMemFree_v2", pointer)

    def encode(self, tensor_map: TensorMap, address: int) -> Array:
        """The driver's opaque bytes for a tensor at that device address."""
        room = np.zeros(2 * TENSOR_MAP_BYTES, np.uint8)
        encoded = room[-room.ctypes.data % TENSOR_MAP_BYTES :][:TENSOR_MAP_BYTES]
        dtype, rank = tensor_map.dtype, tensor_map.rank
        sizes = [np.array(each, np.uint64) for each in (tensor_map.shape[::-1], (*tensor_map.byte_strides[-2::-1], 0))]
        steps = [np.array(each, np.uint32) for each in (tensor_map.box[::-1], [1] * rank)]
        tensor = _FLOAT_CODES.get(dtype.name, _UNSIGNED_CODES[dtype.bits]), rank, ctypes.c_void_p(address)
        modes = 0, SWIZZLES.index(tensor_map.swizzle), 0, FILLS.index(tensor_map.fill)
        self._call("cuTensorMapEncodeTiled", encoded.ctypes, *tensor, *(each.ctypes for each in sizes + steps), *modes)
        return encoded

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
