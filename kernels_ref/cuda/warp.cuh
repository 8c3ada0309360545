// What the reference kernels share. Each of them runs as one warp.
#pragma once

#include <cstdint>

// An f16 as its bits: these kernels move halves but leave the arithmetic to the tensor core.
using half_bits = uint16_t;

__device__ inline uint32_t shared_address(const void* pointer) {
    return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

// Lanes 8i to 8i + 7 each point to one 16-byte row of matrix i, which lands in register i of the whole warp.
__device__ inline void ldmatrix_x4(uint32_t (&fragment)[4], const half_bits* row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(fragment[0]), "=r"(fragment[1]), "=r"(fragment[2]), "=r"(fragment[3])
                 : "r"(shared_address(row))
                 : "memory");
}

// A group of four lanes holds rows g and g + 8 of a 16x8 accumulator, two neighbouring columns to a lane.
template <typename T>
__device__ inline void store_accumulator(T (*matrix)[8], const T (&fragment)[4]) {
    const int row = threadIdx.x / 4, column = threadIdx.x % 4 * 2;
    matrix[row][column] = fragment[0];
    matrix[row][column + 1] = fragment[1];
    matrix[row + 8][column] = fragment[2];
    matrix[row + 8][column + 1] = fragment[3];
}
