#include "kernels/reduce/scan.h"

#include "base/simd.h"
#include "kernels/math/complex.h"

namespace ft::kernels {
namespace {

using namespace simd;

template <ScanOp kOp, class T>
struct Scanner {
  static constexpr bool kIsFloat32 = std::is_same_v<T, float>;
  using Total = std::conditional_t<kIsFloat32, double, T>;
  // Adding a negative zero, unlike a positive one, changes nothing.
  static constexpr Total kIdentity = kOp == ScanOp::kSum ? -Total{0} : Total{1};

  template <class V>
  FT_INLINE static V combine(V a, V b) {
    return kOp == ScanOp::kSum ? a + b : a * b;
  }

  static void along(T* out, const T* in, size_t length) {
    size_t i = 0;
    Total total = kIdentity;
    if constexpr (kIsFloat32) {
      // Scanning each four on their own leaves one step in four waiting for the one before.
      const f64x2 identity = constant<kIdentity>();
      const auto scan_pair = [&](f64x2 x) { return combine(x, __builtin_shufflevector(identity, x, 0, 2)); };
      const auto last_of = [](f64x2 x) { return __builtin_shufflevector(x, x, 1, 1); };
      f64x2 carried = identity;
      for (; i + 4 <= length; i += 4) {
        const auto x = load<f32x4>(in + i);
        const f64x2 low = scan_pair(widen_low(x));
        const f64x2 high = combine(scan_pair(widen_high(x)), last_of(low));
        store(out + i, narrow(combine(carried, low), combine(carried, high)));
        carried = combine(carried, last_of(high));
      }
      total = carried[0];
    }
    for (; i < length; ++i) out[i] = static_cast<T>(total = combine<Total>(total, in[i]));
  }

  static void across(T* out, const T* in, const ScanBlock block) {
    alignas(16) Total totals[kMaxScanColumns];
    for (size_t i = 0; i < block.columns; ++i) totals[i] = kIdentity;
    for (size_t row = 0; row < block.length; ++row, in += block.width, out += block.width) {
      size_t i = 0;
      if constexpr (kIsFloat32) {
        for (; i + 4 <= block.columns; i += 4) {
          const auto x = load<f32x4>(in + i);
          const f64x2 low = combine(load<f64x2>(totals + i), widen_low(x));
          const f64x2 high = combine(load<f64x2>(totals + i + 2), widen_high(x));
          store(totals + i, low);
          store(totals + i + 2, high);
          store(out + i, narrow(low, high));
        }
      }
      for (; i < block.columns; ++i) out[i] = static_cast<T>(totals[i] = combine<Total>(totals[i], in[i]));
    }
  }

  static void run(const ScanBlock& block) {
    auto* out = static_cast<T*>(block.out);
    const auto* in = static_cast<const T*>(block.in);
    const size_t size = block.length * block.width;
    for (size_t left = block.count; left != 0; --left, out += size, in += size) {
      if (block.width == 1) {
        along(out, in, block.length);
      } else {
        across(out, in, block);
      }
    }
  }
};

// It starts from the first row, since a product with 1 would turn an infinite part into NaN.
void scan_complex(ScanOp op, const ScanBlock& block) {
  auto* out = static_cast<math::Complex*>(block.out);
  const auto* in = static_cast<const math::Complex*>(block.in);
  for (size_t left = block.count; left != 0; --left) {
    for (size_t row = 0; row < block.length; ++row, in += block.width, out += block.width) {
      for (size_t i = 0; i < block.columns; ++i) {
        const math::Complex* before = row == 0 ? nullptr : out + i - block.width;
        out[i] = row == 0 ? in[i] : op == ScanOp::kSum ? *before + in[i] : *before * in[i];
      }
    }
  }
}

template <ScanOp kOp>
void scan_as(DType dtype, const ScanBlock& block) {
  switch (lanes_of(dtype)) {
    case Lanes::kFloat32: return Scanner<kOp, float>::run(block);
    case Lanes::kFloat64: return Scanner<kOp, double>::run(block);
    case Lanes::kInt64:
    case Lanes::kUint64: return Scanner<kOp, int64_t>::run(block);
    case Lanes::kComplex128: return scan_complex(kOp, block);
    case Lanes::kComplex64:
    case Lanes::kInt32:
    case Lanes::kString: __builtin_trap();
  }
}

}  // namespace

void scan(ScanOp op, DType dtype, const ScanBlock& block) {
  return op == ScanOp::kSum ? scan_as<ScanOp::kSum>(dtype, block) : scan_as<ScanOp::kProduct>(dtype, block);
}

}  // namespace ft::kernels
