#include "kernels/blocks/tiles.h"

#include "kernels/gemm/tile.h"

namespace ft::kernels {
namespace {

using namespace simd;

// The integer sums of one term or, with kScaledPairs, of a few in a row.
template <Method kMethod, size_t kRows, size_t kPanels>
class TermSums {
 public:
  FT_INLINE explicit TermSums(const std::byte* terms) : terms_(terms) {
    const std::byte* starts = opaque(terms + offsetof(Term, start));
    FT_UNROLL for (size_t row = 0; row < kRows; ++row) {
      FT_UNROLL for (i32x4& sum : sums_[row]) sum = broadcast<i32x4>(starts, row);
    }
  }

  FT_INLINE void begin(const std::byte* terms) {
    words_ = opaque(terms + sizeof(Term));
    if constexpr (kMethod == Method::kScaledPairs) {
      const std::byte* multiples = opaque(terms + offsetof(Term, multiple));
      FT_UNROLL for (size_t row = 0; row < kRows; ++row) multiples_[row] = broadcast<i32x4>(multiples, row);
    }
  }

  // Takes the vectors of a step.
  FT_INLINE void add(std::array<u16x8, 2 * kPanels> vectors) {
    auto codes = std::bit_cast<std::array<i16x8, kVectors>>(vectors);
    add_products(codes, words_);
    if constexpr (kMethod == Method::kHalves) {
      FT_UNROLL for (i16x8& each : codes) each >>= 8;
      add_products(codes, opaque(words_ + 32));
    }
    words_ = opaque(words_ + 4);
  }

  template <bool kHasMins>
  FT_INLINE void scale_into(float* target, const float* scales, const float* mins) const {
    const std::byte* totals = kHasMins ? opaque(terms_ + offsetof(Term, total)) : nullptr;
    f32x4 row_scales[kRows];
    f32x4 row_totals[kRows];
    FT_UNROLL for (size_t row = 0; row < kRows; ++row) {
      row_scales[row] = broadcast<f32x4>(terms_, row);
      row_totals[row] = kHasMins ? broadcast<f32x4>(totals, row) : f32x4{};
    }
    FT_UNROLL for (size_t v = 0; v < kVectors; ++v) {
      const size_t from = v / 2 * kPanelScales + v % 2 * 4;
      const auto scale = load<f32x4>(scales + from);
      const f32x4 min = kHasMins ? load<f32x4>(mins + from) : f32x4{};
      FT_UNROLL for (size_t row = 0; row < kRows; ++row) {
        const i32x4 sum = kMethod == Method::kRuns ? widened(std::bit_cast<i16x8>(sums_[row][v])) : sums_[row][v];
        float* at = target + (kRows == 1 ? v / 2 * kSumsStride + v % 2 * 4 : row * kSumsStride + 4 * v);
        const f32x4 value = madd(convert<f32x4>(sum) * scale, row_scales[row], load<f32x4>(at));
        store(at, kHasMins ? madd(min, row_totals[row], value) : value);
      }
    }
  }

 private:
  static constexpr size_t kVectors = 2 * kPanels;

  // The pointer moves and the offsets stay, for the reason that StripCursor gives.
  template <class V>
  FT_INLINE static V broadcast(const std::byte* first, size_t row) {
    return splat<V>(load<Lane<V>>(first + row * term_bytes(kMethod)));
  }

  FT_INLINE static i32x4 widened(i16x8 pairs) { return dot_halves(pairs, constant<int16_t{1}>()); }

  FT_INLINE void add_products(const std::array<i16x8, kVectors>& codes, const std::byte* words) {
    FT_UNROLL for (size_t v = 0; v < kVectors; ++v) {
      FT_UNROLL for (size_t row = 0; row < kRows; ++row) {
        i32x4& sum = sums_[row][v];
        const auto left = broadcast<i32x4>(words, row);
        const auto right = std::bit_cast<i32x4>(codes[v]);
        if constexpr (kMethod == Method::kHalves) {
          sum += dot_halves(codes[v], std::bit_cast<i16x8>(left));
        } else if constexpr (kMethod == Method::kBytes) {
          sum = dot_bytes(left, right, sum);
        } else if constexpr (kMethod == Method::kPairs) {
          sum += widened(dot_byte_pairs(left, right));
        } else if constexpr (kMethod == Method::kScaledPairs) {
          sum += dot_halves(dot_byte_pairs(left, right), std::bit_cast<i16x8>(multiples_[row]));
        } else {
          sum = std::bit_cast<i32x4>(std::bit_cast<u16x8>(sum) + std::bit_cast<u16x8>(dot_byte_pairs(left, right)));
        }
      }
    }
  }

