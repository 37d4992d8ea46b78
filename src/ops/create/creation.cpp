#include "ops/create/creation.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/checked.h"
#include "base/error.h"
#include "core/copy.h"
#include "ops/common/promotion.h"
#include "ops/common/run.h"
#include "ops/shape/views.h"

namespace ft {
namespace {

// A vector of value(0), value(1) and so on, each computed as a T, which is `exact`, and converted once.
template <class T, class Value>
Tensor tabulate(int64_t count, DType exact, DType dtype, Value value) {
  require_numbers(dtype);
  return converted_from_host(count, dtype, exact, [&](void* block, size_t first, size_t length) {
    // A local copy stays in registers, since the block cannot overlap it.
    const Value local = value;
    for (size_t index = first; index < first + length; ++index)
      static_cast<T*>(block)[index - first] = local(static_cast<T>(index));
  });
}

int64_t limited_count(double count) {
  if (count > kMaxElements)
    fail(ErrorCode::kShape, "the range has {} elements; a tensor can have at most {}", count, kMaxElements);
  return static_cast<int64_t>(std::max(count, 0.0));
}

// For evenly spaced values that are float32 only by default: an error if that would repeat any, or move whole numbers
// by a noticeable part of their step.
void require_float32_resolves(double first, double step, int64_t count) {
  const bool is_whole = !Scalar(first).is_fraction() && !Scalar(step).is_fraction();
  const double tolerance = std::abs(step) / (is_whole ? 1024 : 2);
  // From both ends, since the greatest values are there, until float32 is surely fine enough.
  for (int64_t low = 0, high = count - 1; low <= high && step != 0; ++low, --high) {
    double largest = 0;
    for (const int64_t index : {low, high}) {
      const double value = first + static_cast<double>(index) * step;
      const double rounded = static_cast<float>(value);
      if (std::abs(rounded - value) >= tolerance) {
        fail(ErrorCode::kDtype, "float32 is too coarse for steps of {} near {}; pass a dtype, such as '{}'", step,
             value, is_whole ? DType::kInt64 : DType::kFloat64);
      }
      largest = std::max(largest, std::abs(value));
    }
    if (!(largest * 0x1p-24 >= (is_whole ? std::max(tolerance, 1.0) : tolerance))) return;
  }
}

// Exact over both 64-bit ranges, where float64 is not.
Tensor integer_range(const Scalar& start, const Scalar& stop, const Scalar& step, std::optional<DType> given) {
  const DType dtype = given.value_or(DType::kFloat32);
  const auto bits = [](const Scalar& value) { return static_cast<uint64_t>(value.integer()); };
  const auto order = [&](const Scalar& value) { return std::pair{value.number() >= 0, bits(value)}; };
  const bool rises = step.number() > 0;
  const auto [low, high] = rises ? std::pair{order(start), order(stop)} : std::pair{order(stop), order(start)};
  // From a negative end, the distance can pass 2^64.
  const bool is_too_far = !low.first && high.first && high.second > low.second;
  const uint64_t gaps = is_too_far ? UINT64_MAX : high.second - low.second - 1;
  const uint64_t steps = gaps / (rises ? bits(step) : 0 - bits(step));
  const int64_t count = high <= low ? 0 : limited_count(static_cast<double>(steps) + 1);
  if (!given) require_float32_resolves(start.number(), step.number(), count);
  const auto at = [first = bits(start), each = bits(step)](uint64_t index) { return first + index * each; };
  const bool is_unsigned = start.number() >= 0 && stop.number() >= -1;
  if (count > 0 && dtype != DType::kString) {
    // Only for their errors, if the dtype cannot hold the ends.
    start.converted(dtype);
    (is_unsigned ? Scalar(at(steps)) : Scalar(static_cast<int64_t>(at(steps)))).converted(dtype);
  }
  return tabulate<uint64_t>(count, is_unsigned ? DType::kUint64 : DType::kInt64, dtype, at);
}

}  // namespace

Tensor full(const Dims& shape, const Scalar& value, std::optional<DType> dtype) {
  const Tensor element = value.to_tensor(dtype.value_or(value.inferred_dtype()));
  Tensor result = Tensor::empty(shape, element.dtype());
  copy(result, element);
  return result;
}

Tensor zeros(const Dims& shape, DType dtype) { return run(primitives::Clear{}, {}, Tensor::empty(shape, dtype)); }

Tensor arange(const Scalar& start, const Scalar& stop, const Scalar& step, std::optional<DType> dtype) {
  const double first = start.number();
  const double stride = step.number();
  if (stride == 0 || !std::isfinite(first + stop.number() + stride)) {
    fail(ErrorCode::kArgument, "needs finite bounds and a step other than 0, got {}, {} and {}", first, stop.number(),
         stride);
  }
  bool has_bigint = false;
  bool is_whole = true;
  for (const Scalar* each : {&start, &stop, &step}) {
    has_bigint = has_bigint || is_integer(each->exact_dtype());
    is_whole = is_whole && !each->is_fraction() && (!each->is_number() || std::fabs(each->number()) < 0x1p63);
  }
  if (is_whole) return integer_range(start, stop, step, has_bigint ? dtype.value_or(DType::kInt64) : dtype);
  // NumPy steps by the distance between the first two values, which rounding can set apart from `step`.
  const double spacing = (first + stride) - first;
  const int64_t count = limited_count(std::ceil((stop.number() - first) / stride));
  if (!dtype) require_float32_resolves(first, stride, count);
  return tabulate<double>(count, DType::kFloat64, dtype.value_or(DType::kFloat32),
                          [=](double index) { return first + index * spacing; });
}

Tensor linspace(double start, double stop, int64_t count, bool includes_stop, std::optional<DType> given) {
  if (count < 0) fail(ErrorCode::kArgument, "the count must not be negative, got {}", count);
  const auto gaps = static_cast<double>(std::max<int64_t>(includes_stop ? count - 1 : count, 1));
  const double step = (stop - start) / gaps;
  const DType dtype = given.value_or(DType::kFloat32);
  if (!given) require_float32_resolves(start, step, limited_count(static_cast<double>(count)));
  const bool rounds_down = is_integer(dtype);
  return tabulate<double>(count, DType::kFloat64, dtype, [=](double index) {
    const double value = index == gaps ? stop : start + index * step;
    return rounds_down ? std::floor(value) : value;
  });
}

Tensor eye(int64_t rows, int64_t columns, int64_t offset, DType dtype) {
  require_numbers(dtype);
  Tensor result = zeros({rows, columns}, dtype);
  copy(diagonal(result, offset, 0, 1), Scalar(1).to_tensor(dtype));
  return result;
}

}  // namespace ft
