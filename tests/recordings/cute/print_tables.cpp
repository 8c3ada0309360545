// Prints CuTe's Blackwell layouts and descriptors as JSON lines. README.md says how to build it.
#include <cstdio>
#include <string>

#include <cute/tensor.hpp>
#include <cute/atom/copy_traits_sm100.hpp>
#include <cute/atom/mma_traits_sm100.hpp>
#include <cute/atom/mma_traits_sm120.hpp>
#include <cute/atom/mma_traits_sm120_sparse.hpp>

using namespace cute;
using cutlass::float_e2m1_t;
using cutlass::float_ue4m3_t;
using cutlass::float_ue8m0_t;
using UMMA::Major;
using UMMA::ScaleIn;

// These layouts are sums over the bits of their two indices, so the value at each power of two gives the whole table.
template <class Value>
void table(std::string name, int rows, int columns, Value value) {
  for (int row = 0; row < rows; ++row)
    for (int column = 0; column < columns; ++column) {
      long sum = 0;
      for (int bit = 1; bit < rows || bit < columns; bit *= 2)
        sum += (row & bit ? long(value(bit, 0)) : 0) + (column & bit ? long(value(0, bit)) : 0);
      if (sum != long(value(row, column))) std::abort();
    }
  std::printf("{\"name\": \"%s\", \"rows\": [", name.c_str());
  for (int bit = 1; bit < rows; bit *= 2) std::printf("%s%ld", bit > 1 ? ", " : "", long(value(bit, 0)));
  std::printf("], \"columns\": [");
  for (int bit = 1; bit < columns; bit *= 2) std::printf("%s%ld", bit > 1 ? ", " : "", long(value(0, bit)));
  std::printf("]}\n");
}

template <class Layout>
void table(std::string name, Layout layout, int bits = 1) {
  table(name, size<0>(layout), size<1>(layout) / bits, [&](int i, int j) { return layout(i, j * bits) / bits; });
}

template <class Atom, bool scaled, bool sparse>
void multiply(std::string name) {
  using Traits = MMA_Traits<Atom>;
  table(name + " a", typename Traits::ALayout{});
  table(name + " b", typename Traits::BLayout{});
  table(name + " c", typename Traits::CLayout{});
  if constexpr (scaled) table(name + " sfa", typename Traits::SFALayout{});
  if constexpr (scaled) table(name + " sfb", typename Traits::SFBLayout{});
  if constexpr (sparse) table(name + " metadata", typename Traits::ELayout{});
}

template <class Atom>
void move(std::string name) {
  table(name + " source", typename Copy_Traits<Atom>::SrcLayout{}, 8);
  table(name + " destination", typename Copy_Traits<Atom>::DstLayout{}, 8);
}

// The tensor-memory address of each thread's register.
template <class Atom, bool store>
void tensor_move(std::string name) {
  using Traits = Copy_Traits<Atom>;
  conditional_t<store, typename Traits::SrcLayout, typename Traits::DstLayout> held;
  table(name, 32, size<1>(held) / 32, [&](int i, int j) { return typename Traits::ValID{}(held(i, j * 32)) / 32; });
}

template <class Fragment, class Shape>
void tensor_tile(std::string name, Shape shape, int rows) {
  auto tile = layout<0>(Fragment::make(make_shape(shape, _1{}, _1{})).layout());
  table(name, rows, size<1>(tile), [&](int i, int j) { return tile(i, j); });
}

void number(const char* name, const char* immediates, unsigned long value) {
  std::printf("{\"name\": \"%s\", \"immediates\": {%s}, \"value\": %lu}\n", name, immediates, value);
}

#define TENSOR_MOVE(shape, lanes, bits, n)                                                   \
  tensor_move<SM100_TMEM_LOAD_##lanes##dp##bits##b##n##x, false>("tcgen05.ld." shape ".x" #n); \
  tensor_move<SM100_TMEM_STORE_##lanes##dp##bits##b##n##x, true>("tcgen05.st." shape ".x" #n);
#define UP_TO_32(...)                                                                  \
  TENSOR_MOVE(__VA_ARGS__, 1) TENSOR_MOVE(__VA_ARGS__, 2) TENSOR_MOVE(__VA_ARGS__, 4) \
  TENSOR_MOVE(__VA_ARGS__, 8) TENSOR_MOVE(__VA_ARGS__, 16) TENSOR_MOVE(__VA_ARGS__, 32)
