#include "kernels/blocks/tiles.h"

#include "kernels/gemm/tile.h"

namespace ft::kernels {
namespace {

using namespace simd;

// The integer sums of one group.
template <Method kMethod, size_t kRows>
class GroupSums {
 public:
  static constexpr size_t kStride = term_bytes(kMethod);

  FT_INLINE explicit GroupSums(const std::byte* terms) : terms_(terms), words_(opaque(terms + sizeof(Term))) {
    const std::byte* starts = opaque(terms + offsetof(Term, start));
    FT_UNROLL for (size_t row = 0; row < kRows; ++row) sums_[row][0] = sums_[row][1] = broadcast<i32x4>(starts, row);
  }

  // Takes the two vectors of a step.
  FT_INLINE void add(u16x8 first, u16x8 second) {
    i16x8 codes[] = {std::bit_cast<i16x8>(first), std::bit_cast<i16x8>(second)};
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
    const f32x4 factors[] = {load<f32x4>(scales), load<f32x4>(scales + 4)};
    FT_UNROLL for (size_t row = 0; row < kRows; ++row) {
      const auto scale = broadcast<f32x4>(terms_, row);
      FT_UNROLL for (size_t v = 0; v < 2; ++v) {
        const i32x4 sum = kMethod == Method::kRuns ? widened(std::bit_cast<i16x8>(sums_[row][v])) : sums_[row][v];
        float* at = target + row * kBlockOutputs + 4 * v;
        f32x4 value = madd(convert<f32x4>(sum) * factors[v], scale, load<f32x4>(at));
        if constexpr (kHasMins) value = madd(load<f32x4>(mins + 4 * v), broadcast<f32x4>(totals, row), value);
        store(at, value);
      }
    }
  }

 private:
  // The pointer moves and the offsets stay, for the reason that StripCursor gives.
  template <class V>
  FT_INLINE static V broadcast(const std::byte* first, size_t row) {
    return splat<V>(load<Lane<V>>(first + row * kStride));
  }

  FT_INLINE static i32x4 widened(i16x8 pairs) { return dot_halves(pairs, constant<int16_t{1}>()); }

  FT_INLINE void add_products(const i16x8 (&codes)[2], const std::byte* words) {
    FT_UNROLL for (size_t row = 0; row < kRows; ++row) {
      const auto left = broadcast<i32x4>(words, row);
      FT_UNROLL for (size_t v = 0; v < 2; ++v) {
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
  i32x4 sums_[kRows][2];
};

template <class Reader, Method kMethod, size_t kRows>
[[gnu::noinline]] void multiply_terms(const TermList& list, const PanelSlice& slice, float* sums) {
  const PanelSlice panel = slice;
  const Reader reader;
  const size_t group_bytes = panel.steps / 4 * Reader::kBytes;
  constexpr size_t kStride = kRows * term_bytes(kMethod);
  for (const std::byte *terms = list.terms(), *end = terms + list.count * kStride; terms != end; terms += kStride) {
    const size_t group = load<uint32_t>(terms + offsetof(Term, group));
    const uint8_t* unit = opaque(panel.units + group * group_bytes);
    GroupSums<kMethod, kRows> integers(terms);
    if constexpr (kRows == 1) {
      for (size_t left = panel.steps; left != 0; left -= 4, unit = opaque(unit + Reader::kBytes)) {
        [&]<size_t... kStep>(std::index_sequence<kStep...>) __attribute__((always_inline)) {
          constexpr bool kFlipsOdd = kMethod == Method::kHalves;
          (integers.add(reader.template read<2 * kStep, kFlipsOdd>(unit),
                        reader.template read<2 * kStep + 1, kFlipsOdd>(unit)),
           ...);
        }(std::make_index_sequence<4>{});
      }
    } else {
      const auto step = [&](size_t k) __attribute__((always_inline)) {
        integers.add(load<u16x8>(unit + 32 * k), load<u16x8>(unit + 32 * k + 16));
      };
      walk_depth(panel.steps, step, [&] { unit = opaque(unit + Reader::kBytes); });
    }
    const float* scales = opaque(panel.scales + group * kPanelOutputs);
    if (panel.mins == nullptr) {
      integers.template scale_into<false>(opaque(sums), scales, nullptr);
    } else {
      integers.template scale_into<true>(opaque(sums), scales, opaque(panel.mins + group * kPanelOutputs));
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
