#include "kernels/blocks/codes.h"

#include "kernels/quant/dot.h"

namespace ft::kernels {
namespace {

using namespace simd;

template <class Reader>
[[gnu::noinline]] void unpack_with(const uint8_t* units, size_t count, uint8_t* bytes) {
  const Reader reader;
  for (; count != 0; --count, units = opaque(units + Reader::kBytes), bytes = opaque(bytes + 16 * kUnitVectors)) {
    [&]<size_t... kCode>(std::index_sequence<kCode...>) __attribute__((always_inline)) {
      const u16x8 codes[] = {reader.template read<kCode>(units)...};
      (store(bytes + 16 * kCode, codes[kCode]), ...);
    }(std::make_index_sequence<kUnitVectors>{});
  }
}

}  // namespace

uint16_t flipped_bits() {
  const Dot dot = probe_dot();
  return dot == Dot::kSigned ? 0x8080 : dot == Dot::kUnusable ? 0x8000 : 0;
}

u8x16 iq4_levels() {
  static constexpr int8_t kLevels[] = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};
  return load<u8x16>(kLevels) ^ 0x80;
}

void unpack_units(int bits, bool has_table, const uint8_t* units, size_t count, uint8_t* bytes) {
  with_reader(bits, has_table,
              [&]<class Reader>(std::type_identity<Reader>) { unpack_with<Reader>(units, count, bytes); });
}

}  // namespace ft::kernels
