// A b1 multiply with A's registers reversed, D's rotated by two, and one zero register as all of C. Needs sm_80.
//
// Reversing A swaps its upper and lower rows, and rotating D swaps them back. But it also swaps A's two halves
// in k, which nothing undoes: D is A x B only if B's two registers trade places as well.
#include "warp.cuh"

// A is 16 rows and B is 8 columns, each of 256 bits.
extern "C" __global__ void permuted_b1(const uint32_t (*a)[8], const uint32_t (*b)[8], int (*d)[8]) {
    const int group = threadIdx.x / 4, word = threadIdx.x % 4;
    const uint32_t fa[4] = {a[group][word], a[group + 8][word], a[group][word + 4], a[group + 8][word + 4]};
    const uint32_t fb[2] = {b[group][word], b[group][word + 4]};

    int acc[4];
    asm volatile("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc "
                 "{%2, %3, %0, %1}, {%7, %6, %5, %4}, {%8, %9}, {%10, %10, %10, %10};"
                 : "=r"(acc[0]), "=r"(acc[1]), "=r"(acc[2]), "=r"(acc[3])
                 : "r"(fa[0]), "r"(fa[1]), "r"(fa[2]), "r"(fa[3]), "r"(fb[0]), "r"(fb[1]), "r"(0));

    store_accumulator(d, acc);
}
