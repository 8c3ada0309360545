"""Pastes in the style of GEMM kernels. Each expected formula is worked out from C's rules."""

import random
import time
from contextlib import suppress

import numpy as np
import pytest

from mmaviz.errors import Error
from mmaviz.isa.spelling import find
from mmaviz.notation.c_index import evaluate, per_lane
from mmaviz.notation.c_source import read_c

LDMATRIX = r"""
#include <cuda_fp16.h>
#define BK 32
#define PAD 8  // halves
#define LDMATRIX_X4(R0, R1, R2, R3, addr) \
    asm volatile("ldmatrix.sync.aligned.x4.m8n8.shared.b16 {%0, %1, %2, %3}, [%4];\n" \
                 : "=r"(R0), "=r"(R1), "=r"(R2), "=r"(R3) : "r"(addr))
__global__ void __launch_bounds__(256) gemm(const half* __restrict__ A, int K) {
    __shared__ __align__(16) half tile[2][64][BK + PAD];
    const size_t warp_id = threadIdx.x / 32, lane_id = threadIdx.x % 32;
    uint32_t RA[4] = {0, 0, 0, 0};
    float alpha = 1.5f;
    #pragma unroll
    for (int k = 0; k < BK; k += 16) {
        uint32_t addr = __cvta_generic_to_shared(&tile[0][warp_id * 16 + lane_id % 16][k + (lane_id / 16) * 8]);
        LDMATRIX_X4(RA[0], RA[1], RA[2], RA[3], addr);
        __syncthreads();
    }
}
"""
SWIZZLE = """
template <int B, int M, int S = 3>
__device__ __forceinline__ uint32_t swizzle(uint32_t x) {
    constexpr auto mask = ((1u << B) - 1) << M;
    return x ^ ((x >> S) & mask);
}
extern __shared__ char smem[];
half* sA = reinterpret_cast<half*>(smem);
auto* p = sA + swizzle<3, 3>(lane * 64);
"""
STORE = """
__shared__ float As[32][36];
for (int i = threadIdx.x; i < 128; i += 32)
    *(float4*)&As[i / 8][i % 8 * 4] = *(const float4*)&A[i * 4];
"""


@pytest.mark.parametrize("newline", ["\n", " ", "\r\n"])
def test_a_whole_kernel(newline):
    read = read_c(LDMATRIX.replace("\n", newline))
    assert read.formula == "(warp * 16 + lane % 16) * 40 + (k + lane / 16 * 8)"
    assert (read.unit, read.dtype.name, read.shape, read.pitch) == ("elements", "f16", (128, 40), 40)
    assert (read.free, read.constants, read.ranges) == (("k", "warp"), (), {"k": (0, 16, 16)})
    assert find(read.instruction) == find("ldmatrix.x4")


def test_a_vector_store_in_a_loop_over_threads():
    read = read_c(STORE)
    assert read.formula == "(lane + i_pass * 32) / 8 * 36 + (lane + i_pass * 32) % 8 * 4"
    assert read.ranges == {"i_pass": (0, 3, 1)}
    assert find(read.instruction) == find("st.shared.v4.b32")