  const std::byte* terms_;
  const std::byte* words_ = nullptr;
  i32x4 multiples_[kRows] = {};
  i32x4 sums_[kRows][kVectors];
};

template <class Reader, Method kMethod, size_t kRows>
[[gnu::noinline]] void multiply_terms(const TermList& list, const PanelSlice* panels, float* sums) {
  constexpr size_t kPanels = kRows == 1 ? kRowPanels : kStripPanels;
  constexpr size_t kStride = kRows * term_bytes(kMethod);
  const PanelSlice panel = *panels;
  const Reader reader;
  const uint8_t* units[kPanels];
  for (const std::byte *terms = list.terms(), *end = terms + list.count * kStride; terms != end;) {
    const auto* first = reinterpret_cast<const Term*>(terms);
    TermSums<kMethod, kRows, kPanels> integers(terms);
    const auto step = [&]<size_t kStep>() __attribute__((always_inline)) {
      constexpr bool kFlipsOdd = kMethod == Method::kHalves;
      std::array<u16x8, 2 * kPanels> codes;
      FT_UNROLL for (size_t i = 0; i < kPanels; ++i) {
        codes[2 * i] = reader.template read<2 * kStep, kFlipsOdd>(units[i]);
        codes[2 * i + 1] = reader.template read<2 * kStep + 1, kFlipsOdd>(units[i]);
      }
      integers.add(codes);
    };
    const auto any_step = [&](size_t k) __attribute__((always_inline)) {
      k == 0   ? step.template operator()<0>()
      : k == 1 ? step.template operator()<1>()
      : k == 2 ? step.template operator()<2>()
               : step.template operator()<3>();
    };
    for (bool goes_on = true; goes_on; terms += kStride) {
      const auto* term = reinterpret_cast<const Term*>(terms);
      FT_UNROLL for (size_t i = 0; i < kPanels; ++i) {
        units[i] = opaque((i == 0 ? panel : panels[i]).units + term->unit * Reader::kBytes);
      }
      integers.begin(terms);
      walk_depth(panel.steps, any_step,
                 [&] { FT_UNROLL for (const uint8_t*& unit : units) unit = opaque(unit + Reader::kBytes); });
      goes_on = kMethod == Method::kScaledPairs && term->goes_on;
    }
    const auto of_group = [&](const float* values) { return opaque(values + first->weight_scale * kPanelOutputs); };
    if (kMethod == Method::kScaledPairs || panel.mins == nullptr) {
      integers.template scale_into<false>(opaque(sums), of_group(panel.scales), nullptr);
    } else {
      integers.template scale_into<true>(opaque(sums), of_group(panel.scales), of_group(panel.mins));
    }
  }
}

using Bytes = UnitReader<8>;

}  // namespace

Tile row_tile(const Slicing& slices, Method method) {
  return with_reader(slices.bits, slices.has_table, [&]<class Reader>(std::type_identity<Reader>) -> Tile {
    if constexpr (kIsRelaxed) {
      if (method == Method::kHalves) return nullptr;
      if (method == Method::kScaledPairs) return multiply_terms<Bytes, Method::kScaledPairs, 1>;
      if (method == Method::kBytes) return multiply_terms<Reader, Method::kBytes, 1>;
      return multiply_terms<Reader, (Reader::kIsWide ? Method::kPairs : Method::kRuns), 1>;
    } else {
      return multiply_terms<Reader, Method::kHalves, 1>;
    }
  });
}

Tile strip_tile(Method method) {
  if constexpr (kIsRelaxed) {
    if (method == Method::kScaledPairs) return multiply_terms<Bytes, Method::kScaledPairs, kStripRows>;
    if (method == Method::kBytes) return multiply_terms<Bytes, Method::kBytes, kStripRows>;
    if (method == Method::kPairs) return multiply_terms<Bytes, Method::kPairs, kStripRows>;
    if (method == Method::kRuns) return multiply_terms<Bytes, Method::kRuns, kStripRows>;
  }
  return multiply_terms<Bytes, Method::kHalves, kStripRows>;
}

}  // namespace ft::kernels
