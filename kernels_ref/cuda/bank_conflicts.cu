// ldmatrix.x4 on the first eight columns of a 32x64 f16 tile, stored in three ways. Needs sm_75.
// All three fill the same registers. Only their cost differs.
#include "warp.cuh"

constexpr int ROWS = 32, COLUMNS = 64, PADDING = 8;

// A row is 128 bytes, so every row starts in bank 0: 32 wavefronts.
__device__ inline int plain(int row, int column) { return row * COLUMNS + column; }

// Each row starts four banks after the one before: 4 wavefronts, for an eighth more memory.
__device__ inline int padded(int row, int column) { return row * (COLUMNS + PADDING) + column; }

// Swizzle<3,3,3> shuffles each row's 16-byte chunks by the row's number: 4 wavefronts, for no more memory.
__device__ inline int swizzled(int row, int column) { return row * COLUMNS + (column ^ row % 8 * 8); }

// The writer and the reader must go through the same `offset`.
template <int (*offset)(int, int)>
__device__ void store_then_load(const half_bits (*matrix)[COLUMNS], uint32_t (*registers)[4]) {
    __shared__ alignas(128) half_bits tile[ROWS * (COLUMNS + PADDING)];
    const int lane = threadIdx.x;
    for (int row = 0; row < ROWS; ++row)
        for (int column = lane; column < COLUMNS; column += 32) tile[offset(row, column)] = matrix[row][column];
    __syncwarp();

    ldmatrix_x4(registers[lane], &tile[offset(lane, 0)]);
}

extern "C" __global__ void rows_plain(const half_bits (*matrix)[COLUMNS], uint32_t (*registers)[4]) {
    store_then_load<plain>(matrix, registers);
}

extern "C" __global__ void rows_padded(const half_bits (*matrix)[COLUMNS], uint32_t (*registers)[4]) {
    store_then_load<padded>(matrix, registers);
}

extern "C" __global__ void rows_swizzled(const half_bits (*matrix)[COLUMNS], uint32_t (*registers)[4]) {
    store_then_load<swizzled>(matrix, registers);
}
