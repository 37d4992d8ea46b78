#include "ops/random.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "base/error.h"
#include "base/parallel.h"
#include "core/map.h"
#include "kernels/cast.h"
#include "kernels/random.h"
#include "ops/copying.h"
#include "ops/elementwise.h"

namespace ft {
namespace {

// Values are made in 64 bits, this many at a time, and then converted.
constexpr size_t kBatch = 1024;
// The time of one value, in additions.
constexpr size_t kRandomWork = 16;

kernels::RandomStream stream_of(const RandomKey& key) {
  return {static_cast<uint64_t>(key[1]) << 32 | static_cast<uint64_t>(key[0]), static_cast<uint64_t>(key[2])};
}

// Calls make(values, first, count) for each batch. It writes `count` values of the `wide` dtype.
Tensor generate(const Dims& shape, DType dtype, DType wide, FunctionRef<void(void*, size_t, size_t)> make) {
  Tensor result = Tensor::empty(shape, dtype);
  if (result.size() == 0) return result;
  parallel_ranges((result.size() - 1) / kBatch + 1, kBatch * kRandomWork, [&](size_t batch, size_t last) {
    uint64_t values[kBatch];
    for (; batch < last; ++batch) {
      const size_t first = batch * kBatch;
      const size_t count = std::min(kBatch, result.size() - first);
      make(values, first, round_up(count, kernels::kRandomGroup));
      kernels::cast(result.data() + first * width_of(dtype), dtype, values, wide, count);
    }
  });
  return result;
}

double rounded(double value, DType dtype) { return item(Scalar(value).to_tensor(dtype)).number(); }

// The next value that the dtype has, in a direction.
double neighbour(double value, double direction, DType dtype) {
  return item(binary(ElementOp::kNextafter, Scalar(value).to_tensor(dtype), direction * INFINITY)).number();
}

// The value's bits in 64, if the integer dtype can hold it.
uint64_t checked_bits(const Scalar& value, DType dtype) {
  return *copy_of(value.to_tensor(dtype), DType::kUint64).data<uint64_t>();
}

}  // namespace

Tensor uniform(const RandomKey& key, const Dims& shape, double low, double high, DType dtype) {
  require_floats(dtype, "the result");
  if (!(low <= high && std::isfinite(high - low))) {
    fail(ErrorCode::kArgument, "low and high must be in order and a finite distance apart, got {} and {}", low, high);
  }
  // Rounding to the dtype must not carry a value out of the range.
  kernels::UniformRange range{low, high, rounded(low, dtype), rounded(high, dtype), dtype == DType::kFloat64};
  if (range.least < low) range.least = neighbour(low, 1, dtype);
  if (range.most >= high) range.most = neighbour(high, -1, dtype);
  if (range.least > range.most) range.least = range.most = low;
  const kernels::RandomStream stream = stream_of(key);
  return generate(shape, dtype, DType::kFloat64, [&](void* values, size_t first, size_t count) {
    kernels::random_uniform(stream, range, static_cast<double*>(values), first, count);
  });
}

Tensor normal(const RandomKey& key, const Dims& shape, double mean, double deviation, DType dtype) {
  require_floats(dtype, "the result");
  if (!(deviation >= 0)) fail(ErrorCode::kArgument, "std must be at least 0, got {}", deviation);
  const kernels::RandomStream stream = stream_of(key);
  return generate(shape, dtype, DType::kFloat64, [&](void* values, size_t first, size_t count) {
    kernels::random_normal(stream, mean, deviation, static_cast<double*>(values), first, count);
  });
}

Tensor randint(const RandomKey& key, const Scalar& low, const Scalar& high, const Dims& shape, DType dtype) {
  if (!is_integer(dtype)) fail(ErrorCode::kDtype, "the result must have an integer dtype, got {}", dtype);
  if (low.is_fraction() || high.is_fraction()) {
    fail(ErrorCode::kArgument, "low and high must be integers, got {} and {}", low.number(), high.number());
  }
  // It is the last value that has to fit the dtype, not `high`.
  const bool is_positive = high.number() > 0;
  const uint64_t end = checked_bits(high, is_positive ? DType::kUint64 : DType::kInt64);
  const uint64_t start = checked_bits(low, dtype);
  if (low.number() > high.number() || (low.number() == high.number() && static_cast<int64_t>(end - start) <= 0)) {
    fail(ErrorCode::kArgument, "low must be below high, got {} and {}", low.number(), high.number());
  }
  const uint64_t last = checked_bits(is_positive ? Scalar(end - 1) : Scalar(static_cast<int64_t>(end - 1)), dtype);
  const kernels::RandomStream stream = stream_of(key);
  return generate(shape, dtype, DType::kUint64, [&](void* values, size_t first, size_t count) {
    for (size_t index = 0; index < count; ++index) {
      static_cast<uint64_t*>(values)[index] =
          start + kernels::random_integer(stream, static_cast<uint32_t>(first + index), last - start);
    }
  });
}

Tensor permutation(const RandomKey& key, int64_t count) {
  Tensor result = Tensor::empty({count}, DType::kInt32);
  kernels::random_permutation(stream_of(key), result.data<uint32_t>(), result.size());
  return result;
}

Tensor categorical(const RandomKey& key, const Tensor& logits, std::optional<int64_t> samples) {
  require_numbers(logits.dtype());
  if (logits.rank() == 0) fail(ErrorCode::kShape, "logits must have at least one axis");
  Dims shape = logits.shape().sub(0, logits.rank() - 1);
  if (samples) shape.push_back(*samples);
  Tensor result = Tensor::empty(shape, DType::kInt32);
  const Tensor weights = copy_of(logits, DType::kFloat64);
  const auto classes = static_cast<size_t>(logits.dim(-1));
  const auto per_row = static_cast<size_t>(samples.value_or(1));
  const kernels::RandomStream stream = stream_of(key);
  for (uint32_t index = 0; index < result.size(); ++index) {
    double* row = weights.data<double>() + index / per_row * classes;
    if (index % per_row == 0 && !kernels::accumulate_weights(row, classes)) {
      fail(ErrorCode::kArgument, "row {} of the logits needs a finite value, and no NaN or +Infinity", index / per_row);
    }
    result.data<uint32_t>()[index] = kernels::random_category(stream, index, row, classes);
  }
  return result;
}

}  // namespace ft
