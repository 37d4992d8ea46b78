#include "kernels/blocks/terms.h"

#include <utility>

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
// The sums of so many groups, each up to this multiple, fit 32 bits with their second terms.
constexpr size_t kMostSharing = 4;
constexpr float kMostMultiple = 1024;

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

// How the groups of a slice fall under the weights' scales.
struct Grouping {
  Grouping(const Slicing& slices, const Slice& slice, bool shares_sums) {
    uint8_t scale = 0;
    for (size_t group = 0, used = slice.skipped_groups, sharing = 0; group < slice.groups; ++group) {
      weight_scales[group] = scale;
      if (++used == slices.groups_per_scale) {
        used = 0;
        ++scale;
      }
      goes_on[group] = shares_sums && used != 0 && ++sharing < kMostSharing && group + 1 < slice.groups;
      if (!goes_on[group]) sharing = 0;
    }
  }

  uint8_t weight_scales[kMaxSliceGroups]{};
  bool goes_on[kMaxSliceGroups]{};
};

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
    for (groups_ = 0; groups_ * group_size < count; ++groups_) {
      const int32_t bound = bounds_[groups_] = quarter_bound(at(groups_, group_size), group_size);
      logarithms += bound;
      others += bound != 0 ? 1 : 0;
    }
    least_outlier_ = others < 0 ? 1 : (logarithms + (int64_t{others} * kOutlierExponent << 23)) / (others + 1);
    store(bounds_ + groups_, i32x4{});
    for (size_t group = 0; group < groups_; group += 4) {
      const auto bound = load<f32x4>(bounds_ + group);
      const f32x4 scale = greater(bound * (4 / kLargestSum), constant<kSmallestScale>());
      store(scales + group, bound < INFINITY ? scale : splat<f32x4>(NAN));
    }
  }

  // Raises the scales of the groups that share sums to multiples of one.
  void find_bases(const Grouping& grouping) {
    for (size_t group = 0, first = 0, largest = 0; group < groups_; ++group) {
      if (group == first || bounds_[group] > bounds_[largest]) largest = group;
      if (grouping.goes_on[group]) continue;
      store(bases + first, splat<f32x4>(greater(scales[largest] / kMostMultiple, kSmallestScale)));
      first = group + 1;
    }
    store(bases + groups_, constant<1.0F>());
    for (size_t group = 0; group < groups_; group += 4) {
      const auto base = load<f32x4>(bases + group);
      const f32x4 multiple = ceil(load<f32x4>(scales + group) / base);
      store(multiples + group, multiple);
      store(scales + group, multiple * base);
    }
  }

  FT_INLINE const float* at(size_t group, size_t group_size) const {
    return group < whole_groups_ ? values_ + group * group_size : tail_;
  }
  FT_INLINE bool is_outlier(size_t group) const { return bounds_[group] >= least_outlier_; }

  // Each has room for a vector past its last group.
  float scales[kMaxSliceGroups + 4];
  float bases[kMaxSliceGroups + 4];
  float multiples[kMaxSliceGroups + 4];

 private:
  const float* values_;
  size_t groups_;
  size_t whole_groups_;
  int64_t least_outlier_;
  int32_t bounds_[kMaxSliceGroups + 4];
  float tail_[kMaxGroup];
};

// Never fused, so that every binary gets the same bytes.
FT_INLINE f32x4 rounded(f32x4 x, f32x4 inverse) { return x * inverse + constant<kRounder>(); }

class TermWriter {
 public:
  TermWriter(const Slicing& slices, Method method) : method_(method), size_(slices.group_size) {
    const uint16_t flips = slices.is_wide() ? flipped_bits() : 0;
    even_offset_ = (flips & 0x80) - slices.format.offset;
    odd_offset_ = (flips >> 8) - slices.format.offset;
  }

  // `first` is the term whose sums this one adds to, which may be itself.
  FT_INLINE void write(Term& term, Term& first, const Row& row, size_t group) const {
    quantize(term, row.at(group, size_), row.scales[group]);
    if (method_ == Method::kScaledPairs) share_sums(term, first, row.bases[group], row.multiples[group]);
  }

  // What that has left of the values, which is at most half of its scale.
  [[gnu::noinline]] void write_rest(Term& term, Term& first, const Row& row, size_t group) const {
    const float scale = row.scales[group];
    const auto inverse = splat<f32x4>(1 / scale);
    float rest[kMaxGroup];
    for (size_t at = 0; at < size_; at += 4) {
      const auto x = load<f32x4>(row.at(group, size_) + at);
      store(rest + at, (x * inverse - (rounded(x, inverse) - kRounder)) * scale);
    }
    if (method_ != Method::kScaledPairs) return quantize(term, rest, greater(scale / kLargestSum, kSmallestScale));
    const float multiple = std::ceil(row.multiples[group] / kLargestSum);
    quantize(term, rest, multiple * row.bases[group]);
    share_sums(term, first, row.bases[group], multiple);
  }

