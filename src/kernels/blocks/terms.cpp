#include "kernels/blocks/terms.h"

#include "kernels/quant/dot.h"
#include "kernels/quant/quantize.h"

namespace ft::kernels {
namespace {

using namespace simd;

// A group gets a second term if its bound is this power of two times the geometric mean of the others'.
constexpr int32_t kOutlierExponent = 2;
constexpr size_t kMaxGroup = 32;
// Even, so that a group of equal values is exact.
constexpr float kLargestSum = 126;

// A quarter of the largest value or sum of a pair, which cannot overflow. Its bits order as it does, NaN last.
FT_INLINE int32_t quarter_bound(const float* values, size_t count) {
  i32x4 most{};
  for (const float* end = values + count; values != end; values = opaque(values + kUnitInputs)) {
    FT_UNROLL for (size_t at = 0; at < kUnitInputs; at += 8) {
      const f32x4 a = load<f32x4>(values + at) * constant<0.125F>();
      const f32x4 b = load<f32x4>(values + at + 4) * constant<0.125F>();
      const f32x4 even = __builtin_shufflevector(a, b, 0, 2, 4, 6);
      const f32x4 odd = __builtin_shufflevector(a, b, 1, 3, 5, 7);
      const auto size = [](f32x4 x) { return std::bit_cast<f32x4>(std::bit_cast<i32x4>(x) & constant<INT32_MAX>()); };
      // Twice the largest of the three.
      most = greater(most, std::bit_cast<i32x4>(size(even) + size(odd) + size(even + odd)) & constant<INT32_MAX>());
    }
  }
  most = greater(most, __builtin_shufflevector(most, most, 2, 3, 0, 1));
  return greater(most, __builtin_shufflevector(most, most, 1, 0, 3, 2))[0];
}

// One row of a slice.
class Row {
 public:
  void measure(const float* values, size_t count, size_t group_size) {
    values_ = values;
    whole_groups_ = count / group_size;
    if (const size_t rest = count % group_size; rest != 0) {
      std::fill_n(tail_, kMaxGroup, 0);
      std::copy_n(values + count - rest, rest, tail_);
    }
    // A float's bits are nearly its logarithm.
    int64_t logarithms = 0;
    int32_t others = -1;
    for (size_t group = 0; group * group_size < count; ++group) {
      bounds_[group] = quarter_bound(at(group, group_size), group_size);
      logarithms += bounds_[group];
      others += bounds_[group] != 0 ? 1 : 0;
    }
    least_outlier_ = others < 0 ? 1 : (logarithms + (int64_t{others} * kOutlierExponent << 23)) / (others + 1);
  }

  FT_INLINE const float* at(size_t group, size_t group_size) const {
    return group < whole_groups_ ? values_ + group * group_size : tail_;
  }
  FT_INLINE bool is_outlier(size_t group) const { return bounds_[group] >= least_outlier_; }
  FT_INLINE float scale(size_t group) const {
    const auto bound = std::bit_cast<float>(bounds_[group]);
    return bound < INFINITY ? greater(bound * (4 / kLargestSum), kSmallestScale) : NAN;
  }

 private:
  const float* values_;
  size_t whole_groups_;
  int64_t least_outlier_;
  int32_t bounds_[kMaxSliceGroups];
  float tail_[kMaxGroup];
};

// Never fused, so that every binary gets the same bytes.
FT_INLINE f32x4 rounded(f32x4 x, f32x4 inverse) { return x * inverse + constant<kRounder>(); }

class TermWriter {
 public:
  TermWriter(const Slicing& slices, Method method) : method_(method), size_(slices.group_size) {
    const uint16_t flips = slices.is_wide() ? flipped_bits() : 0;
    const auto even = static_cast<int16_t>((flips & 0x80) - slices.format.offset);
    const auto odd = static_cast<int16_t>((flips >> 8) - slices.format.offset);
    offsets_ = i32x4{even, odd, even, odd};
  }

