// Turns each row of elementwise.def into loops over five lane types at most. Narrow dtypes borrow
// a wider loop, which keeps dtype x op from multiplying the binary.
#include "kernels/map/elementwise.h"

#include "base/shared_bytes.h"
#include "kernels/map/formula.h"

namespace ft::kernels {
namespace {

using namespace traits;

template <class Mask>
FT_INLINE void store_truths(uint8_t* target, Mask mask) {
  if constexpr (!IsVector<Mask>) {
    *target = mask ? 1 : 0;
  } else if constexpr (kLanes<Mask> == 4) {
    store_low_bytes(target, -mask);
  } else {
    target[0] = mask[0] & 1;
    target[1] = mask[1] & 1;
  }
}

template <class Op, class V>
void element_loop(void* out, const void* a, const void* b, const void* parameters, size_t count) {
  using T = Lane<V>;
  constexpr ElementOpInfo kInfo = Op::kInfo;
  V p[kParameterCount] = {};
  if constexpr (kInfo.has(kParameters)) {
    FT_UNROLL for (int i = 0; i < kParameterCount; ++i) {
      p[i] = splat<V>(static_cast<T>(static_cast<const double*>(parameters)[i]));
    }
  }
  auto* target = static_cast<std::conditional_t<kInfo.has(kPredicate), uint8_t, T>*>(out);
  const auto* first = static_cast<const T*>(a);
  const auto* second = static_cast<const T*>(kInfo.arity == 2 ? b : a);
  const auto steps = [&]<size_t kVectors>() __attribute__((always_inline)) {
    constexpr size_t kStep = kVectors * kLanes<V>;
    FT_NO_UNROLL for (; count >= kStep; count -= kStep, target += kStep, first += kStep, second += kStep) {
      FT_UNROLL for (size_t i = 0; i < kStep; i += kLanes<V>) {
        const auto result = Op::of(load<V>(first + i), load<V>(second + i), p);
        if constexpr (kInfo.has(kPredicate)) {
          store_truths(target + i, result);
        } else {
          store<V>(target + i, result);
        }
      }
    }
  };
  if constexpr (kInfo.has(kHot) && std::is_same_v<V, f32x4>) steps.template operator()<kInfo.has(kCostly) ? 2 : 4>();
  steps.template operator()<1>();
}

template <class Op>
void string_loop(void* out, const void* a, const void* b, const void* /*unused*/, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    const int order =
        static_cast<const SharedBytes*>(a)[i].view().compare(static_cast<const SharedBytes*>(b)[i].view());
    store_truths(static_cast<uint8_t*>(out) + i, Op::template of<int>(order, 0, nullptr));
  }
}

struct Row {
  MapLoop float32 = nullptr;
  MapLoop float64 = nullptr;
  MapLoop int32 = nullptr;
  MapLoop int64 = nullptr;
  MapLoop uint64 = nullptr;
  MapLoop string = nullptr;
};

template <class Op>
constexpr Row make_row() {
  constexpr ElementOpInfo kInfo = Op::kInfo;
  Row row;
  if constexpr (!kInfo.has(kNoFloats)) row.float32 = element_loop<Op, f32x4>;
  if constexpr (!kInfo.has(kNoFloats | kNoFloat64)) row.float64 = element_loop<Op, f64x2>;
  if constexpr (kInfo.has(kIntegers)) row.int32 = element_loop<Op, i32x4>;
  if constexpr (kInfo.has(kIntegers) && !kInfo.has(kOfTruths)) row.int64 = row.uint64 = element_loop<Op, int64_t>;
  if constexpr (kInfo.has(kSignMatters)) row.uint64 = element_loop<Op, uint64_t>;
  if constexpr (kInfo.has(kStrings)) row.string = string_loop<Op>;
  return row;
}

constexpr Row kRows[] = {
#define UNARY(id, ...) make_row<Formula<ElementOp::id>>(),
#define BINARY UNARY
#include "base/specs/elementwise.def"
#undef BINARY
#undef UNARY
};

template <class T>
void select_loop(void* out, const void* a, const void* b, const void* c, size_t count) {
  using V = Vector<T, sizeof(T) == 4 ? 4 : 1>;
  FT_NO_UNROLL for (size_t i = 0; i < count; i += kLanes<V>) {
    const auto condition = convert<V>(load<Vector<uint8_t, kLanes<V>>>(static_cast<const uint8_t*>(a) + i));
    store(static_cast<T*>(out) + i,
          condition == 0 ? load<V>(static_cast<const T*>(c) + i) : load<V>(static_cast<const T*>(b) + i));
  }
}

void select_vectors(void* out, const void* a, const void* b, const void* c, size_t count) {
  for (size_t i = 0; i < count; ++i)
    static_cast<u32x4*>(out)[i] = static_cast<const u32x4*>(static_cast<const uint8_t*>(a)[i] != 0 ? b : c)[i];
}

}  // namespace

MapKernel element_kernel(ElementOp op, DType dtype) {
  const Row& row = kRows[static_cast<size_t>(op)];
  const DType lanes = lane_dtype(dtype);
  const auto kernel = [&](MapLoop loop) {
    return MapKernel{loop, info(op).has(kPredicate) ? DType::kBool : lanes, info(op).arity, {lanes, lanes}};
  };
  switch (lanes_of(dtype)) {
    case Lanes::kInt32: return kernel(row.int32);
    case Lanes::kInt64: return kernel(row.int64);
    case Lanes::kUint64: return kernel(row.uint64);
    case Lanes::kFloat32: return kernel(row.float32);
    case Lanes::kFloat64: return kernel(row.float64);
    case Lanes::kString: return kernel(row.string);
    case Lanes::kComplex64:
    case Lanes::kComplex128: __builtin_trap();
  }
}

MapKernel select_kernel(DType dtype) {
  static_assert(kMaxWidth == 16);
  constexpr MapLoop kByWidth[] = {select_loop<uint8_t>, select_loop<uint16_t>, select_loop<uint32_t>,
                                  select_loop<uint64_t>, select_vectors};
  return {kByWidth[std::countr_zero(width_of(dtype))], dtype, 3, {DType::kBool, dtype, dtype}};
}

}  // namespace ft::kernels
