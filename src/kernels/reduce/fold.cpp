// A fold is `term`, applied to each element, and `combine`. Terms are combined in their own dtype for
// a short stretch only, and then into a float64 total, so that error does not grow with the length.
#include "kernels/reduce/fold.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/checked.h"
#include "kernels/math/exp_nonpositive.h"

namespace ft::kernels {
namespace {

using namespace math;

// How many terms one lane takes before it is widened. With 32, a sum of equal values is good to 2e-7.
constexpr size_t kTermsAlong = 32;
// Independent accumulators, which hide the latency of `combine`.
constexpr size_t kChains = 4;

// A vector of which only the first `count` lanes need exist. The rest repeat the last of those.
template <class V>
FT_INLINE V load_first(const Lane<V>* source, size_t count) {
  if (count >= kLanes<V>) return load<V>(source);
  if constexpr (kLanes<V> == 4) return V{source[0], source[count / 2], source[count - 1], source[count - 1]};
  return splat<V>(*source);
}

struct Plain {
  static constexpr bool kHasCentre = false;
  template <class V>
  FT_INLINE static V term(V x, V /*centre*/, V /*place*/) {
    return x;
  }
};

struct Sum : Plain {
  template <class T>
  static constexpr T kIdentity = 0;
  template <class V>
  FT_INLINE static V combine(V a, V b) {
    return a + b;
  }
};

struct Product : Plain {
  template <class T>
  static constexpr T kIdentity = 1;
  template <class V>
  FT_INLINE static V combine(V a, V b) {
    return a * b;
  }
};

// Whether one lane of a product has underflowed, and the other would magnify what it lost. A product that is simply
// tiny, or a zero among ordinary factors, stays under the bound.
FT_INLINE bool has_lost_digits(double a, double b) {
  const bool is_tiny = std::min(std::abs(a), std::abs(b)) < std::numeric_limits<double>::min();
  return is_tiny && std::abs(a + b) > 0x1p64;
}

template <bool kIsMax, bool kSkipsNan>
struct Extreme : Plain {
  template <class T, class Limits = std::numeric_limits<T>>
  static constexpr T kIdentity = kSkipsNan              ? Limits::quiet_NaN()
                                 : Limits::has_infinity ? (kIsMax ? -Limits::infinity() : Limits::infinity())
                                                        : (kIsMax ? Limits::min() : Limits::max());
  template <class V>
  FT_INLINE static V combine(V a, V b) {
    const V best = kIsMax ? greater(a, b) : lesser(a, b);
    if constexpr (kSkipsNan) {
      return a != a ? b : best;
    } else if constexpr (IsFloat<V>) {
      // All ones is a NaN, which `best` then keeps.
      return std::bit_cast<V>(std::bit_cast<decltype(b != b)>(best) | (b != b));
    } else {
      return best;
    }
  }
};

#define FT_SUM_OF(Name, has_centre, ...)                                   \
  struct Name : Sum {                                                      \
    static constexpr bool kHasCentre = has_centre;                         \
    template <class V>                                                     \
    FT_INLINE static V term(V x, [[maybe_unused]] V centre, V /*place*/) { \
      return __VA_ARGS__;                                                  \
    }                                                                      \
  }

FT_INLINE f32x4 exp_of_gap(f32x4 gap) { return exp_nonpositive(gap); }
FT_INLINE f64x2 exp_of_gap(f64x2 gap) { return exp(gap); }

FT_SUM_OF(SumOfNumbers, false, x == x ? x : V{});
FT_SUM_OF(CountNumbers, false, x == x ? constant<Lane<V>{1}>() : V{});
FT_SUM_OF(CountNonzero, false, x == V{} ? V{} : constant<Lane<V>{1}>());
FT_SUM_OF(SumOfSquares, true, (x - centre) * (x - centre));
// Equal infinities have no difference.
FT_SUM_OF(SumOfExps, true, exp_of_gap(x == centre ? V{} : x - centre));

#undef FT_SUM_OF

struct FirstMatch {
  static constexpr bool kHasCentre = true;
  // Past every position, and yet its product with a step fits 64 bits.
  template <class T>
  static constexpr T kIdentity = static_cast<T>(int64_t{1} << 32);
  template <class V>
  FT_INLINE static V term(V x, V centre, V place) {
    return ((x == centre) | (x != x)) ? place : splat<V>(kIdentity<Lane<V>>);
  }
  template <class V>
  FT_INLINE static V combine(V a, V b) {
    return lesser(a, b);
  }
};

template <class Op, class V>
struct Loops {
  using T = Lane<V>;
  using Wide = std::conditional_t<IsFloat<V>, f64x2, V>;
  using Total = Lane<Wide>;
  static constexpr size_t kWidth = kLanes<V>;
  static constexpr bool kIsFloat32 = std::is_same_v<T, float>;
  static constexpr bool kFindsPosition = std::is_same_v<Op, FirstMatch>;