#define UP_TO_64(...) UP_TO_32(__VA_ARGS__) TENSOR_MOVE(__VA_ARGS__, 64)
#define UP_TO_128(...) UP_TO_64(__VA_ARGS__) TENSOR_MOVE(__VA_ARGS__, 128)

int main() {
  using F4 = float_e2m1_t;
  using F8 = float_e4m3_t;
  namespace scaled = SM120::BLOCKSCALED;
  multiply<SM120_16x8x32_TN<F4, F8, float>, false, false>("mma.kind::f8f6f4");
  multiply<scaled::SM120_16x8x32_TN_VS<F8, F8, float, float_ue8m0_t, 32>, true, false>("mma.kind::mxf8f6f4");
  multiply<scaled::SM120_16x8x64_TN_VS<F4, F4, float, float_ue8m0_t, 32>, true, false>("mma.kind::mxf4");
  multiply<scaled::SM120_16x8x64_TN_VS<F4, F4, float, float_ue4m3_t, 16>, true, false>("mma.kind::mxf4nvf4");
  std::string sp = "mma.sp::ordered_metadata.kind::";
  multiply<SM120::SPARSE::SM120_SPARSE_16x8x64_TN<F8, F8, float>, false, true>(sp + "f8f6f4");
  multiply<scaled::SPARSE::SM120_SPARSE_16x8x64_TN_VS<F8, F8, float, float_ue8m0_t, 64>, true, true>(sp + "mxf8f6f4");
  multiply<scaled::SPARSE::SM120_SPARSE_16x8x128_TN_VS<F4, F4, float, float_ue8m0_t, 64>, true, true>(sp + "mxf4");
  multiply<scaled::SPARSE::SM120_SPARSE_16x8x128_TN_VS<F4, F4, float, float_ue4m3_t, 32>, true, true>(sp + "mxf4nvf4");

  move<SM100_U8x8_LDSM_T>("ldmatrix.m16n16.x1.trans.b8");
  move<SM100_U8x16_LDSM_T>("ldmatrix.m16n16.x2.trans.b8");
  move<SM100_SU4_DU8x16_x1_LDSM_N>("ldmatrix.m8n16.x1.b8x16.b4x16_p64");
  move<SM100_SU4_DU8x16_x2_LDSM_N>("ldmatrix.m8n16.x2.b8x16.b4x16_p64");
  move<SM100_SU4_DU8x16_x4_LDSM_N>("ldmatrix.m8n16.x4.b8x16.b4x16_p64");
  move<SM100_SU6_DU8x16_x1_LDSM_N>("ldmatrix.m8n16.x1.b8x16.b6x16_p32");
  move<SM100_SU6_DU8x16_x2_LDSM_N>("ldmatrix.m8n16.x2.b8x16.b6x16_p32");
  move<SM100_SU6_DU8x16_x4_LDSM_N>("ldmatrix.m8n16.x4.b8x16.b6x16_p32");
  move<SM100_U8x4_STSM_T>("stmatrix.m16n8.x1.trans.b8");
  move<SM100_U8x8_STSM_T>("stmatrix.m16n8.x2.trans.b8");
  move<SM100_U8x16_STSM_T>("stmatrix.m16n8.x4.trans.b8");

  UP_TO_128("32x32b", 32, 32)
  UP_TO_128("16x32bx2", 16, 32)
  UP_TO_128("16x64b", 16, 64)
  UP_TO_64("16x128b", 16, 128)
  UP_TO_32("16x256b", 16, 256)

  tensor_tile<UMMA::tmem_frg_1sm<float>>("tcgen05.mma.m64n256k16 d", Shape<_64, _256>{}, 64);
  tensor_tile<UMMA::tmem_frg_1sm<float>>("tcgen05.mma.m128n32k16 d", Shape<_128, _32>{}, 128);
  tensor_tile<UMMA::tmem_e_frg<tfloat32_t>>("tcgen05.mma.sp.tf32 metadata", Shape<_128, _16>{}, 128);
  tensor_tile<UMMA::tmem_e_frg<half_t>>("tcgen05.mma.sp.f16 metadata", Shape<_128, _32>{}, 128);
  tensor_tile<UMMA::tmem_e_frg<uint8_t>>("tcgen05.mma.sp.e4m3 metadata", Shape<_128, _64>{}, 128);
  tensor_tile<UMMA::tmem_e_frg<F4>>("tcgen05.mma.sp.kind::mxf4 metadata", Shape<_128, _128>{}, 128);
  constexpr auto copied = UMMA::TmemAllocMode::ScaleFactorDuplicated4by1;
  tensor_tile<UMMA::tmem_sf_frg<float_ue4m3_t, 16, 1, true, copied>>(
      "tcgen05.mma.m128n256k64.kind::mxf4nvf4 sfa", Shape<_128, Shape<_16, _4>>{}, 128);
  tensor_tile<UMMA::tmem_sf_frg<float_ue4m3_t, 16, 1, false, copied>>(
      "tcgen05.mma.m128n256k64.kind::mxf4nvf4 sfb", Shape<_256, Shape<_16, _4>>{}, 256);

  using UMMA::make_instr_desc;
  using UMMA::make_instr_desc_block_scaled;
  using cutlass::detail::float_e2m1_unpacksmem_t;
  using cutlass::detail::float_e2m3_unpacksmem_t;
  using cutlass::detail::float_e3m2_unpacksmem_t;
  constexpr auto K = Major::K, MN = Major::MN;
  constexpr auto One = ScaleIn::One, Neg = ScaleIn::Neg;
  number("tcgen05.mma.m128n256k16.f32.f16.f16", "", make_instr_desc<half_t, half_t, float, 128, 256, K, K>().desc_);
  number("tcgen05.mma.m64n8k16.f16.f16.f16", R"("transpose_a": 1, "scale_b": -1)",
         make_instr_desc<half_t, half_t, half_t, 64, 8, MN, K, One, Neg>().desc_);
  number("tcgen05.mma.m64n72k16.bf16", R"("transpose_b": 1, "scale_a": -1)",
         make_instr_desc<bfloat16_t, bfloat16_t, float, 64, 72, K, MN, Neg>().desc_);
  number("tcgen05.mma.sp.m128n64k16.tf32", "",
         make_instr_desc<tfloat32_t, tfloat32_t, float, 128, 64, K, K, One, One, UMMA::Saturate::False, true>().desc_);
  number("tcgen05.mma.m128n48k32.satfinite.s32.s8.u8", "",
         make_instr_desc<int8_t, uint8_t, int32_t, 128, 48, K, K, One, One, UMMA::Saturate::True>().desc_);
  number("tcgen05.mma.f32.e5m2.e2m1", "",
         make_instr_desc<float_e5m2_t, float_e2m1_unpacksmem_t, float, 128, 64, K, K>().desc_);
  number("tcgen05.mma.f32.e2m3.e3m2", "",
         make_instr_desc<float_e2m3_unpacksmem_t, float_e3m2_unpacksmem_t, float, 128, 64, K, K>().desc_);
  number("tcgen05.mma.kind::mxf4nvf4", "", make_instr_desc_block_scaled<F4, F4, float, float_ue4m3_t, 128, 64, K, K>().desc_);
  auto with_ids = make_instr_desc_block_scaled<F8, F8, float, float_ue8m0_t, 128, 64, K, K>();
  with_ids.a_sf_id_ = 1;
  with_ids.b_sf_id_ = 2;
  number("tcgen05.mma.kind::mxf8f6f4", R"("byte_id_a": 1, "byte_id_b": 2)", with_ids.desc_);

  using UMMA::LayoutType;
  for (auto [width, mode] : {std::pair{0, LayoutType::SWIZZLE_NONE}, {32, LayoutType::SWIZZLE_32B},
                             {64, LayoutType::SWIZZLE_64B}, {128, LayoutType::SWIZZLE_128B}}) {
    UMMA::SmemDescriptor shared;
    shared.start_address_ = 0x123;
    shared.leading_byte_offset_ = 0x45;
    shared.stride_byte_offset_ = 0x67;
    shared.version_ = 1;
    shared.base_offset_ = 5;
    shared.layout_type_ = uint8_t(mode);
    std::printf("{\"name\": \"shared descriptor, swizzle %d\", \"value\": %lu}\n", width, shared.desc_);
  }
}