  FT_INLINE void write_nothing(Term& term) const {
    auto* bytes = reinterpret_cast<std::byte*>(&term);
    for (size_t at = 0; at < term_bytes(method_); at += 16) store(opaque(bytes + at), i32x4{});
  }

 private:
  FT_INLINE void quantize(Term& term, const float* values, float scale) const {
    const auto inverse = splat<f32x4>(1 / scale);
    auto* words = reinterpret_cast<std::byte*>(&term + 1);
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
    // Of the even and odd values of each word's low half, and then of its high half.
    const auto sums = std::bit_cast<std::array<int32_t, 4>>(totals);
    const int32_t low = sums[0] * even_offset_ + sums[1] * odd_offset_;
    const int32_t high = sums[2] * even_offset_ + sums[3] * odd_offset_;
    term.scale = scale;
    term.total = scale * static_cast<float>(sums[0] + sums[1] + sums[2] + sums[3]);
    term.start = method_ == Method::kRuns ? (low & 0xFFFF) | high * 0x10000 : low + high;
  }

  FT_INLINE static void share_sums(Term& term, Term& first, float base, float multiple) {
    // With NaN, the base alone counts.
    const auto times = std::bit_cast<int32_t>(multiple + kRounder) & 0x7FF;
    const int32_t start = std::exchange(term.start, 0) * times;
    first.start += start;
    term.scale = base;
    term.multiple = static_cast<uint32_t>(times) * 0x10001;
  }

  Method method_;
  size_t size_;
  int32_t even_offset_;
  int32_t odd_offset_;
};

}  // namespace

Method method_for(const Slicing& slices) {
  const Dot dot = probe_dot();
  if (dot == Dot::kUnusable) return Method::kHalves;
  if (dot != Dot::kPairs) return Method::kBytes;
  if (slices.matrix.row.encoding == Encoding::kInt8 && slices.groups_per_scale > 1) return Method::kScaledPairs;
  // 8 steps of 5-bit codes fit, and so do the 4 of Q6_K's groups.
  return slices.is_wide() ? Method::kPairs : Method::kRuns;
}

void make_terms(TermList& list, const Slicing& slices, Slice slice, Method method, const float* x, size_t given,
                size_t rows) {
  const size_t length = slices.matrix.row.length;
  const size_t size = slices.group_size;
  const size_t stride = term_bytes(method);
  const Grouping grouping(slices, slice, method == Method::kScaledPairs);
  Row measured[kStripRows];
  for (size_t row = 0; row < given; ++row) {
    measured[row].measure(x + row * length + slice.first_input,
                          std::min(slice.groups * size, length - slice.first_input), size);
    if (method == Method::kScaledPairs) measured[row].find_bases(grouping);
  }
  const TermWriter writer(slices, method);
  std::byte* next = list.terms();
  std::byte* first = next;
  const auto of_row = [&](std::byte* terms, size_t row) -> Term& {
    return *reinterpret_cast<Term*>(terms + row * stride);
  };
  const auto end_term = [&](size_t group, bool goes_on) __attribute__((always_inline)) {
    Term& term = of_row(next, 0);
    term.unit = static_cast<uint8_t>(group * size / kUnitInputs);
    term.weight_scale = grouping.weight_scales[group];
    term.goes_on = goes_on;
    next += rows * stride;
    if (!goes_on) first = next;
  };
  list.count = static_cast<uint32_t>(slice.groups);
  for (size_t group = 0; group < slice.groups; ++group) {
    bool has_outlier = false;
    for (size_t row = 0; row < given; ++row) {
      writer.write(of_row(next, row), of_row(first, row), measured[row], group);
      has_outlier |= measured[row].is_outlier(group);
    }
    for (size_t row = given; row < rows; ++row) writer.write_nothing(of_row(next, row));
    end_term(group, has_outlier || grouping.goes_on[group]);
    if (!has_outlier) continue;
    for (size_t row = 0; row < rows; ++row) {
      writer.write_nothing(of_row(next, row));
      if (row < given && measured[row].is_outlier(group))
        writer.write_rest(of_row(next, row), of_row(first, row), measured[row], group);
    }
    end_term(group, grouping.goes_on[group]);
    ++list.count;
  }
}

}  // namespace ft::kernels