@pytest.mark.parametrize(
    ("text", "formula", "unit"),
    [
        ("(lane%16)*P + k", "(lane%16)*P + k", None),
        ("threadIdx.x * 8u + threadIdx.y", "threadIdx.x * 8u + threadIdx.y", None),
        ("#define A 8 #define B 4 int i = lane * A + B;", "lane * 8 + 4", None),
        ("#define P 40 (lane % 16) * P", "lane % 16 * 40", None),
        ("#define P 32 + 8\nlane * P", "lane * 32 + 8", None),
        ("#if 0\n#define P 1\n#else\n#define P 2\n#endif\nlane * P", "lane * 2", None),
        ("int r = lane % 8; // the row int i = r * 8;", "lane % 8 * 8", None),
        ("int lane = threadIdx.x & 31; int i = lane; i <<= 3; i ^= 8", "(lane << 3) ^ 8", None),
        ("int i = lane; if (lane >= 16) i += 8;", "lane >= 16 ? lane + 8 : lane", None),
        ("(tid >> 5) * 512 + tid % 32", "warp * 512 + lane", None),
        ("unsigned i = lane; i - 1", "lane - 1u", None),
        ("int\u00a0i = lane\u200b × 8 − 8;", "lane * 8 - 8", None),
        ("lane * 8 * sizeof(half)", "lane * 8 * 2", "bytes"),
        ("lane * (16 / sizeof(half))", "lane * 8", None),
        ("tile + lane * 8", "lane * 8", "elements"),
        ("&tile[lane * 8]", "lane * 8", "elements"),
        ("half t[8][72]; float4 v = ((float4*)t[1])[lane]; sum += v.x;", "72 + lane * 8", "elements"),
        ("half t[8][72]; reinterpret_cast<float4&>(t[lane][0]) = v;", "lane * 72", "elements"),
        ("(char*)tile + lane * 16", "lane * 16", "bytes"),
        ("__cvta_generic_to_shared(tile) + lane * 16", "lane * 16", "bytes"),
        ("half t[512]; __cvta_generic_to_shared(t + lane * 8) + 32", "lane * 8 * 2 + 32", "bytes"),
        ('int a = lane * 16; asm("ld.shared.b32 %0, [%1+4];" : "=r"(v) : "r"(a));', "lane * 16 + 4", "bytes"),
        ("half t[8][72]; load_matrix(regs, &t[lane][8]);", "lane * 72 + 8", "elements"),
        ("__device__ int f(int lane) { return lane * 3; }", "lane * 3", None),
        ("smem_ptr + lane * 8 * sizeof(half)", "lane * 8 * 2", "bytes"),
        ("half (*p)[40] = (half(*)[40])smem; ldsm<4>(r, &p[lane][8]);", "lane * 40 + 8", "elements"),
        ("int w = __shfl_sync(0xffffffff, threadIdx.x / 32, 0); w * 512 + lane", "warp * 512 + lane", None),
        ("for (int k = 0; k < K; k += 16) { int i = lane * 64 + k; }", "lane * 64 + k_pass * 16", None),
        (SWIZZLE, "(lane * 64) ^ (((lane * 64) >> 3) & 56)", "elements"),
    ],
)
def test_the_formula_and_its_unit(text, formula, unit):
    read = read_c(text)
    assert (read.formula, read.unit) == (formula, unit)


def test_missing_constants_are_told_from_variables():
    read = read_c("int i = lane * kStride + BK * k + threadIdx.y;")
    assert (read.free, read.constants) == (("BK", "k", "kStride", "threadIdx_y"), ("BK", "kStride"))


DOUBLING_MACROS = "".join(f"#define M{n + 1} (M{n} + M{n})\n" for n in range(60)) + "M60"
DOUBLING_CALLS = "".join(f"int f{n + 1}(int x) {{ f{n}(x); f{n}(x); f{n}(x); return x; }}" for n in range(15))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("&tile[lane][0]", r"row pitch of tile .* __shared__ half tile\["),
        ("int a = 1;\nint b = a + * ;", "line 2, column 15"),
        ("lane\u200b + )", "column 9"),
        ("int i = table[0]; i * lane", "value read from table"),
        ("int i = f(lane); i + 1", "function f is not defined"),
        ("int a = lane; for (int k = 0; k < 4; k++) { a += 8; }", "changes from one pass"),
        ("#define A 8", "no index"),
        ("int f(int x) { return f(x); } f(1)", "depth of 16"),
        pytest.param("lane;" * 10_001, "50,000 characters", id="long"),
        pytest.param("(" * 5000, "nested too deeply", id="deep"),
        pytest.param("{" * 5000, "nested too deeply", id="blocks"),
        pytest.param(DOUBLING_MACROS, "20,000 tokens", id="macros"),
        pytest.param(DOUBLING_CALLS + "f15(1)", "20,000 operations", id="calls"),
        pytest.param("int x = lane;" + "x ^= x + 1;" * 60, "2,000 characters", id="variables"),
    ],
)
def test_bad_code_is_explained_at_once(text, message):
    start = time.process_time()
    with pytest.raises(Error, match=message):
        read_c(text)
    assert time.process_time() - start < 1


def test_damaged_code_gives_a_formula_or_a_message():
    rng = random.Random(0)
    for _ in range(1000):
        text = rng.choice([LDMATRIX, SWIZZLE, STORE]).replace("\n", rng.choice("\n "))
        at, other = rng.randrange(len(text)), rng.randrange(len(text))
        read = None
        with suppress(Error):
            read = read_c(text[:at] + text[other : other + rng.randrange(6)] + text[at + rng.choice([0, 1, 9, 999]) :])
        if read:
            evaluate(read.formula, dict.fromkeys(("lane", *read.free), np.arange(32)), np.zeros(32, bool))


def test_a_paste_of_500_ordinary_lines_is_read():
    lines = [f"    const int offset_{at} = lane % 16 * 72 + {at};  // in elements\n" for at in range(500)]
    assert per_lane(read_c("".join(lines)).formula).tolist() == [lane % 16 * 72 + 499 for lane in range(32)]
