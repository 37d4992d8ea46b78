#include "kernels/blocks/tiles.h"

#include "kernels/gemm/tile.h"

namespace ft::kernels {
namespace {

using namespace simd;

// The integer sums of one group.
template <Method kMethod, size_t kRows, size_t kPanels>
class GroupSums {
 public:
  FT_INLINE explicit GroupSums(const std::byte* terms) : terms_(terms), words_(opaque(terms + sizeof(Term))) {
    const std::byte* starts = opaque(terms + offsetof(Term, start));
    FT_UNROLL for (size_t row = 0; row < kRows; ++row) {
      FT_UNROLL for (i32x4& sum : sums_[row]) sum = broadcast<i32x4>(starts, row);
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
    const auto of_vector = [](const float* values, size_t v) {
      return load<f32x4>(values + v / 2 * kPanelScales + v % 2 * 4);
    };
    const f32x4 first_scales[] = {of_vector(scales, 0), of_vector(scales, 1)};
    FT_UNROLL for (size_t row = 0; row < kRows; ++row) {
      const auto scale = broadcast<f32x4>(terms_, row);
      const f32x4 total = kHasMins ? broadcast<f32x4>(totals, row) : f32x4{};
      FT_UNROLL for (size_t v = 0; v < kVectors; ++v) {
        const i32x4 sum = sums_[row][v];
        f32x4 value = convert<f32x4>(kMethod == Method::kRuns ? widened(std::bit_cast<i16x8>(sum)) : sum) *
                      (v < 2 ? first_scales[v] : of_vector(scales, v));
        float* at = target + (row + v / 2) * kSumsStride + v % 2 * 4;
        value = madd(value, scale, load<f32x4>(at));
        if constexpr (kHasMins) value = madd(of_vector(mins, v), total, value);
        store(at, value);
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
    FT_UNROLL for (size_t row = 0; row < kRows; ++row) {
      const auto left = broadcast<i32x4>(words, row);
      FT_UNROLL for (size_t v = 0; v < kVectors; ++v) {
        i32x4& sum = sums_[row][v];
        const auto right = std::bit_cast<i32x4>(codes[v]);
        if constexpr (kMethod == Method::kHalves) {
          sum += dot_halves(codes[v], std::bit_cast<i16x8>(left));
        } else if constexpr (kMethod == Method::kBytes) {
          sum = dot_bytes(left, right, sum);
        } else if constexpr (kMethod == Method::kPairs) {
          sum += widened(dot_byte_pairs(left, right));
        } else {
          sum = std::bit_cast<i32x4>(std::bit_cast<u16x8>(sum) + std::bit_cast<u16x8>(dot_byte_pairs(left, right)));
        }
      }
    }
  }

  const std::byte* terms_;
  const std::byte* words_;
  i32x4 sums_[kRows][kVectors];
};

template <class Reader, Method kMethod, size_t kRows>
[[gnu::noinline]] void multiply_terms(const TermList& list, const PanelSlice* panels, float* sums) {
  constexpr size_t kPanels = kRows == 1 ? kRowPanels : 1;
  constexpr size_t kStride = kRows * term_bytes(kMethod);
  const PanelSlice panel = *panels;
  const Reader reader;
  for (const std::byte *terms = list.terms(), *end = terms + list.count * kStride; terms != end; terms += kStride) {
    const uint8_t* units[kPanels];
    const size_t before = load<uint16_t>(terms + offsetof(Term, unit)) * Reader::kBytes;
    FT_UNROLL for (size_t i = 0; i < kPanels; ++i) units[i] = opaque((i == 0 ? panel : panels[i]).units + before);
    GroupSums<kMethod, kRows, kPanels> integers(terms);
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
    walk_depth(panel.steps, any_step,
               [&] { FT_UNROLL for (const uint8_t*& unit : units) unit = opaque(unit + Reader::kBytes); });
    const size_t scale = load<uint16_t>(terms + offsetof(Term, weight_scale));
    const auto of_group = [&](const float* values) { return opaque(values + scale * kPanelOutputs); };
    if (panel.mins == nullptr) {
      integers.template scale_into<false>(opaque(sums), of_group(panel.scales), nullptr);
    } else {
      integers.template scale_into<true>(opaque(sums), of_group(panel.scales), of_group(panel.mins));
    }
  }
}

}  // namespace

Tile row_tile(const Slicing& slices, Method method) {
  return with_reader(slices.bits, slices.has_table, [&]<class Reader>(std::type_identity<Reader>) -> Tile {
    if constexpr (kIsRelaxed) {
      if (method == Method::kHalves) return nullptr;
      if (method == Method::kBytes) return multiply_terms<Reader, Method::kBytes, 1>;
      return multiply_terms<Reader, (Reader::kIsWide ? Method::kPairs : Method::kRuns), 1>;
    } else {
      return multiply_terms<Reader, Method::kHalves, 1>;
    }
  });
}

Tile strip_tile(Method method) {
  using Bytes = UnitReader<8>;
  if constexpr (kIsRelaxed) {
    if (method == Method::kBytes) return multiply_terms<Bytes, Method::kBytes, kStripRows>;
    if (method == Method::kPairs) return multiply_terms<Bytes, Method::kPairs, kStripRows>;
    if (method == Method::kRuns) return multiply_terms<Bytes, Method::kRuns, kStripRows>;
  }
  return multiply_terms<Bytes, Method::kHalves, kStripRows>;
}

}  // namespace ft::kernels