  FT_INLINE void write(std::byte* target, const float* values, float scale) const {
    const auto inverse = splat<f32x4>(1 / scale);
    std::byte* words = target + sizeof(Term);
    i32x4 totals{};
    for (const float* end = values + size_; values != end; values = opaque(values + kUnitInputs), words += 16) {
      i32x4 quads[4];
      FT_UNROLL for (size_t i = 0; i < 4; ++i) {
        quads[i] = std::bit_cast<i32x4>(rounded(load<f32x4>(values + 4 * i), inverse)) -
                   std::bit_cast<i32x4>(constant<kRounder>());
        totals += quads[i];
      }
      const auto pairs = std::bit_cast<i16x8>(narrow_to_signed_bytes(quads[0], quads[1], quads[2], quads[3]));
      if (method_ == Method::kHalves) {
        store(words, pairs << 8 >> 8);
        store(words + 32, (pairs >> 8) - (pairs << 8));
      } else {
        store(words, pairs);
      }
    }
    // Each lane of the totals fits its low half.
    const i32x4 starts = dot_halves(std::bit_cast<i16x8>(totals & constant<0xFFFF>()), std::bit_cast<i16x8>(offsets_));
    const int32_t low = starts[0] + starts[1];
    const int32_t high = starts[2] + starts[3];
    store(target, Term{scale, scale * static_cast<float>(sum_lanes(totals)),
                       method_ == Method::kRuns ? (low & 0xFFFF) | high * 0x10000 : low + high, 0, 0});
  }

  // What a term of that scale leaves of the values, which is at most half of the scale.
  [[gnu::noinline]] void write_rest(std::byte* target, const float* values, float scale) const {
    const auto inverse = splat<f32x4>(1 / scale);
    float rest[kMaxGroup];
    for (size_t at = 0; at < size_; at += 4) {
      const auto x = load<f32x4>(values + at);
      store(rest + at, x * inverse - (rounded(x, inverse) - kRounder));
    }
    write(target, rest, 1 / kLargestSum);
    auto* term = reinterpret_cast<Term*>(target);
    term->scale *= scale;
    term->total *= scale;
  }

  FT_INLINE void write_nothing(std::byte* target) const {
    for (size_t at = 0; at < term_bytes(method_); at += 16) store(opaque(target + at), i32x4{});
  }

 private:
  Method method_;
  size_t size_;
  i32x4 offsets_;
};

}  // namespace

Method method_for(const Slicing& slices) {
  const Dot dot = probe_dot();
  if (dot == Dot::kUnusable) return Method::kHalves;
  if (dot != Dot::kPairs) return Method::kBytes;
  // 8 steps of 5-bit codes fit, and so do the 4 of Q6_K's groups.
  return slices.is_wide() ? Method::kPairs : Method::kRuns;
}

void make_terms(TermList& list, const Slicing& slices, Slice slice, Method method, const float* x, size_t given,
                size_t rows) {
  const size_t length = slices.matrix.row.length;
  const size_t size = slices.group_size;
  const size_t stride = term_bytes(method);
  Row measured[kStripRows];
  for (size_t row = 0; row < given; ++row) {
    measured[row].measure(x + row * length + slice.first_input,
                          std::min(slice.groups * size, length - slice.first_input), size);
  }
  const TermWriter writer(slices, method);
  std::byte* next = list.terms();
  list.count = static_cast<uint32_t>(slice.groups);
  uint16_t weight_scale = 0;
  for (size_t group = 0, used = slice.skipped_groups; group < slice.groups; ++group, ++used) {
    if (used == slices.groups_per_scale) {
      used = 0;
      ++weight_scale;
    }
    const auto add_term = [&](auto is_wanted, auto write) __attribute__((always_inline)) {
      auto* first = reinterpret_cast<Term*>(next);
      for (size_t row = 0; row < rows; ++row, next += stride) {
        row < given&& is_wanted(measured[row]) ? write(measured[row]) : writer.write_nothing(next);
      }
      first->unit = static_cast<uint16_t>(group * size / kUnitInputs);
      first->weight_scale = weight_scale;
    };
    const auto is_outlier = [&](const Row& row) { return row.is_outlier(group); };
    add_term([](const Row&) { return true; },
             [&](const Row& row) { writer.write(next, row.at(group, size), row.scale(group)); });
    if (std::none_of(measured, measured + given, is_outlier)) continue;
    add_term(is_outlier, [&](const Row& row) { writer.write_rest(next, row.at(group, size), row.scale(group)); });
    ++list.count;
  }
}

}  // namespace ft::kernels
