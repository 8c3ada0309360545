// One k step of a GEMM: D (16x8, f32) = A (16x16, f16) x B (16x8, f16), all row-major. Needs sm_80.
#include "warp.cuh"

extern "C" __global__ void load_multiply_store(const half_bits* a, const half_bits* b, float (*d)[8]) {
    __shared__ alignas(128) half_bits a_tile[16][16], b_tile[16][8];
    const int lane = threadIdx.x;
    for (int i = lane; i < 16 * 16; i += 32) a_tile[i / 16][i % 16] = a[i];
    for (int i = lane; i < 16 * 8; i += 32) b_tile[i / 8][i % 8] = b[i];
    __syncwarp();

    // mma wants A's 8x8 blocks in the order top left, bottom left, top right, bottom right.
    uint32_t fa[4];
    ldmatrix_x4(fa, &a_tile[lane % 16][lane / 16 * 8]);

    // A register of B holds two neighbours in k, which are a row apart in memory: hence .trans.
    uint32_t fb[2];
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                 : "=r"(fb[0]), "=r"(fb[1])
                 : "r"(shared_address(b_tile[lane % 16]))
                 : "memory");

    float acc[4] = {};
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(acc[0]), "+f"(acc[1]), "+f"(acc[2]), "+f"(acc[3])
                 : "r"(fa[0]), "r"(fa[1]), "r"(fa[2]), "r"(fa[3]), "r"(fb[0]), "r"(fb[1]));

    store_accumulator(d, acc);
}