  template <class U = V>
  FT_INLINE static U identity() {
    return splat<U>(Op::template kIdentity<Lane<U>>);
  }

  FT_INLINE static V lane_numbers() {
    if constexpr (kWidth == 4) return V{0, 1, 2, 3};
    if constexpr (kWidth == 2) return V{0, 1};
    return V{};
  }

  // A place is an element's number in the block, negated if positions fall, so that the least comes first.
  FT_INLINE static V direction(const FoldBlock& block) {
    return splat<V>(static_cast<T>(block.position_step < 0 ? -1 : 1));
  }

  FT_INLINE static Wide merge(const FoldBlock& block, Wide total, Wide part) {
    if constexpr (kFindsPosition)
      part = part * static_cast<Total>(std::abs(block.position_step)) + static_cast<Total>(block.position);
    return Op::combine(total, part);
  }

  static void start(void* totals, size_t lines) {
    for (size_t line = 0; line < round_up(lines, kFoldGroup); line += kLanes<Wide>) {
      store(static_cast<Total*>(totals) + line, identity<Wide>());
    }
  }

  // One stretch of a line, from element `first` to `last`.
  FT_INLINE static Wide stretch(const T* line, size_t first, size_t last, V centre, V forward) {
    V place = (lane_numbers() + static_cast<T>(first)) * forward;
    const V place_step = forward * static_cast<T>(kWidth);
    const T* next = line + first;
    size_t left = last - first;
    const auto take = [&](V part) __attribute__((always_inline)) {
      part = Op::combine(part, Op::term(load<V>(next), centre, place));
      next += kWidth;
      place += place_step;
      return part;
    };
    V part = identity();
    if constexpr (kIsFloat32 || (IsFloat<V> && (std::is_same_v<Op, Sum> || std::is_same_v<Op, Product>))) {
      V chains[kChains] = {part, part, part, part};
      for (; left >= kChains * kWidth; left -= kChains * kWidth) {
        FT_UNROLL for (V& chain : chains) chain = take(chain);
      }
      part = Op::combine(Op::combine(chains[0], chains[1]), Op::combine(chains[2], chains[3]));
    }
    FT_NO_UNROLL for (; left != 0; left -= std::min(left, kWidth), next += kWidth, place += place_step) {
      const V term = Op::term(load_first<V>(next, left), centre, place);
      part = Op::combine(part, lane_numbers() < static_cast<T>(left) ? term : identity());
    }
    if constexpr (kIsFloat32) {
      return Op::combine(widen_low(part), widen_high(part));
    } else {
      return part;
    }
  }

  static void along(const FoldBlock& block) {
    constexpr size_t kStretch = kTermsAlong * kChains * kWidth;
    const std::byte* data = block.data;
    for (size_t line = 0; line < block.lines; ++line, data += block.step) {
      const V centre = Op::kHasCentre ? splat<V>(static_cast<const T*>(block.centres)[line]) : V{};
      Wide part = identity<Wide>();
      for (size_t first = 0; first < block.length; first += kStretch) {
        const size_t last = std::min(block.length, first + kStretch);
        part = Op::combine(part, stretch(reinterpret_cast<const T*>(data), first, last, centre, direction(block)));
        if constexpr (kFindsPosition && IsVector<V>) {
          if (block.position_step > 0 && any(part != identity<Wide>())) break;
        }
      }
      if constexpr (IsVector<Wide> && std::is_same_v<Op, Product>) {
        if (has_lost_digits(part[0], part[1])) part = splat<Wide>(std::numeric_limits<double>::quiet_NaN());
      }
      if constexpr (IsVector<Wide>) part = Op::combine(part, __builtin_shufflevector(part, part, 1, 0));
      Total& total = static_cast<Total*>(block.totals)[line];
      total = first_lane(merge(block, splat<Wide>(total), part));
    }
  }

