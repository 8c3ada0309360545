// One m8n8k4 computes four separate products: D[p] (8x8, f32) = A[p] (8x4, f16) x B[p] (4x8, f16). Needs sm_70.
#include "warp.cuh"

__device__ inline uint32_t pair(half_bits low, half_bits high) { return low | uint32_t{high} << 16; }

extern "C" __global__ void four_products(const half_bits (*a)[8][4], const half_bits (*b)[4][8], float (*d)[8][8]) {
    // Product p belongs to lanes 4p to 4p + 3, which take the first four rows, and to the four lanes 16 above them.
    const int lane = threadIdx.x, p = lane / 4 % 4, upper = lane / 16 * 4;

    // Each lane holds one whole row of A and one whole column of B.
    const int own = upper + lane % 4;
    const uint32_t fa[2] = {pair(a[p][own][0], a[p][own][1]), pair(a[p][own][2], a[p][own][3])};
    const uint32_t fb[2] = {pair(b[p][0][own], b[p][1][own]), pair(b[p][2][own], b[p][3][own])};

    float acc[8] = {};
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3, %4, %5, %6, %7}, {%8, %9}, {%10, %11}, {%0, %1, %2, %3, %4, %5, %6, %7};"
                 : "+f"(acc[0]), "+f"(acc[1]), "+f"(acc[2]), "+f"(acc[3]),
                   "+f"(acc[4]), "+f"(acc[5]), "+f"(acc[6]), "+f"(acc[7])
                 : "r"(fa[0]), "r"(fa[1]), "r"(fb[0]), "r"(fb[1]));

    for (int i = 0; i < 8; ++i) d[p][upper + (i & 2) + (lane & 1)][(i & 4) + (lane & 2) + (i & 1)] = acc[i];
}
