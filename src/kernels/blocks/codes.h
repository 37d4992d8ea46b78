// A unit is the codes of a panel for 16 inputs. As bytes it is eight vectors: for each step of four inputs, two vectors
// in which a lane is an output. It is stored in as many vectors as a code has bits.
#pragma once

#include <algorithm>

#include "base/simd.h"
#include "kernels/blocks/formats.h"

namespace ft::kernels {

inline constexpr size_t kUnitInputs = kLeastBlock;
inline constexpr size_t kUnitVectors = 8;

// `width` bits of a code, from bit `to` on, which a stored vector has from bit `from` on.
struct Piece {
  uint8_t code;
  uint8_t vector;
  uint8_t from;
  uint8_t to;
  uint8_t width;
};

// As many whole codes as fit go in each vector, and the others are cut up to fill the bits above them.
struct Pieces {
  constexpr explicit Pieces(int bits) {
    const int whole = 8 / bits;
    int code = 0;
    for (; code < whole * bits; ++code) add(code, code / whole, code % whole * bits, 0, bits);
    for (int vector = 0, to = 0; vector < bits; ++vector) {
      for (int from = whole * bits, width = 0; from < 8; from += width) {
        width = std::min(8 - from, bits - to);
        add(code, vector, from, to, width);
        to = (to + width) % bits;
        if (to == 0) ++code;
      }
    }
  }

  constexpr void add(int code, int vector, int from, int to, int width) {
    const auto byte = [](int value) { return static_cast<uint8_t>(value); };
    all[count++] = {byte(code), byte(vector), byte(from), byte(to), byte(width)};
  }

  Piece all[12]{};
  size_t count = 0;
};

// The top bits of each two bytes that are flipped in 8-bit codes and in levels, to suit this CPU's dot product.
uint16_t flipped_bits();
// IQ4's levels plus 128.
simd::u8x16 iq4_levels();

// Reads units of one width. It holds what its loops need in registers.
template <int kBits, bool kHasTable = false>
class UnitReader {
 public:
  static constexpr size_t kBytes = size_t{16} * kBits;
  // Whether a code can be 128 or more.
  static constexpr bool kIsWide = kBits == 8 || kHasTable;

  FT_INLINE UnitReader() {
    if constexpr (kHasTable) {
      const auto flips = flipped_bits();
      // Where only odd bytes are flipped, the table cannot do it.
      table_ = iq4_levels() ^ static_cast<uint8_t>(flips);
      odd_flips_ = simd::splat<simd::u16x8>(static_cast<uint16_t>(flips ^ flips << 8) & 0x8000);
    }
  }

  // Vector kCode of the unit, as bytes.
  template <size_t kCode, bool kMayFlipOdd = true>
  FT_INLINE simd::u16x8 read(const uint8_t* unit) const {
    using namespace simd;
    u16x8 codes{};
    [&]<size_t... kIndex>(std::index_sequence<kIndex...>) __attribute__((always_inline)) {
      ((codes |= piece<kCode, kIndex>(unit)), ...);
    }(std::make_index_sequence<kPieces.count>{});
    if constexpr (kHasTable) codes = std::bit_cast<u16x8>(look_up(table_, std::bit_cast<u8x16>(codes)));
    return kHasTable && kMayFlipOdd ? codes ^ odd_flips_ : codes;
  }

 private:
  static constexpr Pieces kPieces{kBits};

  template <size_t kCode, size_t kIndex>
  FT_INLINE static simd::u16x8 piece(const uint8_t* unit) {
    using namespace simd;
    constexpr Piece kPiece = kPieces.all[kIndex];
    if constexpr (kPiece.code != kCode) return u16x8{};
    const u16x8 shifted = load<u16x8>(unit + 16 * size_t{kPiece.vector}) >> (kPiece.from - kPiece.to);
    return kBits == 8 ? shifted : shifted & constant<uint16_t{0x0101 * ((1 << kPiece.width) - 1) << kPiece.to}>();
  }

  simd::u8x16 table_{};
  simd::u16x8 odd_flips_{};
};

// Calls `use` with the type_identity of the UnitReader for codes of that width.
template <class Use>
FT_INLINE auto with_reader(int bits, bool has_table, Use use) {
  if (has_table) return use(std::type_identity<UnitReader<4, true>>{});
  switch (bits) {
    case 2: return use(std::type_identity<UnitReader<2>>{});
    case 3: return use(std::type_identity<UnitReader<3>>{});
    case 4: return use(std::type_identity<UnitReader<4>>{});
    case 5: return use(std::type_identity<UnitReader<5>>{});
    case 6: return use(std::type_identity<UnitReader<6>>{});
    default: return use(std::type_identity<UnitReader<8>>{});
  }
}

// Stored units to units of bytes.
void unpack_units(int bits, bool has_table, const uint8_t* units, size_t count, uint8_t* bytes);

}  // namespace ft::kernels