  // `kCount` vectors of lines, from element `first` to `last`. A single one may be partial.
  template <size_t kCount>
  FT_INLINE static void strip(const FoldBlock& block, size_t line, size_t first, size_t last) {
    V parts[kCount];
    V centres[kCount] = {};
    FT_UNROLL for (size_t i = 0; i < kCount; ++i) {
      parts[i] = identity();
      if constexpr (Op::kHasCentre) centres[i] = load<V>(static_cast<const T*>(block.centres) + line + i * kWidth);
    }
    const V forward = direction(block);
    V place = forward * static_cast<T>(first);
    const ptrdiff_t step = block.step;
    const size_t present = block.lines - line;
    const std::byte* row = block.data + static_cast<ptrdiff_t>(first) * step + line * sizeof(T);
    FT_NO_UNROLL for (; first < last; ++first, row += step, place += forward) {
      FT_UNROLL for (size_t i = 0; i < kCount; ++i) {
        const V x =
            kCount == 1 ? load_first<V>(reinterpret_cast<const T*>(row), present) : load<V>(row + i * sizeof(V));
        parts[i] = Op::combine(parts[i], Op::term(x, centres[i], place));
      }
    }
    Total* totals = static_cast<Total*>(block.totals) + line;
    const auto add = [&](Wide part) __attribute__((always_inline)) {
      store(totals, merge(block, load<Wide>(totals), part));
      totals += kLanes<Wide>;
    };
    FT_UNROLL for (const V part : parts) {
      if constexpr (kIsFloat32) {
        add(widen_low(part));
        add(widen_high(part));
      } else {
        add(part);
      }
    }
  }

  static void across(const FoldBlock& shared) {
    // A copy, which stores to the totals cannot change.
    const FoldBlock block = shared;
    for (size_t first = 0; first < block.length; first += kTermsAcross) {
      const size_t last = std::min(block.length, first + kTermsAcross);
      size_t line = 0;
      if constexpr (kIsFloat32 && !std::is_same_v<Op, SumOfExps>) {
        for (; line + kChains * kWidth <= block.lines; line += kChains * kWidth)
          strip<kChains>(block, line, first, last);
      }
      for (; line < block.lines; line += kWidth) strip<1>(block, line, first, last);
    }
  }

  static constexpr FoldKernel kKernel{start, along, across};
};

template <class Op>
FoldKernel float_kernel(DType dtype) {
  return dtype == DType::kFloat32 ? Loops<Op, f32x4>::kKernel : Loops<Op, f64x2>::kKernel;
}

template <class Op>
FoldKernel signless_kernel(DType dtype) {
  return is_float(dtype) ? float_kernel<Op>(dtype) : Loops<Op, int64_t>::kKernel;
}

template <class Op>
FoldKernel ordered_kernel(DType dtype) {
  return dtype == DType::kUint64 ? Loops<Op, uint64_t>::kKernel : signless_kernel<Op>(dtype);
}

}  // namespace

FoldKernel fold_kernel(Fold fold, DType dtype) {
  switch (fold) {
    case Fold::kSum: return signless_kernel<Sum>(dtype);
    case Fold::kProduct: return is_float(dtype) ? Loops<Product, f64x2>::kKernel : Loops<Product, int64_t>::kKernel;
    case Fold::kMin: return ordered_kernel<Extreme<false, false>>(dtype);
    case Fold::kMax: return ordered_kernel<Extreme<true, false>>(dtype);
    case Fold::kSumOfNumbers: return float_kernel<SumOfNumbers>(dtype);
    case Fold::kMinOfNumbers: return float_kernel<Extreme<false, true>>(dtype);
    case Fold::kMaxOfNumbers: return float_kernel<Extreme<true, true>>(dtype);
    case Fold::kCountNumbers: return float_kernel<CountNumbers>(dtype);
    case Fold::kCountNonzero: return float_kernel<CountNonzero>(dtype);
    case Fold::kSumOfSquares: return float_kernel<SumOfSquares>(dtype);
    case Fold::kSumOfExps: return float_kernel<SumOfExps>(dtype);
    case Fold::kFirstMatch: return signless_kernel<FirstMatch>(dtype);
  }
}

}  // namespace ft::kernels
